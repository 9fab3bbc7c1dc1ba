#include "system/tdt/receiver.h"

#include "system/tdt/consumers.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"
#include "tests/system/tdt/fake_cann.h"
#include "tests/system/tdt/virtual_scheduler.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using tdt::ChannelTotals;
using tdt::Output;
using tdt::Problem;
using testing::AllOf;
using testing::DoDefault;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Return;
using enum Problem::Kind;

constexpr const char* kChannel = "test";
constexpr aclError kDriverError = ACL_ERROR_RT_DRV_INTERNAL_ERROR;

testing::Matcher<Problem> problem(Problem::Kind kind, const std::string& output_name,
                                  const std::string& cause) {
  return AllOf(Field("kind", &Problem::kind, kind),
               Field("output_name", &Problem::output_name, output_name),
               Field("error", &Problem::error, Field(&Error::message, HasSubstr(cause))));
}

std::string spell(const ChannelTotals& totals) {
  return fmt::format("{} delivered, {} dropped, {} left", totals.delivered, totals.dropped,
                     totals.entries_lost);
}

class Receiver : public testing::Test {
 protected:
  // Keeps each output, after working on it for `work`.
  tdt::Consumer keep(Nanos work = {}) {
    return [this, work](const Output& output) -> Result<> {
      if (work > Nanos::zero()) scheduler.sleep(work);
      delivered.push_back(test::spell(output));
      return {};
    };
  }

  void open(tdt::Consumer consumer) {
    must(receiver.open({.name = kChannel}, std::move(consumer)));
  }

  void push(std::span<const Entry> entries, std::string_view channel = kChannel) {
    for (const Entry& entry : entries) cann.push(channel, entry);
  }

  std::string stop(Nanos limit = 10s) { return spell(must(receiver.stop(kChannel, limit))); }

  const Output loss = output_of("loss", random_tensor(DataType::kBfloat16, {4, 8}));
  const Output note = output_of("", text_item("step"), random_tensor(DataType::kInt64, {}));
  const std::vector<Entry> loss_slices = entries_of(loss, 16);
  Lines delivered;
  std::vector<Problem> problems;
  VirtualScheduler scheduler;
  testing::NiceMock<FakeCann> cann{scheduler};
  tdt::Receiver receiver{cann, scheduler, [this](const Problem& p) { problems.push_back(p); }};
};

TEST_F(Receiver, DeliversOutputsInOrderAsTheyCome) {
  EXPECT_CALL(cann, acltdtCreateChannelWithCapacity(3, testing::StrEq(kChannel), 7));
  must(receiver.open({.name = kChannel, .device = 3, .capacity = 7}, keep()));
  scheduler.sleep(5s);
  push(loss_slices);
  push(entries_of(note));
  scheduler.sleep(1ms);
  EXPECT_THAT(delivered, ElementsAre(test::spell(loss), test::spell(note)));
  EXPECT_EQ(stop(), "2 delivered, 0 dropped, 0 left");
  EXPECT_THAT(problems, IsEmpty());
}

TEST_F(Receiver, RefusesWhatItCannotOpenOrStop) {
  EXPECT_THAT(error_of(receiver.open({.name = "a", .poll = 0ms}, keep())), HasSubstr("poll time"));
  EXPECT_THAT(error_of(receiver.open({.name = "a"}, nullptr)), HasSubstr("no consumer"));
  EXPECT_THAT(error_of(receiver.open({.name = {"a\0b", 3}}, keep())), HasSubstr("zero byte"));
  open(keep());
  EXPECT_THAT(error_of(receiver.open({.name = kChannel}, keep())), HasSubstr("already open"));
  EXPECT_CALL(cann, acltdtCreateChannelWithCapacity).WillOnce(Return(nullptr));
  EXPECT_THAT(error_of(receiver.open({.name = "a"}, keep())), HasSubstr("returned null"));
  EXPECT_THAT(error_of(receiver.stop("a")), HasSubstr("not open"));
}

