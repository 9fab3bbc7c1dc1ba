// One test for each way in which the vendor's command handler and profiling manager go wrong.
#include "system/profiling/step_collector.h"
#include "tests/support/checks.h"
#include "tests/system/profiling/fake_engine.h"

namespace npurig::test {
namespace {

using namespace profiling;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ProfilingDefect : public testing::Test, protected FakeEngine {
 protected:
  std::vector<std::uint64_t> switches() {
    return {control().switches(0), control().switches(1), control().switches(2)};
  }
  std::set<std::uint32_t> subscribed_models() { return control().subscriptions().models; }

  Result<> start_by_text(std::string_view count, std::string_view list) {
    NPURIG_ASSIGN(
        const Command command,
        parse_text_command(
            {"prof_start", {"devNums", count, "devIdList", list}, kTaskTime | kOpDetail, 1}));
    return control().apply(command);
  }
};

TEST_F(ProfilingDefect, AShortCommandIsNotRead) {
  std::vector<char> bytes(8);
  EXPECT_FALSE(call(PROF_CTRL_SWITCH, bytes.data(), 8));
  EXPECT_FALSE(call(PROF_CTRL_STEPINFO, bytes.data(), 8));
}

TEST_F(ProfilingDefect, ASubscriptionInTrainingSucceedsBeforeAnyModelExists) {
  control().set_training(true);
  EXPECT_TRUE(subscribe(7));
  EXPECT_EQ(control().subscriptions(), Subscriptions{.graphs = {7}});
}

TEST_F(ProfilingDefect, UnsubscribingInInferenceFindsItsModel) {
  must(load(5, 1));
  EXPECT_TRUE(subscribe(5));
  EXPECT_THAT(subscribed_models(), ElementsAre(5));
  EXPECT_TRUE(unsubscribe(5));
  EXPECT_THAT(subscribed_models(), IsEmpty());
}

TEST_F(ProfilingDefect, OnlyACacheFlagOfOneDropsTheCache) {
  must(load(5, 0));
  for (const std::uint32_t cache_flag : {0, 2, 1, 0}) {
    start(kOpDetail, {0}, cache_flag);
    stop(kOpDetail, {0});
  }
  EXPECT_THAT(reported_models(), ElementsAre(5, 5, 5));
}

TEST_F(ProfilingDefect, FinalizeHasNoSwitches) {
  const MsprofCommandHandle handle{.profSwitch = 0xBAD, .devNums = 99, .modelId = 4, .type = 3};
  EXPECT_EQ(must(parse_binary_command(&handle, sizeof handle)),
            Command{.type = CommandType::kFinalize});
}

TEST_F(ProfilingDefect, ADeviceThatTheMachineLacksIsRefused) {
  EXPECT_FALSE(start(kTaskTime, {kDevices}));
  EXPECT_EQ(control().switches(kDevices), 0);
}

TEST_F(ProfilingDefect, ARefusedListStartsNoReplayAndDropsNoCache) {
  must(load(5, 0));
  EXPECT_FALSE(start_by_text("2", "0,3"));
  EXPECT_FALSE(start(kOpDetail, {0, 0x8000'0000}, 1));
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_THAT(reported_models(), IsEmpty());
  must(start_by_text("2", "0,2"));
  EXPECT_THAT(reported_models(), ElementsAre(5));
}

TEST_F(ProfilingDefect, AStartWhoseTypesCannotBeNamedChangesNothing) {
  must(load(5, 0));
  naming_fails = true;
  EXPECT_EQ(error_of(start_by_text("1", "0")),
            "profiling command START: cannot register the type launch: refused");
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_THAT(reported_models(), IsEmpty());
}

TEST_F(ProfilingDefect, ADeviceListInTextIsStrict) {
  EXPECT_THAT(error_of(start_by_text("1", "-1")), HasSubstr("devIdList holds \"-1\""));
  EXPECT_THAT(error_of(start_by_text("2", "1.2")), HasSubstr("devIdList holds \"1.2\""));
  EXPECT_THAT(error_of(start_by_text("1", "1,")), HasSubstr("devIdList holds \"\""));
  EXPECT_THAT(error_of(start_by_text("2", "0,0")), HasSubstr("device 0 more than once"));
  EXPECT_THAT(error_of(start_by_text("65", "0")), HasSubstr("must list 1 to 64"));
  EXPECT_THAT(error_of(start_by_text("2", "0")), HasSubstr("devNums is 2, but devIdList has 1 id"));
}

TEST_F(ProfilingDefect, AStopLeavesOtherDevicesAndSubscriptions) {
  must(load(5, 0));
  subscribe(5);
  start(kTaskTime, {0, 1});
  EXPECT_TRUE(stop(kTaskTime, {0}));
  EXPECT_TRUE(stop(kTaskTime, {2}));
  EXPECT_THAT(switches(), ElementsAre(kSubscribed, kTaskTime, 0));
}

TEST_F(ProfilingDefect, AStopTurnsOffItsFeaturesForItsDevicesOnly) {
  start(kModelExecute | kOpDetail | kTaskEvents | kTaskTime, {0, 1});
  stop(kOpDetail | kTaskEvents | kTaskTime, {0});
  const Features stopped = control().features(0);
  const Features other = control().features(1);
  EXPECT_FALSE(stopped.op_detail() || stopped.task_events() || stopped.task_time());
  EXPECT_TRUE(other.op_detail() && other.task_events() && other.task_time());
}

TEST_F(ProfilingDefect, EachDeviceReplaysItsOwnModels) {
  must(load(9, 0));
  must(load(6, 1));
  must(load(5, 0));
  start(kOpDetail, {0});
  EXPECT_THAT(reported_models(), ElementsAre(5, 9));
  start(kOpDetail, {0, 1});
  EXPECT_THAT(reported_models(), ElementsAre(6));
}

TEST_F(ProfilingDefect, FinalizeEndsEverything) {
  must(load(5, 0));
  send({.profSwitch = PROF_TRAINING_TRACE_MASK, .type = 0});
  subscribe(5);
  control().set_training(true);
  subscribe(7);
  start(kTaskEvents, {1});
  EXPECT_TRUE(control().initialised() && control().wants_training_trace(2));
  finalize();
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_EQ(control().subscriptions(), Subscriptions{});
  EXPECT_FALSE(control().initialised() || control().wants_training_trace(2));
}

TEST_F(ProfilingDefect, FinalizeKeepsTheGraphsOfLoadedModels) {
  control().set_training(true);
  must(control().add_graph(7, 1));
  must(load(5, 1, 7));
  finalize();
  subscribe(7);
  must(control().prepare_graph_run(7));
  EXPECT_THAT(subscribed_models(), ElementsAre(5));
  EXPECT_EQ(must(control().device_of_graph(7)), 1);
}

TEST_F(ProfilingDefect, OneUnsubscriptionUndoesAnyNumberOfSubscriptionsAndRuns) {
  must(load(5, 0));
  must(load(6, 1, 7));
  EXPECT_TRUE(subscribe(5) && subscribe(5) && unsubscribe(5));
  control().set_training(true);
  subscribe(7);
  for (int run = 0; run < 3; ++run) must(control().prepare_graph_run(7));
  EXPECT_TRUE(unsubscribe(7));
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_THAT(reported_models(), ElementsAre(5, 6));
}

TEST_F(ProfilingDefect, AModelCannotEndItsNeighboursSubscription) {
  must(load(5, 0));
  must(load(6, 0));
  subscribe(5);
  EXPECT_FALSE(unsubscribe(6));
  EXPECT_EQ(control().switches(0), kSubscribed);
}

TEST_F(ProfilingDefect, AGraphCanBeUnsubscribedBeforeItRuns) {
  control().set_training(true);
  must(load(5, 0, 7));
  EXPECT_TRUE(subscribe(7) && unsubscribe(7));
  must(control().prepare_graph_run(7));
  EXPECT_EQ(control().subscriptions(), Subscriptions{});
}

TEST_F(ProfilingDefect, AnUnsubscriptionTouchesOneEntry) {
  control().set_training(true);
  for (const std::uint32_t graph : {1, 2}) {
    must(load(10 + graph, graph, graph));
    subscribe(graph);
    must(control().prepare_graph_run(graph));
  }
  unsubscribe(1);
  must(control().prepare_graph_run(2));
  EXPECT_THAT(reported_models(), ElementsAre(11, 12));
  EXPECT_THAT(switches(), ElementsAre(0, 0, kSubscribed));
  unsubscribe(2);
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
}

TEST_F(ProfilingDefect, SeveralGraphsWaitBesideAModel) {
  must(load(5, 0));
  subscribe(5);
  control().set_training(true);
  EXPECT_TRUE(subscribe(7) && subscribe(8) && unsubscribe(5));
  EXPECT_EQ(control().subscriptions(), (Subscriptions{.graphs = {7, 8}}));
}

// ThreadSanitizer is the judge of the races here.
TEST_F(ProfilingDefect, QuestionsAreSafeDuringChanges) {
  must(load(5, 0, 7));
  start(kModelExecute, {0});
  const Thread changer(Scheduler::real(), "changer", [&] {
    for (std::uint32_t i = 0; i < 200; ++i) {
      EXPECT_TRUE(start(kModelExecute, {1}) && load(100 + i, 1) && stop(kModelExecute, {1}));
    }
  });
  for (int i = 0; i < 2000; ++i) {
    ASSERT_TRUE(control().profiles_runs());
    ASSERT_EQ(must(control().model_of_graph(7)), 5);
  }
}

TEST_F(ProfilingDefect, AThreadWithNoDeviceIsNotOnDeviceZero) {
  start(kModelExecute, {0});
  EXPECT_TRUE(control().profiles_runs());
  current_device = 1;
  EXPECT_FALSE(control().profiles_runs());
  current_device.reset();
  EXPECT_FALSE(control().profiles_runs());
}

TEST_F(ProfilingDefect, AGraphIdThatIsUsedAgainIsReportedAgain) {
  control().set_training(true);
  subscribe(7);
  for (const std::uint32_t model : {5, 6}) {
    must(control().add_graph(7, 0));
    must(load(model, 0, 7));
    must(control().prepare_graph_run(7));
    must(control().unload_model(model));
    EXPECT_EQ(error_of(control().device_of_graph(7)), "graph 7 has not been added");
    EXPECT_EQ(error_of(control().model_of_graph(7)), "graph 7 has no loaded model");
  }
  EXPECT_THAT(reported_models(), ElementsAre(5, 6));
}

TEST_F(ProfilingDefect, EventsComeInPairsAndNoStepNumberIsUsedTwice) {
  StepCollector steps(cann(), control(), 0, 5);
  must(steps.begin_step());
  start(kTaskTime, {0});
  must(steps.end_step());

  must(steps.begin_step());
  stop(kTaskTime, {0});
  marks_fail = true;
  EXPECT_FALSE(steps.end_step());

  start(kTaskTime, {0});
  EXPECT_FALSE(steps.begin_step());
  must(steps.end_step());
  marks_fail = false;
  must(steps.begin_step());

  std::vector<std::string> events = history();
  std::erase_if(events, [](const std::string& line) { return !line.starts_with("event"); });
  EXPECT_THAT(events, ElementsAre(HasSubstr("step 2"), HasSubstr("step 2"), HasSubstr("step 4")));
  must(steps.end_step());
}

}  // namespace
}  // namespace npurig::test
