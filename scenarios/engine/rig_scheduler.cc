#include "scenarios/engine/rig_scheduler.h"

#include <stdexcept>

#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"

namespace npurig::engine {

namespace hooks = emulator::hooks;
using device::Txn;

Nanos RigScheduler::now() { return hooks::caller().rig.now(); }

std::chrono::microseconds RigScheduler::time_since_1970() {
  return hooks::caller().rig.time_since_1970();
}

bool RigScheduler::wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
                        std::string_view reason) {
  Txn txn(hooks::caller());
  const device::Index task = txn.caller().task;
  waiters_.push_back({&word, task});
  while (word.load() == seen &&
         device::wait(txn, txn.state().tasks[task].bell, deadline, {reason})) {
  }
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.task == task; });
  return word.load() != seen;
}

void RigScheduler::wake(const std::atomic<std::uint32_t>& word) {
  Txn txn(hooks::caller());
  for (const Waiter& waiter : waiters_) {
    if (waiter.word == &word) txn.notify(txn.state().tasks[waiter.task].bell);
  }
}

std::function<void()> RigScheduler::enlist(std::string_view name, std::function<void()> body) {
  Txn txn(hooks::caller());
  const device::Caller& parent = txn.caller();
  const std::string actor(txn.state().tasks[parent.task].actor.view());
  const device::Index task =
      add_task(txn, parent.process, parent.side, {.actor = actor, .thread = name});
  if (task == 0) throw std::length_error("there are too many threads");
  return [task, body = std::move(body)] {
    hooks::become_task(task);
    body();
    hooks::leave_task();
  };
}

void RigScheduler::hold_point(std::string_view /*name*/) { yield(hooks::caller()); }

}  // namespace npurig::engine
