// The driver's mbufs and events, and the scheduler's dump service, through the exported C names.
#include <unistd.h>

#include <array>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "system/base/bytes.h"
#include "tests/emulator/lib/fixture.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr GroupShareAttr kAllRights{.admin = 1, .read = 1, .write = 1, .alloc = 1};

using Mbufs = RigTest;

TEST_F(Mbufs, NeedAGroup) {
  Mbuf* mbuf = nullptr;
  GroupCfg config{};
  EXPECT_EQ(halMbufAlloc(10, &mbuf), 14);
  EXPECT_EQ(halGrpCreate("a/b", &config), 3);
  EXPECT_EQ(halGrpCreate("group", &config), 0);
  EXPECT_EQ(halGrpCreate("second", &config), 10);
  EXPECT_EQ(halGrpAttach("group", 100), 17);
  EXPECT_EQ(halGrpAddProc("group", getpid(), kAllRights), 0);
  EXPECT_EQ(halGrpAttach("group", 0), 3);
  EXPECT_EQ(halGrpAttach("group", 100), 0);
  EXPECT_EQ(halMbufAlloc(10, &mbuf), 0);
  EXPECT_EQ(halMbufFree(mbuf), 0);
}

TEST_F(Mbufs, AGroupTellsOfItsMembersAndAProcessOfItsGroup) {
  int pid = getpid();
  std::string name = "group";
  GrpQueryGroupsOfProcInfo group{};
  GrpQueryGroupInfo member{};
  unsigned bytes = 1;
  EXPECT_EQ(halGrpQuery(GRP_QUERY_GROUPS_OF_PROCESS, &pid, sizeof pid, &group, &bytes), 0);
  EXPECT_EQ(bytes, 0U);
  EXPECT_EQ(halGrpQuery(GRP_QUERY_GROUP, name.data(), 6, &member, &bytes), 3);
  GroupCfg config{};
  ASSERT_EQ(halGrpCreate("group", &config), 0);
  ASSERT_EQ(halGrpAddProc("group", pid, {.read = 1, .write = 1, .alloc = 1}), 0);
  EXPECT_EQ(halGrpQuery(GRP_QUERY_GROUPS_OF_PROCESS, &pid, sizeof pid, &group, &bytes), 0);
  EXPECT_STREQ(group.groupName, "group");
  EXPECT_EQ(halGrpQuery(GRP_QUERY_GROUP, name.data(), 6, &member, &bytes), 0);
  EXPECT_EQ(bytes, sizeof member);
  EXPECT_EQ(member.pid, pid);
  EXPECT_TRUE(member.attr.write && !member.attr.admin);
}

// It writes where AddressSanitizer would stop it first.
__attribute__((no_sanitize("address"))) void overrun(void* data, std::size_t size) {
  static_cast<volatile char*>(data)[size] = 1;
}

TEST_F(Mbufs, AWritePastTheEndIsNamedWhenItIsFreed) {
  move_to_device();
  Mbuf* mbuf = nullptr;
  void* data = nullptr;
  ASSERT_EQ(halMbufAlloc(100, &mbuf), 0);
  ASSERT_EQ(halMbufGetBuffAddr(mbuf, &data), 0);
  overrun(data, 100);
  halMbufFree(mbuf);
  EXPECT_THAT(take_findings(), ElementsAre(AllOf(StartsWith("overrun: halMbufFree"),
                                                 HasSubstr("100 bytes from halMbufAlloc"))));
}

TEST_F(Mbufs, KeepSizeAndDataLengthApart) {
  move_to_device();
  Mbuf* mbuf = nullptr;
  std::uint64_t number = 1;
  EXPECT_EQ(halMbufAlloc(0, &mbuf), 3);
  EXPECT_EQ(halMbufAllocEx(10, 48, 0, 0, &mbuf), 3);
  EXPECT_EQ(halMbufAllocEx(10, 64, 64ULL << 32, 0, &mbuf), 3);
  EXPECT_EQ(halMbufAlloc(1ULL << 40, &mbuf), 6);
  ASSERT_EQ(halMbufAlloc(100, &mbuf), 0);
  EXPECT_EQ(halMbufGetDataLen(mbuf, &number), 0);
  EXPECT_EQ(number, 0);
  EXPECT_EQ(halMbufSetDataLen(mbuf, 0), 3);
  EXPECT_EQ(halMbufSetDataLen(mbuf, 101), 3);
  EXPECT_EQ(halMbufSetDataLen(mbuf, 40), 0);
  EXPECT_EQ(halMbufGetBuffSize(mbuf, &number), 0);
  EXPECT_EQ(number, 100);
  EXPECT_EQ(halMbufFree(mbuf), 0);
  EXPECT_EQ(halMbufFree(mbuf), 3);
  EXPECT_THAT(take_findings(),
              ElementsAre(AllOf(StartsWith("double free: halMbufFree (call 12 of test)"),
                                HasSubstr("from halMbufAlloc (call 5 of test)"),
                                HasSubstr("freed by halMbufFree (call 11 of test)"))));
}

