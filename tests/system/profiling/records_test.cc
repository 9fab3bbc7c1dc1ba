// What a graph engine reports, and the commands and calls that make it do so.
#include "system/profiling/step_collector.h"
#include "tests/support/checks.h"
#include "tests/system/profiling/fake_engine.h"

namespace npurig::test {
namespace {

using namespace profiling;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class ProfilingRecords : public testing::Test, protected FakeEngine {};

TEST_F(ProfilingRecords, AModelIsReportedAsALoadAroundItsLaunches) {
  start(kTaskTime, {1});
  must(load(4, 0));
  must(load(5, 1, 7));
  EXPECT_THAT(history(),
              ElementsAre("event 2 of model 5 step 0 at 99", "hash net",
                          "additional.graph_id_map at 100: graph 7 is model 5", "hash a",
                          "call 0x5 item 416611827809 from 100 to 105", "hash Add",
                          "compact.node_basic_info at 105", "additional.tensor_info at 105",
                          "event 2 of model 5 step 0 at 106"));
  EXPECT_EQ(must(control().model_of_graph(4)), 4);
  EXPECT_EQ(error_of(load(5, 0)), "model 5 is already loaded");
  EXPECT_THAT(error_of(load(6, 64)), HasSubstr("must be below 64"));
}

TEST_F(ProfilingRecords, AModelReportsOnceForEachStart) {
  must(load(5, 0));
  must(load(6, 0, {}, false));
  for (const std::uint64_t switches : {kTaskTime, kTaskTime | kOpDetail}) {
    start(switches, {0});
    for (const std::uint32_t model : {5, 6, 5}) must(control().prepare_model_run(model));
    EXPECT_THAT(reported_models(), ElementsAre(5));
    stop(switches, {0});
  }
}

TEST_F(ProfilingRecords, RecordsThatAreNotTakenAreCounted) {
  must(load(5, 0));
  reports_fail = true;
  EXPECT_TRUE(start(kTaskTime | kOpDetail, {0}));
  EXPECT_EQ(control().lost_records(), 6);

  StepCollector steps(cann(), control(), 0, 5);
  must(steps.begin_step());
  EXPECT_EQ(control().lost_records(), 8);
  reports_fail = false;
  must(steps.end_step());
  EXPECT_THAT(history(), testing::Not(testing::Contains(HasSubstr("event"))));
}

TEST_F(ProfilingRecords, NoLockIsHeldDuringAReport) {
  must(load(5, 0));
  on_report = [&] { EXPECT_THAT(control().subscriptions().models, ElementsAre(5)); };
  subscribe(5);
  EXPECT_THAT(reported_models(), ElementsAre(5));
}

TEST_F(ProfilingRecords, AStepHasEventsAroundItsMarks) {
  start(kTaskTime, {0});
  int stream = 0;
  StepCollector steps(cann(), control(), 0, 5, {.graph = 7, .stream = &stream});
  must(steps.begin_step());
  must(steps.end_step());
  EXPECT_THAT(history(),
              ElementsAre("mark 0 of model 5 step 1 on a stream", "call 0x10006 item 0 from 2 to 3",
                          "event 1 of model 5 step 1 at 1", "mark 1 of model 5 step 1 on a stream",
                          "call 0x10006 item 1 from 4 to 5", "event 1 of model 5 step 1 at 6",
                          "additional.graph_id_map at 6: graph 7 is model 5"));
}

TEST_F(ProfilingRecords, WhatAStepRecordsDependsOnItsSwitchesAndItsPlace) {
  const auto record = [&](std::uint64_t switches, bool on_host_cpu) {
    finalize();
    start(switches, {0});
    StepCollector steps(cann(), control(), 0, 5, {.on_host_cpu = on_host_cpu});
    must(steps.begin_step());
    must(steps.end_step());
    std::string initials;
    for (const std::string& line : history()) initials += line.front();
    return initials;
  };
  EXPECT_EQ(record(PROF_ACL_API_MASK | kOpDetail, false), "");
  EXPECT_EQ(record(PROF_TRAINING_TRACE_MASK, false), "mcmc");
  EXPECT_EQ(record(kTaskTime, true), "eea");
}

TEST_F(ProfilingRecords, AThreadKnowsItsRunningStep) {
  start(kTaskTime, {0});
  StepCollector outer(cann(), control(), 0, 5);
  StepCollector inner(cann(), control(), 0, 6);
  must(outer.begin_step());
  must(inner.begin_step());
  EXPECT_EQ(StepCollector::running_step(), (RunningStep{6, 1}));
  must(inner.end_step());
  EXPECT_EQ(StepCollector::running_step(), (RunningStep{5, 1}));
  must(inner.begin_step());
  must(outer.end_step());
  must(inner.end_step());
  must(StepCollector(cann(), control(), 0, 7).begin_step());
  EXPECT_EQ(StepCollector::running_step(), std::nullopt);
}

TEST_F(ProfilingRecords, StepInfoIsKeptAndMarked) {
  const auto step_info = [&](std::uint64_t index) {
    std::array<std::uint64_t, 3> info = {index, 1, 0};
    return call(PROF_CTRL_STEPINFO, info.data(), sizeof info);
  };
  EXPECT_TRUE(step_info(3));
  EXPECT_EQ(control().step_index(), 3);
  start(kTaskTime, {0});
  EXPECT_TRUE(step_info(4));
  EXPECT_THAT(history(), ElementsAre("mark 1 of model 4294967295 step 4", HasSubstr("item 1")));
  marks_fail = true;
  EXPECT_FALSE(step_info(5));
  marks_fail = false;
  current_device.reset();
  EXPECT_FALSE(step_info(6));
  EXPECT_EQ(control().step_index(), 4);
  finalize();
  EXPECT_EQ(control().step_index(), Control::kNoStep);
}

TEST_F(ProfilingRecords, TheReporterFunctionIsKept) {
  const Control::ReportFunction function = [](auto, auto, auto, auto) { return 0; };
  EXPECT_TRUE(call(PROF_CTRL_REPORTER, reinterpret_cast<void*>(function), sizeof function));
  EXPECT_EQ(control().report_function(), function);
}

TEST_F(ProfilingRecords, ElementsAreHashedForEachCollection) {
  control().add_element("early");
  EXPECT_EQ(control().elements().hash_of("early"), std::nullopt);
  start(kTaskEvents, {0});
  control().add_element("text");
  EXPECT_THAT(history(), ElementsAre("hash early"));
  start(kTaskEvents | PROF_MODEL_LOAD_MASK, {0});
  control().add_element("late");
  EXPECT_THAT(history(), ElementsAre("hash early", "hash text", "hash late"));
  EXPECT_EQ(control().elements().hash_of("late"), prof::hash_of("late"));
}

TEST_F(ProfilingRecords, ANameIsTextWhileItFits) {
  const std::string longest(55, 'x');
  const auto text = OpTypeField::of(longest, reporter());
  EXPECT_EQ(text.is_text, 1);
  EXPECT_EQ(text.data.data(), longest);
  const auto hashed = OpTypeField::of(longest + 'x', reporter());
  EXPECT_EQ(hashed.is_text, 0);
  EXPECT_EQ(npurig::load<std::uint64_t>(hashed.data.data()), prof::hash_of(longest + 'x'));
}

TEST(ProfilingTensors, GoFiveToARecordAndAnEmptySideGetsAPlaceholder) {
  OpDescription op{.inputs = {std::nullopt, TensorDescription{2, 99, {-1, 2, 3, 4, 5, 6, 7, 8, 9}}},
                   .outputs = {std::nullopt}};
  op.inputs.resize(6, TensorDescription{0, 1, {3}});
  const auto records = tensor_records(op, 11, 12);
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].length, 232);
  EXPECT_THAT(records[0].tensors[0],
              FieldsAre(0, 2, 28, ElementsAre(UINT32_MAX, 2, 3, 4, 5, 6, 7, 8)));
  EXPECT_THAT(records[0].tensors[4], FieldsAre(0, 0, 1, ElementsAre(3, 0, 0, 0, 0, 0, 0, 0)));
  EXPECT_EQ(records[1].count, 1);
  EXPECT_EQ(records[1].length, 56);
  EXPECT_THAT(records[1].tensors[0], FieldsAre(1, 42, 28, testing::Each(0)));
}

