#include "scenarios/engine/control_steps.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "emulator/device/client_queues.h"
#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/checks.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/perform.h"
#include "scenarios/engine/step_traits.h"
#include "system/base/process.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kDefaultPatience{2000};
constexpr milliseconds kLongestLookInterval{100};

}  // namespace

bool ControlSteps::is_set(const std::string& mark) const {
  return stage_.rig.state().marks[stage_.script.marks.at(mark)];
}

bool ControlSteps::has_ended(int actor) const {
  return engine::has_ended(stage_.script, stage_.board, stage_.rig.state(), actor);
}

int ControlSteps::signal_number(const std::string& name) const {
  return *signal_named(name, *stage_.script.root);
}

Result<> ControlSteps::set_mark(const std::string& name) const {
  device::Txn txn(link().caller());
  device::set_mark(txn, stage_.script.marks.at(name));
  return {};
}

Result<> ControlSteps::await_mark(const std::string& name) const {
  Actor::await([&] { return is_set(name); }, fmt::format("the mark {}", quote(name)));
  return {};
}

Result<> ControlSteps::join(const std::string& actor) const {
  const int index = stage_.script.actor_named(actor);
  Actor::await([&] { return has_ended(index); },
               fmt::format("the end of the actor {}", quote(actor)));
  return {};
}

void ControlSteps::join_all() const {
  int next = 0;
  const auto all_have_ended = [&] {
    while (next < stage_.script.scenario.actor_size() && has_ended(next)) ++next;
    return next == stage_.script.scenario.actor_size();
  };
  Actor::await(all_have_ended, "the other actors to finish");
}

Result<> ControlSteps::check(const scenario::Check& check, bool is_awaited) const {
  return run_checks(std::array{&check}, {.script = stage_.script,
                                         .state = stage_.rig.state(),
                                         .files = stage_.output,
                                         .counts_may_pass = is_awaited})[0];
}

// Nothing announces a new file, so it looks again and again.
Result<> ControlSteps::await_check(const scenario::Check& check, Scheduler& scheduler) const {
  const std::atomic<std::uint32_t> never = 0;
  for (milliseconds pause(1);; pause = std::min(2 * pause, kLongestLookInterval)) {
    const Result<> result = this->check(check, /*is_awaited=*/true);
    if (result) return {};
    scheduler.wait(never, 0, scheduler.now() + pause,
                   "its check, which says: " + result.error().message);
  }
}

Result<> ControlSteps::fork(const std::string& actor) const {
  Part part{.actor = stage_.script.actor_named(actor)};
  {
    device::Txn txn(link().caller());
    part.task = add_task(txn, 0, txn.caller().side, {.actor = actor});
    if (part.task == 0) return fail("there are too many threads");
    stage_.board.actors()[part.actor].task = txn.state().tasks.ref(part.task);
  }
  // It may outlive this process, and the runner then adopts it.
  const pid_t child = ::fork();
  if (child == 0) perform(stage_, {&part, 1});
  return child < 0 ? fail_errno("cannot fork") : Result<>();
}

Result<> ControlSteps::send_signal(const scenario::Signal& step) const {
  if (step.actor() == emulator::kProgramActor) {
    signal_process(stage_.program, step.has_signal() ? signal_number(step.signal()) : SIGKILL);
    return {};
  }
  const int victim = stage_.script.actor_named(step.actor());
  const Binding& pid = stage_.board.binding(pid_name(step.actor()));
  Actor::await([&] { return pid.is_set || has_ended(victim); },
               fmt::format("the actor {} to begin", quote(step.actor())));
  device::Txn txn(link().caller());
  const device::Ref task = stage_.board.actors()[victim].task;
  if (!txn.state().tasks.holds(task)) return {};
  const device::Ref process = txn.state().processes.ref(txn.state().tasks[task.index].process);
  expect_death(txn, process.index);
  signal_process(open_process(txn.state().processes[process.index].pid), SIGKILL);
  await_removal(txn, process);
  return {};
}

// One that waits for a mark first may be waiting for the stop.
bool ControlSteps::another_actor_has_more_to_emit() const {
  for (int other = 0; other < stage_.script.scenario.actor_size(); ++other) {
    if (other == actor_ || has_ended(other)) continue;
    const auto& steps = stage_.script.scenario.actor(other).step();
    for (int at = stage_.board.actors()[other].step; at < steps.size(); ++at) {
      if (!traits_of(steps[at]).emitted_channel.empty()) return true;
      if (steps[at].has_stop_program() ||
          (steps[at].has_wait_for() && !is_set(steps[at].wait_for())))
        break;
    }
  }
  return false;
}

Result<> ControlSteps::stop_program(const scenario::StopProgram& step) const {
  Actor::await([&] { return !another_actor_has_more_to_emit(); }, "the other actors to emit");
  const milliseconds patience =
      step.has_patience_ms() ? milliseconds(step.patience_ms()) : kDefaultPatience;
  if (!await_drained(link().caller(), patience)) {
    // No receiver is left to ask for more, so the program may be on its way out.
    pollfd ended{stage_.program.get(), POLLIN, 0};
    poll(&ended, 1, static_cast<int>(patience.count()));
  }
  // A program that has ended by itself needs no signal, and is judged like any other.
  signal_process(stage_.program, step.has_signal() ? signal_number(step.signal()) : SIGTERM);
  return {};
}

void ControlSteps::exit(std::uint32_t status, const std::string& cause) const {
  ActorStatus& own = stage_.board.actors()[actor_];
  own.message.assign(
      fmt::format("it exited with status {}{}", status, cause.empty() ? "" : ", after " + cause));
  own.exit_status = status;
  {
    device::Txn txn(link().caller());
    expect_death(txn, txn.caller().process);
  }
  link().leave_process();
  _exit(EXIT_SUCCESS);
}

}  // namespace npurig::engine
