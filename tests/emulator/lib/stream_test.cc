// Memory, streams, events and the small facts of ACL.
#include <sys/resource.h>
#include <array>

#include "tests/emulator/lib/fixture.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Streams : public RigTest {
 protected:
  void SetUp() override {
    RigTest::SetUp();
    ASSERT_EQ(aclrtSetDevice(0), 0);
    ASSERT_EQ(aclrtCreateStream(&stream), 0);
    ASSERT_EQ(aclrtMalloc(&on_device, 64, ACL_MEM_MALLOC_HUGE_FIRST), 0);
    ASSERT_EQ(aclrtMallocHost(&pinned, 64), 0);
    ASSERT_EQ(aclrtMemset(pinned, 64, 0, 64), 0);
  }

  void TearDown() override {
    EXPECT_EQ(aclrtFreeHost(pinned), 0);
    EXPECT_EQ(aclrtFree(on_device), 0);
    EXPECT_EQ(aclrtDestroyStream(stream), 0);
    EXPECT_EQ(aclrtResetDevice(0), 0);
    RigTest::TearDown();
  }

  [[nodiscard]] int last_pinned_byte() const { return static_cast<const char*>(pinned)[63]; }

  aclrtStream stream = nullptr;
  void* on_device = nullptr;
  void* pinned = nullptr;
};

TEST_F(Streams, ACopyShowsOnlyOnceItHasBeenWaitedFor) {
  EXPECT_EQ(aclrtMemsetAsync(on_device, 64, 7, 64, stream), 0);
  EXPECT_EQ(aclrtMemcpyAsync(pinned, 64, on_device, 64, ACL_MEMCPY_DEVICE_TO_HOST, stream), 0);
  scheduler().sleep(1ms);
  EXPECT_EQ(last_pinned_byte(), 0);
  EXPECT_EQ(aclrtSynchronizeStream(stream), 0);
  EXPECT_EQ(last_pinned_byte(), 7);
}

