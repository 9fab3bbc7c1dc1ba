// What a hang report says about a machine.
#include "scenarios/engine/diagnosis.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "emulator/device/processes.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

TEST(Diagnosis, NamesAProcessThatIsStoppedWithTheLock) {
  const auto rig = must(device::Rig::create_private({}));
  const pid_t child = fork();
  if (child == 0) {
    device::Caller caller{.rig = *rig};
    {
      device::Txn txn(caller);
      caller.process = add_process(txn, {.name = "frozen", .pid = getpid()});
    }
    const device::Txn txn(caller);
    raise(SIGSTOP);
    _exit(0);
  }
  waitpid(child, nullptr, WUNTRACED);
  EXPECT_THAT(engine::describe_waits(*rig),
              testing::StartsWith(fmt::format("frozen (pid {}) is stopped while it holds", child)));
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(engine::describe_waits(*rig), "");
}

}  // namespace
}  // namespace npurig::test