TEST_F(Receiver, ReportsABrokenOutputAndDeliversTheNext) {
  must(receiver.open({.name = kChannel, .max_output_bytes = 63}, keep()));
  push(loss_slices);
  push(entries_of(note));
  EXPECT_EQ(stop(), "1 delivered, 1 dropped, 0 left");
  ASSERT_THAT(problems, ElementsAre(problem(kBrokenOutput, "loss", "limit")));
  EXPECT_EQ(problems[0].channel, kChannel);
}

TEST_F(Receiver, CarriesOnAfterAConsumerFailsOrThrows) {
  testing::MockFunction<Result<>()> callback;
  EXPECT_CALL(callback, Call)
      .WillOnce(Return(fail("disk full")))
      .WillOnce(testing::Throw(std::runtime_error("bug")))
      .WillOnce(testing::Throw(7))
      .WillOnce(Return(Result<>()));
  open(tdt::report(callback.AsStdFunction()));
  for (int i = 0; i < 4; ++i) push(loss_slices);
  EXPECT_EQ(stop(), "1 delivered, 3 dropped, 0 left");
  EXPECT_THAT(problems, ElementsAre(problem(kConsumerFailed, "loss", "disk full"),
                                    problem(kConsumerFailed, "loss", "exception: bug"),
                                    problem(kConsumerFailed, "loss", "exception")));
}

TEST_F(Receiver, Defect08OutputWithNoNameDoesNotTakeTheLastOne) {
  open(keep());
  push(entries_of(loss));
  push(entries_of(note));
  stop();
  EXPECT_THAT(delivered, ElementsAre(test::spell(loss), test::spell(note)));
}

TEST_F(Receiver, Defect09DatasetWithNoItemsCallsNoConsumer) {
  testing::MockFunction<Result<>()> callback;
  EXPECT_CALL(callback, Call).Times(0);
  open(tdt::report(callback.AsStdFunction()));
  cann.push(kChannel, {tdt::Record::of_name("only a name")});
  cann.push(kChannel, {{.kind = tdt::ItemKind::kEndOfSequence}});
  EXPECT_EQ(must(receiver.stop(kChannel)).ends_of_sequence, 1);
  EXPECT_THAT(problems, IsEmpty());
}

TEST_F(Receiver, Defect10MalformedEntryDoesNotEndTheThread) {
  open(keep());
  cann.push_bytes(kChannel, "truncated");
  push(loss_slices);
  scheduler.sleep(1s);
  EXPECT_THAT(delivered, ElementsAre(test::spell(loss)));
  ASSERT_THAT(problems, ElementsAre(problem(kReceiveFailed, "", "acltdtReceiveTensor")));
  EXPECT_EQ(problems[0].error.code, ACL_ERROR_FAILURE);
}

TEST_F(Receiver, Defect10RunOfErrorsBacksOffIsReportedOnceAndLosesNothing) {
  int failures = 0;
  ON_CALL(cann, acltdtReceiveTensor).WillByDefault([&](auto channel, auto dataset, auto timeout) {
    if (scheduler.now() < 1s || scheduler.now() > 11s)
      return cann.receive(channel, dataset, timeout);
    ++failures;
    return kDriverError;
  });
  const auto entries = entries_of(note, 16);
  open(keep());
  cann.push(kChannel, entries[0]);
  scheduler.sleep(2s);
  cann.push(kChannel, entries[1]);
  scheduler.sleep(10s);
  EXPECT_EQ(stop(), "1 delivered, 0 dropped, 0 left");
  EXPECT_THAT(delivered, ElementsAre(test::spell(note)));
  EXPECT_THAT(problems, ElementsAre(problem(kReceiveFailed, "", "507899")));
  EXPECT_THAT(failures, AllOf(testing::Gt(50), testing::Lt(150)));
}

TEST_F(Receiver, ErrorIsReportedAgainAfterAReceiveThatWorked) {
  EXPECT_CALL(cann, acltdtReceiveTensor)
      .WillOnce(Return(kDriverError))
      .WillOnce(DoDefault())
      .WillOnce(Return(kDriverError))
      .WillRepeatedly(DoDefault());
  open(keep());
  push(loss_slices);
  EXPECT_EQ(stop(), "1 delivered, 0 dropped, 0 left");
  EXPECT_EQ(problems.size(), 2);
}

