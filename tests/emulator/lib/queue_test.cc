// Pools, chains, local queues and routes, through the exported C names.
#include <array>

#include "tests/emulator/lib/fixture.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class LocalQueues : public RigTest {
 protected:
  void SetUp() override {
    RigTest::SetUp();
    move_to_device();
    ASSERT_EQ(halQueueInit(0), 0);
  }

  void TearDown() override {
    for (const unsigned queue : queues_) EXPECT_EQ(halQueueDestroy(0, queue), 0);
    RigTest::TearDown();
  }

  unsigned create(const QueueAttr& attributes) {
    EXPECT_EQ(halQueueCreate(0, &attributes, &queues_.emplace_back()), 0);
    return queues_.back();
  }

  // Its data length stands for its content.
  static Mbuf* mbuf_of(std::uint64_t length) {
    Mbuf* mbuf = nullptr;
    EXPECT_EQ(halMbufAlloc(100, &mbuf), 0);
    EXPECT_EQ(halMbufSetDataLen(mbuf, length), 0);
    return mbuf;
  }

  static std::vector<std::uint64_t> drain(unsigned queue) {
    std::vector<std::uint64_t> lengths;
    for (void* mbuf = nullptr; halQueueDeQueue(0, queue, &mbuf) == 0;) {
      halMbufGetDataLen(static_cast<Mbuf*>(mbuf), &lengths.emplace_back());
      halMbufFree(static_cast<Mbuf*>(mbuf));
    }
    return lengths;
  }

  static void listen(std::uint64_t event) {
    event_info ignored{};
    ASSERT_EQ(halEschedAttachDevice(0), 0);
    ASSERT_EQ(halEschedCreateGrp(0, 1, GRP_TYPE_BIND_CP_CPU), 0);
    ASSERT_EQ(halEschedSubscribeEvent(0, 1, 0, 1ULL << event), 0);
    halEschedWaitEvent(0, 1, 0, 0, &ignored);
  }

  static int events_until_quiet(int most) {
    int count = 0;
    for (event_info event{}; count < most && halEschedWaitEvent(0, 1, 0, 10, &event) == 0;) ++count;
    return count;
  }

 private:
  std::vector<unsigned> queues_;
};

TEST_F(LocalQueues, APoolRunsOutAndIsBusyUntilItIsFull) {
  mpAttr attributes{.blkSize = 64, .blkNum = 2, .align = 64};
  poolHandle pool = nullptr;
  std::array<Mbuf*, 3> mbufs{};
  ASSERT_EQ(halBuffCreatePool(&attributes, &pool), 0);
  EXPECT_EQ(halMbufAllocByPool(pool, mbufs.data()), 0);
  EXPECT_EQ(halMbufAllocByPool(pool, &mbufs[1]), 0);
  EXPECT_EQ(halMbufAllocByPool(pool, &mbufs[2]), DRV_ERROR_NO_RESOURCES);
  EXPECT_EQ(halMbufCopyRef(mbufs[1], &mbufs[2]), 0);
  for (Mbuf* mbuf : mbufs) {
    EXPECT_EQ(halBuffDeletePool(pool), DRV_ERROR_BUSY);
    EXPECT_EQ(halMbufFree(mbuf), 0);
  }
  EXPECT_EQ(halBuffDeletePool(pool), 0);
}