TEST_F(ProfilingRecords, CommandsInTextMeanWhatBinaryOnesDo) {
  EXPECT_EQ(must(parse_text_command(
                {"prof_start", {"x", "y", "devIdList", "2,0", "devNums", "2"}, 0x40, 1})),
            (Command{CommandType::kStart, 0x40, {2, 0}, false, true}));
  EXPECT_EQ(must(parse_text_command({"prof_model_cancel_subscribe", {"modelId", "9"}, 0x40})),
            (Command{.type = CommandType::kUnsubscribe, .id = 9}));
  EXPECT_THAT(error_of(parse_text_command({"prof_strat"})), HasSubstr("strat\" is unknown"));
  EXPECT_EQ(error_of(parse_text_command({"prof_stop"})),
            "profiling command STOP: it lacks devNums");
  EXPECT_THAT(error_of(parse_text_command({"prof_stop", {"devNums"}})), HasSubstr("in pairs"));
  EXPECT_THAT(error_of(parse_text_command({"prof_model_subscribe", {"modelId", "2147483648"}})),
              HasSubstr("not a number from 0 to 2147483647"));

  TextCommand host{"prof_start", {"heterogeneous_host", "1"}, kTaskTime};
  must(control().apply(must(parse_text_command(host))));
  EXPECT_EQ(control().switches(2), kTaskTime);
  host.name = "prof_stop";
  must(control().apply(must(parse_text_command(host))));
  EXPECT_EQ(control().switches(2), 0);
}

}  // namespace
}  // namespace npurig::test