TEST_F(Streams, AnEventOrdersTwoStreams) {
  aclrtStream other = nullptr;
  aclrtEvent event = nullptr;
  aclrtEventRecordedStatus status{};
  ASSERT_EQ(aclrtCreateStream(&other), 0);
  ASSERT_EQ(aclrtCreateEvent(&event), 0);
  aclrtMemsetAsync(on_device, 64, 9, 64, other);
  aclrtRecordEvent(event, other);
  EXPECT_EQ(aclrtStreamWaitEvent(stream, event), 0);
  aclrtMemcpyAsync(pinned, 64, on_device, 64, ACL_MEMCPY_DEVICE_TO_HOST, stream);
  EXPECT_EQ(aclrtSynchronizeStream(stream), 0);
  EXPECT_EQ(last_pinned_byte(), 9);
  EXPECT_EQ(aclrtQueryEventStatus(event, &status), 0);
  EXPECT_EQ(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
  EXPECT_EQ(aclrtDestroyEvent(event), 0);
  EXPECT_EQ(aclrtDestroyStream(other), 0);
}

TEST_F(Streams, EventsTimeTheWorkBetweenThem) {
  std::array<aclrtEvent, 2> events{};
  float elapsed_ms = 0;
  for (aclrtEvent& event : events) ASSERT_EQ(aclrtCreateEvent(&event), 0);
  aclrtRecordEvent(events[0], stream);
  EXPECT_NE(aclrtEventElapsedTime(&elapsed_ms, events[0], events[1]), 0);
  scheduler().sleep(30ms);
  aclrtMemsetAsync(pinned, 64, 3, 64, stream);
  aclrtRecordEvent(events[1], stream);
  EXPECT_EQ(aclrtSynchronizeEvent(events[1]), 0);
  EXPECT_EQ(last_pinned_byte(), 3);
  EXPECT_EQ(aclrtEventElapsedTime(&elapsed_ms, events[0], events[1]), 0);
  EXPECT_EQ(elapsed_ms, 30);
  for (aclrtEvent event : events) EXPECT_EQ(aclrtDestroyEvent(event), 0);
}

TEST_F(Streams, ADeviceWaitCoversAllStreamsAndAPollEnds) {
  aclrtMemsetAsync(pinned, 64, 4, 64, nullptr);
  EXPECT_EQ(aclrtSynchronizeDevice(), 0);
  EXPECT_EQ(last_pinned_byte(), 4);
  aclrtMemsetAsync(pinned, 64, 5, 64, stream);
  for (aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY; status != ACL_STREAM_STATUS_COMPLETE;
       scheduler().sleep(1ms)) {
    ASSERT_EQ(aclrtStreamQuery(stream, &status), 0);
    ASSERT_LT(now_ms(), 100);
  }
  EXPECT_EQ(last_pinned_byte(), 5);
}

TEST_F(Streams, AStreamServesOnlyItsContext) {
  aclrtContext first = nullptr;
  aclrtContext second = nullptr;
  aclrtGetCurrentContext(&first);
  ASSERT_EQ(aclrtCreateContext(&second, 0), 0);
  EXPECT_EQ(aclrtMemsetAsync(pinned, 64, 1, 64, stream), ACL_ERROR_RT_STREAM_CONTEXT);
  aclrtDestroyContext(second);
  aclrtSetCurrentContext(first);
}

TEST_F(Streams, MostOfADeviceCanBeAllocatedWithoutFillingTheHost) {
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long before_kib = peak_kib();
  void* pool = nullptr;
  ASSERT_EQ(aclrtMalloc(&pool, 16ULL << 30, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  EXPECT_EQ(aclrtFree(pool), 0);
  EXPECT_LT(peak_kib() - before_kib, 64 << 10);
}

TEST_F(Streams, MisuseOfMemoryIsRefusedAndNamed) {
  std::array<char, 97> bytes{};  // ACL adds 32 bytes to an allocation.
  EXPECT_NE(aclrtMemcpy(on_device, 97, bytes.data(), 97, ACL_MEMCPY_HOST_TO_DEVICE), 0);
  void* brief = nullptr;
  ASSERT_EQ(aclrtMalloc(&brief, 64, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  aclrtMemsetAsync(brief, 64, 1, 64, stream);
  EXPECT_EQ(aclrtFree(brief), 0);
  EXPECT_NE(aclrtSynchronizeStream(stream), 0);
  EXPECT_NE(aclrtFree(brief), 0);
  EXPECT_THAT(take_findings(),
              ElementsAre(AllOf(StartsWith("overrun: aclrtMemcpy"), HasSubstr("aclrtMalloc (call")),
                          AllOf(StartsWith("use after free: aclrtMemsetAsync"),
                                HasSubstr("aclrtFree (call")),
                          StartsWith("double free: aclrtFree")));
}

TEST_F(Streams, FreedMemoryIsNoticedAlsoIfItsCopyNeverRuns) {
  void* brief = nullptr;
  ASSERT_EQ(aclrtSetDevice(1), 0);
  ASSERT_EQ(aclrtMalloc(&brief, 64, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  aclrtMemsetAsync(brief, 64, 1, 64, nullptr);
  aclrtFree(brief);
  aclrtResetDevice(1);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("use after free: aclrtMemsetAsync")));
  aclrtSetDevice(0);
}

TEST_F(Streams, AForcedResetEndsEveryContextOfTheDevice) {
  aclrtContext context = nullptr;
  ASSERT_EQ(aclrtSetDevice(1), 0);
  ASSERT_EQ(aclrtCreateContext(&context, 1), 0);
  EXPECT_EQ(aclrtResetDeviceForce(1), 0);
  EXPECT_NE(aclrtSetCurrentContext(context), 0);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("stale handle")));
  aclrtSetDevice(0);
}

TEST_F(Streams, DeviceMemoryIsCountedAndRunsOut) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  void* all = nullptr;
  EXPECT_EQ(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total_bytes), 0);
  EXPECT_LT(free_bytes, total_bytes);
  EXPECT_EQ(aclrtMalloc(&all, total_bytes, ACL_MEM_MALLOC_HUGE_FIRST),
            ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("aclrtMalloc"));
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
}

TEST_F(Streams, AKernelIsNotModelled) {
  EXPECT_NE(aclrtLaunchKernel(nullptr, 1, nullptr, 0, stream), 0);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("not modelled: aclrtLaunchKernel")));
}

TEST_F(Streams, HelpersKnowSizesAndFloat16) {
  EXPECT_EQ(aclDataTypeSize(ACL_INT64), 8);
  EXPECT_EQ(aclFloatToFloat16(1.5F), 0x3E00);
  EXPECT_EQ(aclFloat16ToFloat(0xC100), -2.5F);
}

}  // namespace
}  // namespace npurig::test
