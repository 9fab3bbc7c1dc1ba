#include "emulator/device/tasks.h"

#include <sched.h>
#include <algorithm>

#include "emulator/device/mix.h"
#include "emulator/device/tables.h"
#include "system/base/futex.h"
#include "system/base/text.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kNotYourTurn = 0;
constexpr std::uint32_t kYourTurn = 1;
constexpr std::uint32_t kAsleep = 2;

// A round is one pause instruction: 10 to 40 ns. The longest spin outlasts a wake-up from sleep, so
// that two tasks that both fell asleep find their way back to spinning.
constexpr std::uint32_t kFewestSpinRounds = 16;
constexpr std::uint32_t kMostSpinRounds = 4096;
constexpr Nanos kWorthSpinningFor = std::chrono::microseconds(100);
constexpr std::uint32_t kRoundsBetweenYields = 128;
constexpr Nanos kEmptyYield = std::chrono::nanoseconds(1500);  // No other thread ran in so little.

thread_local bool shares_its_core = false;

WaitPoint& point_of(State& state, const Wait& wait) {
  return *reinterpret_cast<WaitPoint*>(reinterpret_cast<std::byte*>(&state) + wait.point_offset);
}

Nanos wake_time(const Task& task) { return std::min(task.wait.deadline, task.limit); }

// Sets the clock to the first deadline. Returns false if there is none.
bool skip_idle_time(State& state) {
  Nanos first = kNever;
  for_each_in(state.tasks, state.live_tasks,
              [&](const Task& task) { first = std::min(first, wake_time(task)); });
  if (first != kNever) state.virtual_now = first;
  return first != kNever;
}

std::uint32_t count_ready(const Rig& rig) {
  std::uint32_t count = 0;
  for_each_in(rig.state().tasks, rig.state().live_tasks,
              [&](const Task& task) { count += is_blocked(rig, task) ? 0 : 1; });
  return count;
}

// The next task to run, or 0 if none ever can. `able` is the running task, if it could go on.
Index choose_task(Txn& txn, Index able) {
  State& state = txn.state();
  std::uint32_t ready = count_ready(txn.rig());
  if (ready == 0 && skip_idle_time(state)) ready = count_ready(txn.rig());
  if (ready == 0) return 0;

  std::uint64_t skip = 0;
  if (ready > 1) {
    txn.add(state.choices_made, 1);
    const std::uint64_t random = mix(state.settings.seed, state.choices_made);
    // Some seeds switch at every chance and some let a task run on for long, since bugs need both.
    const std::uint64_t stay_mask = (std::uint64_t{1} << (state.settings.seed + 3) % 4) - 1;
    if (able != 0 && (random & stay_mask) != 0) return able;
    skip = (random >> 8) % ready;
  }
  return find_in(state.tasks, state.live_tasks,
                 [&](const Task& task) { return !is_blocked(txn.rig(), task) && skip-- == 0; });
}

void give_turn(Task& task) {
  if (task.turn.exchange(kYourTurn) == kAsleep) futex_wake_all(task.turn);
}

void await_turn(const Caller& caller) {
  State& state = caller.rig.state();
  std::atomic<std::uint32_t>& turn = state.tasks[caller.task].turn;
  std::uint32_t seen = kNotYourTurn;
  turn.compare_exchange_strong(seen, kAsleep);
  while (turn.load() != kYourTurn && !state.gone) futex_wait(turn, kAsleep);
}

// Returns once it is the caller's turn again.
void give_way(Txn& txn, Index able) {
  State& state = txn.state();
  const Index self = txn.caller().task;
  const Index next = choose_task(txn, able);
  if (next == self) return;
  state.tasks[self].turn = kNotYourTurn;
  txn.set(state.running, next);
  txn.without_lock([&] {
    if (next != 0) give_turn(state.tasks[next]);
    await_turn(txn.caller());
  });
}

// Now and then it offers its core, since whoever it waits for may need that very one.
bool spin(Caller& caller, const WaitPoint& point, std::uint32_t seen) {
  for (std::uint32_t round = 1; round <= std::max(caller.spin_rounds, kFewestSpinRounds); ++round) {
    if (point.changes.load(std::memory_order_acquire) != seen) return true;
    relax();
    if (round % kRoundsBetweenYields != 0 && (round != 1 || !shares_its_core)) continue;
    const Nanos before = monotonic_now();
    sched_yield();
    const Nanos away = monotonic_now() - before;
    // From a thread that never gives way, it gets its core back sooner if it sleeps.
    if (away > kWorthSpinningFor) caller.spin_rounds = 0;
    shares_its_core = away > kEmptyYield && away <= kWorthSpinningFor;
    if (shares_its_core) round += kRoundsBetweenYields - 2;
  }
  return false;
}

// Spins for as long as spinning has lately paid off for this thread, and then sleeps.
void block_in_real_time(Caller& caller, WaitPoint& point, std::uint32_t seen, Nanos until) {
  if (spin(caller, point, seen)) return sit_out_if_streaming(caller);
  const State& state = caller.rig.state();
  const Nanos asleep_since = caller.rig.now();
  point.sleeping = 1;
  if (!state.gone)
    futex_wait(point.changes, seen, until == kNever ? kNever : until + state.started);
  const bool nearly_made_it = caller.rig.now() - asleep_since < kWorthSpinningFor;
  caller.spin_rounds = nearly_made_it
                           ? std::min((2 * caller.spin_rounds) + kFewestSpinRounds, kMostSpinRounds)
                           : caller.spin_rounds / 2;
}