class Events : public RigTest {
 protected:
  static constexpr unsigned kGroup = 3;

  static void listen(unsigned thread, std::uint64_t mask = ~0ULL) {
    event_info ignored{};
    ASSERT_EQ(halEschedSubscribeEvent(0, kGroup, thread, mask), 0);
    ASSERT_EQ(halEschedWaitEvent(0, kGroup, thread, 0, &ignored), 73);
  }

  static void open_group() {
    ASSERT_EQ(halEschedAttachDevice(0), 0);
    ASSERT_EQ(halEschedCreateGrp(0, kGroup, GRP_TYPE_BIND_CP_CPU), 0);
  }

  event_summary event(unsigned id, unsigned subevent = 0) {
    return {.pid = getpid(),
            .grp_id = kGroup,
            .event_id = static_cast<EVENT_ID>(id),
            .subevent_id = subevent,
            .msg_len = static_cast<unsigned>(message.size()),
            .msg = message.data(),
            .dst_engine = CCPU_HOST};
  }

  int submit(unsigned id, unsigned subevent = 0) {
    event_summary summary = event(id, subevent);
    return halEschedSubmitEvent(0, &summary);
  }

  // The sub-event, or minus the code.
  static int next(unsigned thread = 0, int timeout_ms = 0) {
    event_info info{};
    const int code = halEschedWaitEvent(0, kGroup, thread, timeout_ms, &info);
    return code == 0 ? static_cast<int>(info.comm.subevent_id) : -code;
  }

  static void answer_next(int verdict) {
    event_info request{};
    ASSERT_EQ(halEschedWaitEvent(0, kGroup, 0, -1, &request), 0);
    const auto header = load<event_sync_msg>(request.priv.msg);
    event_proc_result body{.ret = verdict, .data = {}};
    event_summary reply{.pid = static_cast<int>(header.pid),
                        .grp_id = header.gid,
                        .event_id = static_cast<EVENT_ID>(header.event_id),
                        .subevent_id = header.subevent_id,
                        .msg_len = sizeof body,
                        .msg = reinterpret_cast<char*>(&body),
                        .dst_engine = header.dst_engine};
    ASSERT_EQ(halEschedSubmitEvent(0, &reply), 0);
  }

  // The verdict, or minus the code.
  static int ask(event_summary summary, int timeout_ms) {
    event_proc_result body{};
    event_reply reply{
        .buf = reinterpret_cast<char*>(&body), .buf_len = sizeof body, .reply_len = 0};
    const int code = halEschedSubmitEventSync(0, &summary, timeout_ms, &reply);
    return code == 0 ? body.ret : -code;
  }

  std::array<char, 48> message{};
};

TEST_F(Events, ASubmitNeedsAThreadThatHasWaited) {
  EXPECT_EQ(halEschedCreateGrp(0, kGroup, GRP_TYPE_BIND_CP_CPU), 62);
  EXPECT_EQ(submit(50), 65534);
  EXPECT_EQ(halEschedAttachDevice(0), 0);
  EXPECT_EQ(submit(50), 9);
  EXPECT_EQ(halEschedCreateGrp(0, kGroup, GRP_TYPE_BIND_CP_CPU), 0);
  EXPECT_EQ(halEschedCreateGrp(0, kGroup, GRP_TYPE_BIND_CP_CPU), 66);
  EXPECT_EQ(halEschedSubscribeEvent(0, kGroup, 256, 1), 8);
  EXPECT_EQ(halEschedSubscribeEvent(0, kGroup, 0, 1ULL << 50), 0);
  EXPECT_EQ(submit(50), 63);
  EXPECT_EQ(next(0, 30), -16);
  EXPECT_EQ(now_ms(), 30);
  EXPECT_EQ(submit(51), 63);
  EXPECT_EQ(submit(64), 8);
  EXPECT_EQ(submit(50, 5), 0);
  EXPECT_EQ(next(), 5);
}

