// Pools, chains, local queues and routes, through the exported C names.
#include <unistd.h>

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

TEST_F(LocalQueues, AProducerHearsOfRoomAtOnceAndAfterEachFullQueue) {
  const unsigned queue = create({.depth = 2});
  listen(EVENT_QUEUE_FULL_TO_NOT_FULL);
  ASSERT_EQ(halQueueSubF2NFEvent(0, queue, 1), 0);
  EXPECT_EQ(events_until_quiet(5), 1);
  for (const int expected : {1, 0}) {
    halQueueEnQueue(0, queue, mbuf_of(1));
    EXPECT_EQ(events_until_quiet(5), 0);
    drain(queue);
    EXPECT_EQ(events_until_quiet(5), expected);
    EXPECT_EQ(halQueueUnsubF2NFEvent(0, queue), 0);
  }
}

TEST_F(LocalQueues, AGroupOfQueuesHasOneEventOutstandingAndCanBePaused) {
  const std::array queues{create({.depth = 4}), create({.depth = 4})};
  QueueSubscriber subscriber{.groupId = 1};
  listen(EVENT_QUEUE_ENQUEUE);
  for (const unsigned queue : queues)
    ASSERT_EQ(halQueueSubscribe(0, queue, 1, QUEUE_TYPE_GROUP), 0);
  ASSERT_EQ(halQueueCtrlEvent(&subscriber, QUE_PAUSE_EVENT), 0);
  for (const unsigned queue : queues) halQueueEnQueue(0, queue, mbuf_of(1));
  EXPECT_EQ(events_until_quiet(5), 0);
  ASSERT_EQ(halQueueCtrlEvent(&subscriber, QUE_RESUME_EVENT), 0);
  for (const unsigned queue : queues) drain(queue);
  EXPECT_EQ(events_until_quiet(5), 1);
  EXPECT_EQ(halQueueUnsubscribe(0, queues[0]), 0);
}

TEST_F(LocalQueues, QueriesTellOfEntriesNamesAndDrops) {
  create({.name = "other", .depth = 2});
  const unsigned queue = create({.name = "lossy", .depth = 4, .overWriteFlag = true});
  for (std::uint64_t length = 1; length <= 3; ++length) halQueueEnQueue(0, queue, mbuf_of(length));
  QueueInfo info{};
  EXPECT_EQ(halQueueQueryInfo(0, queue, &info), 0);
  EXPECT_THAT((std::array<std::uint64_t, 3>{static_cast<unsigned>(info.size),
                                            static_cast<unsigned>(info.depth), info.stat.enqueCnt}),
              ElementsAre(2, 4, 3));
  QUEUE_DROP_PKT_STAT drops{};
  EXPECT_EQ(halQueueGetStatus(0, queue, QUERY_QUEUE_DROP_STAT, 8, &drops), DRV_ERROR_INVALID_VALUE);
  EXPECT_EQ(halQueueGetStatus(0, queue, QUERY_QUEUE_DROP_STAT, sizeof drops, &drops), 0);
  EXPECT_EQ(drops.enqueDropCnt, 1);
  unsigned found = 0;
  EXPECT_EQ(halQueueGetQidbyName(0, "lossy", &found), 0);
  EXPECT_EQ(found, queue);
  EXPECT_EQ(halQueueGetQidbyName(0, "loss", &found), DRV_ERROR_NOT_EXIST);
  std::array<unsigned, 4> ids{};
  QidsOfPid own{.qids = ids.data()};
  EXPECT_EQ(halQueueGetQidsbyPid(0, getpid(), ids.size(), &own), 0);
  EXPECT_EQ(own.queNum, 2);

  void* peeked = nullptr;
  std::uint64_t length = 0;
  EXPECT_EQ(halQueuePeek(0, queue, &length, 0), DRV_ERROR_NOT_SUPPORT);
  ASSERT_EQ(halQueuePeekData(0, queue, 0, {}, &peeked), 0);
  EXPECT_EQ(halQueueReset(0, queue), 0);
  EXPECT_THAT(drain(queue), testing::IsEmpty());
  EXPECT_EQ(halMbufGetDataLen(static_cast<Mbuf*>(peeked), &length), 0);
  EXPECT_EQ(length, 2);
  EXPECT_EQ(halMbufFree(static_cast<Mbuf*>(peeked)), 0);
}

