// Threads as the machine knows them: how they wait, and in lockstep, who runs next.
//
// In lockstep exactly one task runs. It gives way in yield(), wait() and end_task(), and the seed
// picks among those that can go on. When none can, the clock jumps to the next deadline.
#pragma once

#include <string>
#include <string_view>

#include "emulator/device/txn.h"

namespace npurig::device {

struct TaskName {
  std::string_view actor;
  std::string_view thread;
};

// Returns 0 if there are too many. The thread that will be this task must call begin_task.
Index add_task(Txn& txn, Index process, Side side, TaskName name);

// In lockstep, waits for the task's first turn.
void begin_task(Caller& caller);
void end_task(Caller& caller);

// Removes the tasks of a dead process. In lockstep nothing runs in their place until resume().
void remove_tasks(Txn& txn, Index process);

// Notes that the process is about to get a signal on purpose.
void expect_death(Txn& txn, Index process);

// Starts the next task if none is running, and repeats any wake-up that a dead process left undone.
void resume(Txn& txn);

// Makes every wait and every later call throw RigGone. It takes no lock.
void declare_gone(Rig& rig);

// In lockstep, lets the seed decide whether another task runs first.
void yield(Caller& caller);

// What a wait is for, as a hang report shows it.
struct Awaited {
  std::string_view reason;  // Completes "waits for ...".
  Index queue = 0;
};

// Commits, and waits without the lock until `point` is notified or `deadline` comes. Returns false,
// without waiting, if the deadline has already come. So the caller always looks once more:
//   while (!condition) { if (!wait(...)) return timed_out; }
bool wait(Txn& txn, WaitPoint& point, Nanos deadline, const Awaited& awaited);

void sleep_until(Caller& caller, Nanos deadline, std::string_view reason);

// Ends the wait of another task early, if it is in one.
void interrupt(Txn& txn, Index task);

// Whether the task is in a wait that nothing has ended yet.
bool is_blocked(const Rig& rig, const Task& task);

// "host", or "host/ms_tensor_dump" for one of its threads.
std::string task_label(const State& state, Index task);

}  // namespace npurig::device
