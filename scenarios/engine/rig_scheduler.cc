#include "scenarios/engine/rig_scheduler.h"

#include <stdexcept>

#include "emulator/device/client_queues.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"

namespace npurig::engine {

using device::Txn;

lab::Link& link() {
  namespace core = emulator::hooks;
  static lab::Link current{
      .join = core::join,
      .become_task = core::become_task,
      .caller = core::caller,
      .leave_task = core::leave_task,
      .leave_process = core::leave_process,
      .await_channel = [](std::uint32_t device, const std::string& name) -> Result<std::uint32_t> {
        const std::optional queue = await_channel(core::caller(), device, name);
        if (queue) return *queue;
        return Failure(Error{"the program has closed the channel", DRV_ERROR_NOT_EXIST});
      }};
  return current;
}

Nanos RigScheduler::now() { return link().caller().rig.now(); }

std::chrono::microseconds RigScheduler::time_since_1970() {
  return link().caller().rig.time_since_1970();
}

bool RigScheduler::wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
                        std::string_view reason) {
  Txn txn(link().caller());
  const device::Index task = txn.caller().task;
  waiters_.push_back({&word, task});
  while (word.load() == seen &&
         device::wait(txn, txn.state().tasks[task].bell, deadline, {reason})) {
  }
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.task == task; });
  return word.load() != seen;
}

void RigScheduler::wake(const std::atomic<std::uint32_t>& word) {
  Txn txn(link().caller());
  for (const Waiter& waiter : waiters_) {
    if (waiter.word == &word) txn.notify(txn.state().tasks[waiter.task].bell);
  }
}

std::function<void()> RigScheduler::enlist(std::string_view name, std::function<void()> body) {
  Txn txn(link().caller());
  const device::Caller& parent = txn.caller();
  const std::string actor(txn.state().tasks[parent.task].actor.view());
  const device::Index task =
      add_task(txn, parent.process, parent.side, {.actor = actor, .thread = name});
  if (task == 0) throw std::length_error("there are too many threads");
  return [task, body = std::move(body)] {
    link().become_task(task);
    body();
    link().leave_task();
  };
}

void RigScheduler::hold_point(std::string_view name, std::string_view subject) {
  yield(link().caller());
  strike(link().caller(), device::find_point(name).value(), {.channel = subject, .about = subject});
}

}  // namespace npurig::engine
