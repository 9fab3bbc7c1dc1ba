#include "tests/emulator/lib/fixture.h"

#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/machine.h"
#include "scenarios/engine/rig_scheduler.h"
#include "tests/support/command.h"

namespace npurig::test {

namespace hooks = emulator::hooks;

struct RigTest::Parts {
  ScratchFolder output;
  engine::Machine machine;
  engine::RigScheduler scheduler;
  std::size_t findings_taken = 0;
  bool joined = false;
};

RigTest::RigTest() : parts_(std::make_unique<Parts>()) {}

RigTest::~RigTest() = default;

void RigTest::SetUp() {
  parts_->machine = must(engine::Machine::start({.daemon = built("bin/npurigd")},
                                                {.lockstep = true, .device_count = 2},
                                                engine::Script(), parts_->output.open()));
  device::Hello hello{.role = device::Role::kActor};
  hello.name.assign("test");
  must(hooks::join(*parts_->machine.rig, parts_->machine.socket, hello));
  device::Caller caller{.rig = *parts_->machine.rig};
  device::Index task = 0;
  {
    device::Txn txn(caller);
    task = add_task(txn, 0, device::Side::kHost, {.actor = "test"});
    resume(txn);
  }
  hooks::become_task(task);
  parts_->joined = true;
}

void RigTest::leave() {
  if (std::exchange(parts_->joined, false)) hooks::leave_machine();
}

void RigTest::TearDown() {
  leave();
  EXPECT_EQ(parts_->machine.stop().status, 0);
  EXPECT_THAT(take_findings(), testing::IsEmpty());
}

void RigTest::add_fault(const std::string& rule) {
  const auto script = must(engine::load_script("", {&rule, 1}, engine::Use::kExec));
  must(engine::add_fault(parts_->machine.rig->state(), *script, script->faults[0]));
}

std::vector<std::string> RigTest::take_findings() {
  const device::State& state = parts_->machine.rig->state();
  std::vector<std::string> texts;
  for (; parts_->findings_taken < state.finding_count; ++parts_->findings_taken) {
    const device::Finding& finding = state.findings[parts_->findings_taken];
    texts.push_back(fmt::format("{}: {}", finding.kind.view(), finding.text.view()));
  }
  return texts;
}

int RigTest::move_to_device() {
  device::Caller& caller = hooks::caller();
  caller.side = device::Side::kDevice;
  device::Txn txn(caller);
  txn.set(txn.process().side, caller.side);
  make_device_process(txn, caller.process);
  return txn.state().processes[txn.process().host].pid;
}

Scheduler& RigTest::scheduler() { return parts_->scheduler; }

std::int64_t RigTest::now_ms() { return scheduler().now() / std::chrono::milliseconds(1); }

}  // namespace npurig::test