TEST_F(LocalQueues, ABareBlockBecomesAnMbufAndBack) {
  void* block = nullptr;
  void* returned = nullptr;
  std::array<rtMbufPtr_t, 2> mbufs{};
  std::uint64_t length = 0;
  ASSERT_EQ(rtBuffAlloc(100, &block), 0);
  EXPECT_EQ(rtMbufBuild(block, 101, mbufs.data()), ACL_ERROR_RT_PARAM_INVALID);
  ASSERT_EQ(rtMbufBuild(block, 60, mbufs.data()), 0);
  EXPECT_EQ(halMbufVerify(static_cast<Mbuf*>(mbufs[0]), 1), 0);
  ASSERT_EQ(rtMbufCopyBufRef(mbufs[0], &mbufs[1]), 0);
  EXPECT_EQ(rtMbufUnBuild(mbufs[0], &returned, &length), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(rtMbufFree(mbufs[1]), 0);
  EXPECT_EQ(rtMbufUnBuild(mbufs[0], &returned, &length), 0);
  EXPECT_EQ(returned, block);
  EXPECT_EQ(length, 60);
  EXPECT_EQ(rtBuffFree(block), 0);
}

TEST_F(LocalQueues, AReferenceSharesThePayloadAndCopiesThePrivateInfo) {
  std::array<Mbuf*, 2> mbufs{mbuf_of(5)};
  std::array<void*, 2> payloads{};
  std::array<void*, 2> infos{};
  unsigned size = 0;
  ASSERT_EQ(halMbufGetPrivInfo(mbufs[0], infos.data(), &size), 0);
  EXPECT_EQ(size, 256);
  static_cast<char*>(infos[0])[255] = 'x';
  ASSERT_EQ(halMbufCopyRef(mbufs[0], &mbufs[1]), 0);
  halMbufGetPrivInfo(mbufs[1], &infos[1], &size);
  halMbufGetBuffAddr(mbufs[0], payloads.data());
  halMbufGetBuffAddr(mbufs[1], &payloads[1]);
  EXPECT_EQ(payloads[0], payloads[1]);
  EXPECT_NE(infos[0], infos[1]);
  EXPECT_EQ(static_cast<char*>(infos[1])[255], 'x');
  for (Mbuf* mbuf : mbufs) EXPECT_EQ(halMbufFree(mbuf), 0);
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
  acltdtQueueRouteQueryInfo* query = acltdtCreateQueueRouteQueryInfo();
  acltdtQueueRouteList* found = acltdtCreateQueueRouteList();
  const std::uint32_t mode = ACL_TDT_QUEUE_ROUTE_QUERY_DST;
  acltdtSetQueueRouteQueryInfo(query, ACL_TDT_QUEUE_ROUTE_QUERY_MODE_ENUM, sizeof mode, &mode);
  acltdtSetQueueRouteQueryInfo(query, ACL_TDT_QUEUE_ROUTE_QUERY_DST_ID_UINT32, sizeof mode,
                               &queues[2]);
  EXPECT_EQ(acltdtQueryQueueRoutes(query, found), 0);
  EXPECT_EQ(acltdtGetQueueRouteNum(found), 1);
  acltdtDestroyQueueRouteList(found);
  acltdtDestroyQueueRouteQueryInfo(query);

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

TEST_F(LocalQueues, AQueryTellsOfRightsAndOfTheProcesssQueues) {
  unsigned queue = create({.depth = 4});
  std::array<QueQueryQuesOfProcInfo, 4> answer{};
  unsigned answer_bytes = 0;
  const auto query = [&](QueueQueryCmdType command, unsigned room) {
    QueueQueryInputPara in{&queue, sizeof queue};
    QueueQueryOutputPara out{answer.data(), room};
    const drvError_t code = halQueueQuery(0, command, &in, &out);
    answer_bytes = out.outLen;
    return code;
  };
  const unsigned second = create({.depth = 4});
  EXPECT_EQ(query(QUEUE_QUERY_QUES_OF_CUR_PROC, sizeof answer[0]), DRV_ERROR_INVALID_VALUE);
  ASSERT_EQ(query(QUEUE_QUERY_QUES_OF_CUR_PROC, sizeof answer), 0);
  EXPECT_EQ(answer_bytes, 2 * sizeof answer[0]);
  EXPECT_THAT((std::array<unsigned, 2>{unsigned(answer[0].qid), unsigned(answer[1].qid)}),
              ElementsAre(queue, second));
  EXPECT_TRUE(answer[0].attr.manage && answer[0].attr.read && answer[0].attr.write);
  ASSERT_EQ(query(QUEUE_QUERY_DEPLOY_TYPE, sizeof answer), 0);
  EXPECT_EQ(answer[0].qid, LOCAL_QUEUE_DEPLOY);
  queue = 77;
  EXPECT_EQ(query(QUEUE_QUERY_QUE_ATTR_OF_CUR_PROC, sizeof answer), DRV_ERROR_NOT_EXIST);
}

TEST_F(LocalQueues, TheWorkModeCanBeChanged) {
  QueueSetWorkMode wish{.qid = create({.depth = 4}), .workMode = QUEUE_MODE_PULL};
  QueueSetInputPara input{&wish, sizeof wish};
  EXPECT_EQ(halQueueSet(0, QUEUE_SET_WORK_MODE, &input), 0);
  wish.workMode = 9;
  EXPECT_EQ(halQueueSet(0, QUEUE_SET_WORK_MODE, &input), DRV_ERROR_INVALID_VALUE);
  QueueInfo info{};
  ASSERT_EQ(halQueueQueryInfo(0, wish.qid, &info), 0);
  EXPECT_EQ(info.workMode, QUEUE_MODE_PULL);
}

}  // namespace
}  // namespace npurig::test