TEST_F(Receiver, EntryConsumedByAFailedReceiveBreaksItsOutput) {
  const Output strings = output_of("log", text_item("a"), text_item("b"), text_item("c"));
  const auto entries = entries_of(strings, 16);
  open(keep());
  cann.push(kChannel, entries[0]);
  cann.push_bytes(kChannel, "truncated");
  cann.push(kChannel, entries[2]);
  push(entries);
  EXPECT_EQ(stop(), "1 delivered, 1 dropped, 0 left");
  EXPECT_THAT(delivered, ElementsAre(test::spell(strings)));
  EXPECT_THAT(problems, ElementsAre(problem(kReceiveFailed, "", "500001"),
                                    problem(kBrokenOutput, "log", "an entry was lost")));
}

TEST_F(Receiver, SurvivesFailuresOfTheDatasetCalls) {
  EXPECT_CALL(cann, acltdtCreateDataset).WillOnce(Return(nullptr)).WillRepeatedly(DoDefault());
  EXPECT_CALL(cann, acltdtGetSliceInfoFromItem)
      .WillOnce(Return(ACL_ERROR_INVALID_PARAM))
      .WillRepeatedly(DoDefault());
  open(keep());
  push(entries_of(loss));
  push(entries_of(note));
  stop();
  EXPECT_THAT(delivered, ElementsAre(test::spell(note)));
  EXPECT_THAT(problems, ElementsAre(problem(kReceiveFailed, "", "acltdtCreateDataset"),
                                    problem(kReceiveFailed, "", "acltdtGetSliceInfoFromItem")));
}

TEST_F(Receiver, EmptyAnswersThatDoNotWaitNeitherSpinNorEndTheDrain) {
  EXPECT_CALL(cann, acltdtReceiveTensor).WillRepeatedly(DoDefault());
  EXPECT_CALL(cann, acltdtReceiveTensor)
      .Times(20)
      .WillRepeatedly(Return(ACL_ERROR_RT_QUEUE_EMPTY))
      .RetiresOnSaturation();
  open(keep());
  push(entries_of(loss));
  EXPECT_EQ(stop(), "1 delivered, 0 dropped, 0 left");
  EXPECT_EQ(scheduler.now(), 20ms);
}

TEST_F(Receiver, Defect11DrainEndsAlthoughTheProducerCarriesOn) {
  open(keep(30ms));
  std::uint64_t sent = 0;
  const Thread producer(scheduler, "producer", [&] {
    for (; cann.open_channels() > 0; scheduler.sleep(10ms), ++sent) push(entries_of(note));
  });
  scheduler.sleep(5ms);
  const ChannelTotals totals = must(receiver.stop(kChannel, 1s));
  EXPECT_EQ(scheduler.now(), 1020ms);
  EXPECT_EQ(totals.delivered, 34);
  EXPECT_EQ(totals.delivered + totals.entries_lost, sent + 1);
  EXPECT_THAT(problems, ElementsAre(problem(kLostAtStop, "", "entries left in the queue")));
  scheduler.sleep(1s);
}

TEST_F(Receiver, Defect12DrainWaitsForTheRestOfAnOutput) {
  open(keep());
  const Thread producer(scheduler, "producer", [&] {
    for (const Entry& entry : loss_slices) {
      cann.push(kChannel, entry);
      scheduler.sleep(2s);
    }
  });
  scheduler.sleep(1ms);
  EXPECT_EQ(stop(kNever), "1 delivered, 0 dropped, 0 left");
  EXPECT_EQ(scheduler.now(), 6s);
}

TEST_F(Receiver, Defect12OutputThatStaysUnfinishedIsCounted) {
  open(keep());
  push(std::span(loss_slices).first(2));
  EXPECT_EQ(stop(3s), "0 delivered, 1 dropped, 0 left");
  EXPECT_EQ(scheduler.now(), 3s);
  EXPECT_THAT(problems, ElementsAre(problem(kLostAtStop, "loss", "slice 2 of 4")));
}

