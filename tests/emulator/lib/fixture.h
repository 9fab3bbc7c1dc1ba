// Tests that call the drop-in libraries on a fresh npurigd, in lockstep and so in virtual time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "proto/abi/vendor.h"
#include "system/base/scheduler.h"
#include "tests/support/checks.h"

namespace npurig::test {

class RigTest : public testing::Test {
 protected:
  RigTest();
  ~RigTest() override;

  // Two devices. A finding that the test has not taken, or a leak, fails it.
  void SetUp() override;
  void TearDown() override;

  // The text of a fault block.
  void add_fault(const std::string& rule);

  // "kind: text" of those that have come since the last call.
  std::vector<std::string> take_findings();

  // Ends the process as far as the machine knows, which reports its leaks.
  void leave();

  // Makes this a device process. Returns the pid of its host.
  static int move_to_device();

  Scheduler& scheduler();
  std::int64_t now_ms();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace npurig::test