TEST_F(Events, PriorityComesBeforeOrderAndTheBacklogIsBounded) {
  open_group();
  listen(0);
  EXPECT_EQ(halEschedSetEventPriority(0, EVENT_USR_END, PRIORITY_LEVEL3), 8);
  EXPECT_EQ(halEschedSetEventPriority(0, EVENT_USR_END, PRIORITY_LEVEL0), 0);
  for (unsigned number = 0; number < 1024; ++number) ASSERT_EQ(submit(50, number), 0);
  EXPECT_EQ(submit(50), 76);
  EXPECT_EQ(submit(EVENT_USR_END, 9999), 0);
  EXPECT_THAT((std::array{next(), next(), next()}), ElementsAre(9999, 0, 1));
}

TEST_F(Events, AQuotaDropsSilentlyAndAThreadCanBeChosen) {
  open_group();
  listen(0);
  listen(1);
  event_sched_grp_qos quota{.maxNum = 1, .rsv = {}};
  EXPECT_EQ(halEschedSetGrpEventQos(0, kGroup, EVENT_USR_START, &quota), 0);
  EXPECT_EQ(submit(EVENT_USR_START, 1) + submit(EVENT_USR_START, 2), 0);
  event_summary directed = event(50, 3);
  directed.tid = 1;
  EXPECT_EQ(halEschedSubmitEventToThread(0, &directed), 0);
  EXPECT_THAT((std::array{next(0), next(0), next(1)}), ElementsAre(1, -73, 3));
}

TEST_F(Events, ADetachEndsAWait) {
  open_group();
  const Thread waiter(scheduler(), "waiter", [] { EXPECT_EQ(next(0, -1), -42); });
  scheduler().sleep(1ms);
  EXPECT_EQ(next(), -67);
  EXPECT_EQ(halEschedDettachDevice(0), 0);
  EXPECT_EQ(halEschedDettachDevice(0), 11);
}

TEST_F(Events, ASynchronousSubmitSkipsALateReply) {
  open_group();
  listen(0);
  EXPECT_EQ(ask(event(50), 100), -16);
  const Thread server(scheduler(), "server", [] {
    answer_next(111);
    answer_next(222);
  });
  EXPECT_EQ(ask(event(50), 100), 222);
  EXPECT_EQ(load<event_sync_msg>(message.data()).pid, getpid());

  esched_grp_para named{
      .type = GRP_TYPE_BIND_CP_CPU, .threadNum = 1, .grp_name = "mine", .rsv = {}};
  unsigned group = 0;
  EXPECT_EQ(halEschedCreateGrpEx(0, &named, &group), 0);
  EXPECT_EQ(group, 32 + 18);
  EXPECT_EQ(halEschedCreateGrpEx(0, &named, &group), 12);
}

class DumpService : public Events {
 protected:
  void SetUp() override {
    Events::SetUp();
    ASSERT_EQ(halQueryDevpid({.hostpid = move_to_device(), .devid = 0}, &scheduler_pid), 0);
  }

  int request(unsigned group, unsigned subevent) {
    event_summary summary = event(19, subevent);
    summary.pid = scheduler_pid;
    summary.grp_id = group;
    summary.dst_engine = CCPU_DEVICE;
    return ask(summary, 1000);
  }

  pid_t scheduler_pid = 0;
};

TEST_F(DumpService, StaysSilentWhereHardwareDoes) {
  EXPECT_EQ(request(31, 15), -9);
  EXPECT_EQ(request(30, 42), 0);
  EXPECT_EQ(request(31, 14), -16);
  EXPECT_THAT(
      take_findings(),
      ElementsAre(StartsWith("malformed event: halEschedSubmitEventSync (call 4 of test)")));
}

TEST_F(DumpService, RefusesAnAddressOutsideTheSendersMemory) {
  EXPECT_EQ(request(30, 42), 0);
  store(&message[8],
        AICPUDumpUdfInfo{.length = 32, .udfInfo = reinterpret_cast<std::uintptr_t>(this)});
  EXPECT_EQ(request(31, 15), 21002);
  EXPECT_THAT(take_findings(), ElementsAre(HasSubstr("not in an mbuf of its sender")));
}

}  // namespace
}  // namespace npurig::test