TEST_F(Receiver, IdleChannelStopsWithinOnePoll) {
  open(keep());
  scheduler.sleep(1ms);
  EXPECT_EQ(stop(), "0 delivered, 0 dropped, 0 left");
  EXPECT_EQ(scheduler.now(), 800ms);
}

TEST_F(Receiver, NoConsumerCallStartsPastTheLimit) {
  EXPECT_CALL(cann, acltdtReceiveTensor).WillOnce([&](auto channel, auto dataset, auto timeout) {
    scheduler.sleep(5s);
    return cann.receive(channel, dataset, timeout);
  });
  open(keep());
  push(entries_of(loss));
  push(entries_of(note));
  EXPECT_EQ(stop(1s), "0 delivered, 1 dropped, 1 left");
  EXPECT_THAT(problems, ElementsAre(problem(kLostAtStop, "loss", "after the drain"),
                                    problem(kLostAtStop, "", "1 entry left")));
}

TEST_F(Receiver, StopEndsOnADeviceThatFailsEveryCall) {
  EXPECT_CALL(cann, acltdtReceiveTensor).WillRepeatedly(Return(kDriverError));
  EXPECT_CALL(cann, acltdtQueryChannelSize).WillRepeatedly(Return(kDriverError));
  EXPECT_CALL(cann, acltdtDestroyChannel).WillOnce(Return(kDriverError)).WillOnce(DoDefault());
  open(keep());
  stop(2s);
  EXPECT_EQ(scheduler.now(), 2s);
  EXPECT_THAT(problems, ElementsAre(problem(kReceiveFailed, "", "acltdtReceiveTensor"),
                                    problem(kReceiveFailed, "", "acltdtQueryChannelSize"),
                                    problem(kReceiveFailed, "", "acltdtDestroyChannel")));
}

TEST_F(Receiver, ChannelsDrainSideBySideUnderOneLimit) {
  for (const char* name : {"b", "a"}) {
    must(receiver.open({.name = name}, keep(1s)));
    for (int i = 0; i < 5; ++i) push(entries_of(note), name);
  }
  Lines lines;
  for (const auto& totals : receiver.stop_all(3s)) {
    lines.push_back(totals.channel + ": " + spell(totals));
  }
  EXPECT_THAT(
      lines, ElementsAre("b: 3 delivered, 0 dropped, 2 left", "a: 3 delivered, 0 dropped, 2 left"));
  EXPECT_EQ(scheduler.now(), 3s);
}

TEST_F(Receiver, Defect16DumpKeepsNoBacklogAndItsStopCannotHang) {
  const ScratchFolder folder;
  std::size_t taken = 0;
  ON_CALL(cann, acltdtReceiveTensor).WillByDefault([&](auto channel, auto dataset, auto timeout) {
    EXPECT_EQ(folder.files().size(), taken) << "a receive began before the last file was written";
    const aclError code = cann.receive(channel, dataset, timeout);
    if (code == ACL_SUCCESS) ++taken;
    return code;
  });
  open(tdt::dump_to_npy(folder.open()));
  for (int i = 0; i < 5; ++i) push(entries_of(loss));
  EXPECT_EQ(stop(), "5 delivered, 0 dropped, 0 left");
  EXPECT_EQ(folder.files().size(), 5);
}

// Real threads, so that ThreadSanitizer sees how the stop is published.
TEST(ReceiverOnRealThreads, Defect13StopRacesWithReceivingAndLosesNothing) {
  const Output output = output_of("a", random_tensor(DataType::kFloat32, {8}));
  testing::NiceMock<FakeCann> cann(Scheduler::real());
  for (int outputs = 0; outputs < 40; ++outputs) {
    int delivered = 0;
    {
      tdt::Receiver receiver(cann, Scheduler::real(), nullptr);
      must(receiver.open({.name = kChannel, .poll = 1ms}, tdt::report([&]() -> Result<> {
                           ++delivered;
                           return {};
                         })));
      for (int i = 0; i < outputs; ++i) {
        for (const Entry& entry : entries_of(output, 16)) cann.push(kChannel, entry);
      }
    }
    EXPECT_EQ(delivered, outputs);
  }
}

}  // namespace
}  // namespace npurig::test