TEST_F(LocalQueues, AChainHas128LinksAtMostAndTravelsWhole) {
  const unsigned queue = create({.depth = 2});
  Mbuf* head = mbuf_of(1);
  for (int link = 1; link < 128; ++link)
    ASSERT_EQ(halMbufChainAppend(head, mbuf_of(1 + (link % 100))), 0);
  Mbuf* extra = mbuf_of(1);
  EXPECT_EQ(halMbufChainAppend(head, extra), DRV_ERROR_OVER_LIMIT);
  halMbufFree(extra);

  void* received = nullptr;
  unsigned count = 0;
  std::uint64_t length = 0;
  ASSERT_EQ(halQueueEnQueue(0, queue, head), 0);
  ASSERT_EQ(halQueueDeQueue(0, queue, &received), 0);
  head = static_cast<Mbuf*>(received);
  EXPECT_EQ(halMbufChainGetMbufNum(head, &count), 0);
  EXPECT_EQ(count, 128);
  EXPECT_EQ(halMbufChainGetMbuf(head, 127, &extra), 0);
  EXPECT_EQ(halMbufGetDataLen(extra, &length), 0);
  EXPECT_EQ(length, 28);
  EXPECT_EQ(halMbufFree(head), 0);
}

TEST_F(LocalQueues, AFullOneRefusesOrOverwrites) {
  const unsigned strict = create({.depth = 3});
  const unsigned lossy = create({.depth = 4, .overWriteFlag = true});
  for (std::uint64_t length = 1; length <= 5; ++length) {
    Mbuf* mbuf = mbuf_of(length);
    if (halQueueEnQueue(0, strict, mbuf) == DRV_ERROR_QUEUE_FULL) halMbufFree(mbuf);
    EXPECT_EQ(halQueueEnQueue(0, lossy, mbuf_of(length)), 0);
  }
  EXPECT_THAT(drain(strict), ElementsAre(1, 2));
  EXPECT_THAT(drain(lossy), ElementsAre(4, 5));
}

TEST_F(LocalQueues, FlowControlDropsOldEntriesButNotTheNewest) {
  const unsigned queue = create({.depth = 8, .flowCtrlFlag = true, .flowCtrlDropTime = 100});
  for (std::uint64_t length = 1; length <= 3; ++length) halQueueEnQueue(0, queue, mbuf_of(length));
  scheduler().sleep(200ms);
  EXPECT_THAT(drain(queue), ElementsAre(3));
}

TEST_F(LocalQueues, UseAfterEnqueueNamesBothCalls) {
  const unsigned queue = create({.depth = 2});
  Mbuf* mbuf = mbuf_of(1);
  halQueueEnQueue(0, queue, mbuf);
  EXPECT_NE(halMbufFree(mbuf), 0);
  EXPECT_THAT(take_findings(), ElementsAre(AllOf(StartsWith("use after enqueue: halMbufFree"),
                                                 HasSubstr("halQueueEnQueue (call"))));
  EXPECT_THAT(drain(queue), ElementsAre(1));
}

TEST_F(LocalQueues, APushQueueKeepsCallingUntilItIsEmpty) {
  const unsigned queue = create({.depth = 8, .workMode = QUEUE_MODE_PUSH});
  listen(EVENT_QUEUE_ENQUEUE);
  ASSERT_EQ(halQueueSubscribe(0, queue, 1, QUEUE_TYPE_SINGLE), 0);
  EXPECT_EQ(halQueueSubscribe(0, queue, 1, QUEUE_TYPE_SINGLE), DRV_ERROR_REPEATED_SUBSCRIBED);
  halQueueEnQueue(0, queue, mbuf_of(1));
  EXPECT_EQ(events_until_quiet(5), 5);
  drain(queue);
  EXPECT_EQ(events_until_quiet(5), 0);
}

TEST_F(LocalQueues, APullQueueCallsOnceForEachTimeThatItFills) {
  const unsigned queue = create({.depth = 8, .workMode = QUEUE_MODE_PULL});
  listen(EVENT_QUEUE_EMPTY_TO_NOT_EMPTY);
  ASSERT_EQ(halQueueSubscribe(0, queue, 1, QUEUE_TYPE_SINGLE), 0);
  for (int round = 0; round < 2; ++round) {
    halQueueEnQueue(0, queue, mbuf_of(1));
    halQueueEnQueue(0, queue, mbuf_of(2));
    EXPECT_EQ(events_until_quiet(5), 1);
    drain(queue);
  }
}

