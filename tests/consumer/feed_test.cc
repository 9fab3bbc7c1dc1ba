#include <acl/acl.h>
#include <acl/acl_tdt.h>
#include <npurig/gtest.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <optional>
#include <thread>

#include "system/driver/cann.h"

namespace {

class Feed : public npurig::DeviceTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(aclInit(nullptr), ACL_SUCCESS);
    ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  }
  void TearDown() override { aclrtResetDevice(0); }
};

TEST_F(Feed, ADriverErrorReachesTheCaller) {
  acltdtChannelHandle* channel = acltdtCreateChannelWithCapacity(0, "data", 4);
  fault(R"(call: "halQueueQueryInfo" nth: 2 fail: DRV_ERROR_INNER_ERR)");
  size_t size = 0;
  EXPECT_EQ(acltdtQueryChannelSize(channel, &size), ACL_SUCCESS);
  EXPECT_EQ(acltdtQueryChannelSize(channel, &size), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  acltdtDestroyChannel(channel);
}

TEST_F(Feed, TheSystemLibrariesFindTheDevice) {
  const auto cann =
      npurig::Cann::load(std::getenv("ASCEND_HOME_PATH"));  // NOLINT(concurrency-mt-unsafe)
  ASSERT_TRUE(cann.has_value());
  uint32_t count = 0;
  EXPECT_EQ((*cann)->aclrtGetDeviceCount(&count), ACL_SUCCESS);
  EXPECT_EQ(count, 1U);
}

std::string scenario_with(const std::string& text) {
  const std::string path = testing::TempDir() + "feed_test_" + std::to_string(getpid()) + ".txtpb";
  std::ofstream(path) << text;
  return path;
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
TEST(Beside, AScenarioGivesItsDevicesAndVariables) {
  const std::string path = scenario_with("device { count: 2 } env { name: 'RANK_ID' value: '5' }");
  npurig::Device device(NPURIG_PROGRAM, {.scenario = path});
  EXPECT_STREQ(std::getenv("RANK_ID"), "5");
  device.fault(R"(call: "aclrtSetDevice" device: 1 fail: 7)");
  EXPECT_EQ(aclrtSetDevice(1), 7);
  EXPECT_EQ(device.finish(), "");
  EXPECT_EQ(std::getenv("RANK_ID"), nullptr);
  std::remove(path.c_str());
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(Beside, AFailedStepEndsTheDeviceAndNotTheTest) {
  const std::string path = scenario_with(
      "fault { call: 'acltdtReceiveTensor' mark: 'waiting' } actor { name: 'a' "
      "step { wait_for: 'waiting' } step { expect { files { path: 'x' count: 1 } } } }");
  npurig::Device device(NPURIG_PROGRAM, {.scenario = path});
  ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  acltdtChannelHandle* channel = acltdtCreateChannelWithCapacity(0, "data", 4);
  EXPECT_EQ(acltdtReceiveTensor(channel, acltdtCreateDataset(), -1),
            ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  EXPECT_NE(device.finish().find("expected 1 file"), std::string::npos);
  std::remove(path.c_str());
}

TEST(Beside, AThreadThatOutlivesOneDeviceUsesTheNext) {
  std::promise<void> has_used_first;
  std::promise<void> second_is_there;
  std::optional<npurig::Device> device(std::in_place, NPURIG_PROGRAM, npurig::DeviceOptions());
  std::thread worker([&] {
    EXPECT_EQ(aclInit(nullptr), ACL_SUCCESS);
    has_used_first.set_value();
    second_is_there.get_future().wait();
    EXPECT_EQ(aclInit(nullptr), ACL_SUCCESS);  // A second one on the same device would fail.
  });
  has_used_first.get_future().wait();
  device.emplace(NPURIG_PROGRAM, npurig::DeviceOptions());
  second_is_there.set_value();
  worker.join();
  EXPECT_EQ(device->finish(), "");
}

// These fail, and a test of npurig's own sees that they do.
TEST_F(Feed, DISABLED_LeaksADataset) { EXPECT_NE(acltdtCreateDataset(), nullptr); }
TEST_F(Feed, DISABLED_FreesTwice) {
  void* memory = nullptr;
  ASSERT_EQ(aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
  aclrtFree(memory);
  aclrtFree(memory);
}
TEST_F(Feed, DISABLED_HasAFaultThatNeverFires) { fault(R"(call: "aclrtFree" fail: 1)"); }
TEST_F(Feed, DISABLED_HasAMistypedFault) { fault(R"(call: "aclrtFre" fail: 1)"); }

}  // namespace