void remove_task(Txn& txn, Index index) {
  State& state = txn.state();
  unlink(txn, state.tasks, state.live_tasks, index);
  release(txn, state.tasks, index, Reuse::kLate);
  if (state.running == index) txn.set(state.running, 0);
}

void start_next_if_idle(Txn& txn) {
  State& state = txn.state();
  if (!state.settings.lockstep) return;
  if (state.running == 0) txn.set(state.running, choose_task(txn, 0));
  txn.commit();
  if (state.running != 0) give_turn(state.tasks[state.running]);
}

}  // namespace

Index add_task(Txn& txn, Index process, Side side, TaskName name) {
  State& state = txn.state();
  const Index index = acquire(txn, state.tasks);
  if (index == 0) return 0;
  txn.add(state.tasks_started, 1);
  Task& task = state.tasks[index];
  task.actor.assign(name.actor);
  task.thread.assign(name.thread);
  task.process.initialize(process);
  task.side.initialize(side);
  task.number.initialize(state.tasks_started);
  task.may_die = false;
  task.limit = kNever;
  task.wait.point_offset = 0;
  task.turn = kNotYourTurn;
  state.traces[index].written = 0;
  push_back(txn, state.tasks, state.live_tasks, index);
  return index;
}

void begin_task(Caller& caller) {
  caller.origin = {.task = static_cast<std::uint16_t>(caller.task)};
  if (!caller.rig.settings().lockstep) return;
  await_turn(caller);
  // The turn may have come by way of another process. The lock shows ThreadSanitizer the order.
  const Txn txn(caller);
}

void end_task(Caller& caller) {
  Txn txn(caller);
  remove_task(txn, caller.task);
  start_next_if_idle(txn);
}

void remove_tasks(Txn& txn, Index process) {
  State& state = txn.state();
  for (Index index = state.live_tasks.head; index != 0;) {
    const Index next = state.tasks[index].next;
    if (state.tasks[index].process == process) remove_task(txn, index);
    txn.commit();
    index = next;
  }
}

void expect_death(Txn& txn, Index process) {
  for_each_in(txn.state().tasks, txn.state().live_tasks, [&](Task& task) {
    if (task.process == process) task.may_die = true;
  });
}

void resume(Txn& txn) {
  State& state = txn.state();
  start_next_if_idle(txn);
  if (state.settings.lockstep) {
    if (state.running != 0) futex_wake_all(state.tasks[state.running].turn);
    return;
  }
  for_each_in(state.tasks, state.live_tasks, [&](const Task& task) {
    if (task.wait.point_offset != 0 && !is_blocked(txn.rig(), task)) {
      futex_wake_all(point_of(state, task.wait).changes);
    }
  });
}

void declare_gone(Rig& rig) {
  State& state = rig.state();
  state.gone = true;
  for (Index index = 1; index <= state.tasks.rows_touched; ++index) {
    Task& task = state.tasks[index];
    give_turn(task);
    if (const Wait wait = task.wait; wait.point_offset != 0) {
      ++point_of(state, wait).changes;
      futex_wake_all(point_of(state, wait).changes);
    }
  }
}

void yield(Caller& caller) {
  if (!caller.rig.settings().lockstep) return;
  Txn txn(caller);
  give_way(txn, caller.task);
}

bool wait(Txn& txn, WaitPoint& point, Nanos deadline, const Awaited& awaited) {
  State& state = txn.state();
  Caller& caller = txn.caller();
  if (deadline != kNever && txn.rig().now() >= deadline) return false;

  Task& task = state.tasks[caller.task];
  const std::uint32_t seen = point.changes.load(std::memory_order_relaxed);
  point.wanted = true;
  task.wait.seen_changes = seen;
  task.wait.deadline = deadline;
  task.wait.queue = awaited.queue == 0 ? Ref{} : state.queues.ref(awaited.queue);
  task.wait.call = caller.depth == 0 ? Origin{} : caller.origin;
  task.wait.reason.assign(awaited.reason);
  task.wait.point_offset = txn.offset_of(&point);

  if (task.limit != kNever && txn.rig().now() >= task.limit) txn.without_lock(caller.on_limit);
  if (state.settings.lockstep) {
    give_way(txn, 0);
  } else {
    const Nanos until = wake_time(task);
    txn.without_lock([&] { block_in_real_time(caller, point, seen, until); });
  }
  task.wait.point_offset = 0;
  return true;
}

void sleep_until(Caller& caller, Nanos deadline, std::string_view reason) {
  Txn txn(caller);
  while (wait(txn, txn.state().tasks[caller.task].bell, deadline, {.reason = reason})) {
  }
}

void interrupt(Txn& txn, Index task) {
  const Wait& wait = txn.state().tasks[task].wait;
  if (wait.point_offset != 0) txn.notify(point_of(txn.state(), wait));
}

bool is_blocked(const Rig& rig, const Task& task) {
  const Wait& wait = task.wait;
  return wait.point_offset != 0 && point_of(rig.state(), wait).changes == wait.seen_changes &&
         (wake_time(task) == kNever || rig.now() < wake_time(task));
}

std::string task_label(const State& state, Index task) {
  const Task& record = state.tasks[task];
  const Process& process = state.processes[record.process];
  const std::string owner = process.role == Role::kProgram
                                ? fmt::format("{}[{}]", process.name.view(), process.pid.get())
                                : std::string(record.actor.view());
  const std::string_view thread = record.thread.view();
  return printable(thread.empty() ? owner : fmt::format("{}/{}", owner, thread));
}

}  // namespace npurig::device
