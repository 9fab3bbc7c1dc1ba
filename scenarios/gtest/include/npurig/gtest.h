// A GoogleTest fixture that gives each test a fresh emulated device.
#pragma once

#include <gtest/gtest.h>

#include "npurig/device.h"

namespace npurig {

// Misuse of the ABI, a leak, a failed check of the scenario and a fault that never fired each fail
// the test. The device outlives TearDown and the members of a derived fixture.
class DeviceTest : public ::testing::Test {
 public:
  DeviceTest(const DeviceTest&) = delete;
  DeviceTest& operator=(const DeviceTest&) = delete;

 protected:
  explicit DeviceTest(const DeviceOptions& options = {}) : device_(NPURIG_PROGRAM, options) {}

  ~DeviceTest() override {
    if (const std::string report = device_.finish(); !report.empty()) ADD_FAILURE() << report;
  }

  // Such as R"(call: "acltdtSendTensor" nth: 2 fail: ACL_ERROR_RT_QUEUE_FULL)".
  void fault(const std::string& rule) const { device_.fault(rule); }

 private:
  Device device_;
};

}  // namespace npurig