TEST_F(LocalQueues, OneStepPastEachLimitIsRefused) {
  const QueueAttr attributes{.depth = 2};
  unsigned queue = 0;
  for (const unsigned depth : {1, 8193}) {
    const QueueAttr wrong{.depth = depth};
    EXPECT_EQ(halQueueCreate(0, &wrong, &queue), DRV_ERROR_INVALID_VALUE);
  }
  for (int count = 0; count < 4096; ++count) create(attributes);
  EXPECT_EQ(halQueueCreate(0, &attributes, &queue), DRV_ERROR_OVER_LIMIT);
}

using Routes = RigTest;

TEST_F(Routes, FanOutInOrderAndWaitForRoom) {
  ASSERT_EQ(aclrtSetDevice(0), 0);
  std::array<std::uint32_t, 3> queues{};
  for (std::uint32_t& queue : queues) ASSERT_EQ(acltdtCreateQueue(nullptr, &queue), 0);
  acltdtQueueRouteList* routes = acltdtCreateQueueRouteList();
  for (const std::uint32_t target : {queues[1], queues[2]}) {
    acltdtQueueRoute* route = acltdtCreateQueueRoute(queues[0], target);
    acltdtAddQueueRoute(routes, route);
    acltdtDestroyQueueRoute(route);
  }
  ASSERT_EQ(acltdtBindQueueRoutes(routes), 0);
  constexpr int kTwoQueuesFull = 14;
  for (int number = 0; number <= kTwoQueuesFull; ++number) {
    EXPECT_EQ(acltdtEnqueueData(queues[0], &number, sizeof number, nullptr, 0, 100, 0),
              number < kTwoQueuesFull ? 0 : ACL_ERROR_RT_QUEUE_FULL);
  }
  for (int expected = 0; expected < 2 * kTwoQueuesFull; ++expected) {
    int number = -1;
    std::size_t length = 0;
    EXPECT_EQ(acltdtDequeueData(queues[1 + (expected % 2)], &number, sizeof number, &length,
                                nullptr, 0, 100),
              0);
    EXPECT_EQ(number, expected / 2);
  }
  EXPECT_EQ(acltdtDestroyQueue(queues[0]), ACL_ERROR_FAILURE);
  EXPECT_EQ(acltdtUnbindQueueRoutes(routes), 0);
  acltdtDestroyQueueRouteList(routes);
  for (const std::uint32_t queue : queues) EXPECT_EQ(acltdtDestroyQueue(queue), 0);
  aclrtResetDevice(0);
}

TEST_F(Routes, BuffersExistOnlyOnTheDevice) {
  acltdtBuf buffer = nullptr;
  EXPECT_EQ(acltdtAllocBuf(16, 0, &buffer), ACL_ERROR_FEATURE_UNSUPPORTED);
  move_to_device();
  std::uint32_t queue = 0;
  std::array<char, 4> tag{};
  ASSERT_EQ(acltdtCreateQueue(nullptr, &queue), 0);
  ASSERT_EQ(acltdtAllocBuf(16, 0, &buffer), 0);
  EXPECT_EQ(acltdtSetBufUserData(buffer, "tag", 4, 0), 0);
  EXPECT_EQ(acltdtEnqueue(queue, buffer, 0), 0);
  EXPECT_EQ(acltdtDequeue(queue, &buffer, 0), 0);
  EXPECT_EQ(acltdtGetBufUserData(buffer, tag.data(), tag.size(), 0), 0);
  EXPECT_STREQ(tag.data(), "tag");
  EXPECT_EQ(acltdtFreeBuf(buffer), 0);
  EXPECT_EQ(acltdtDequeue(queue, &buffer, 700), ACL_ERROR_FAILURE);
  EXPECT_EQ(now_ms(), 700);
  EXPECT_EQ(acltdtDestroyQueue(queue), 0);
}

}  // namespace
}  // namespace npurig::test
