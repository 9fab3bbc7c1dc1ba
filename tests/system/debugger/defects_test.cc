// Inputs on which MindSpore's offline debugger gives a wrong answer, hangs or crashes. One more,
// which only its Python layer has, is in dbg_services_test.py.
#include <gmock/gmock.h>

#include <filesystem>

#include "system/tensor/statistics_kernel.h"
#include "tests/support/checks.h"
#include "tests/system/debugger/dump_fixture.h"

namespace npurig::debugger {
namespace {

using test::error_of;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DebuggerDefectTest : public DebuggerTest {
 protected:
  void big(int iteration, const char* node, std::size_t kilobytes, float value) {
    npy(at(iteration, node), Floats(kilobytes * 250, value));
  }
  // The first element of each answer, and its size.
  static std::vector<std::string> read(const Debugger& debugger, const std::vector<TensorId>& ids) {
    std::vector<std::string> answers;
    for (const TensorAnswer& answer : debugger.read_tensors(ids)) {
      answers.push_back(!answer    ? answer.error().message
                        : !*answer ? "missing"
                                   : fmt::format("{} of {}", load<float>((*answer)->data.data()),
                                                 (*answer)->data.size()));
    }
    return answers;
  }
  Result<> add(Debugger& debugger, Condition condition, std::vector<Parameter> parameters) {
    return debugger.add_watchpoint(0, {condition, std::move(parameters), {WatchedNode{}}});
  }
};

TEST_F(DebuggerDefectTest, SizesAndCountsHave64Bits) {
  constexpr std::uint64_t kCount = (std::uint64_t{1} << 32) + 1;
  const std::string head = npy_file(1, "|i1", false, fmt::format("({},)", kCount), "");
  std::filesystem::resize_file(scratch_.write(at(0, "a"), head), head.size() + kCount);
  EXPECT_EQ(open().read_base({{TensorId{"a"}}})[0].value().value().size_bytes, kCount);
  StatisticsAccumulator accumulator = must(StatisticsAccumulator::create(DataType::kInt8));
  for (int half = 0; half < 2; ++half) {
    accumulator.add({.count = (kCount / 2) + half, .finite = (kCount / 2) + half});
  }
  EXPECT_EQ(accumulator.result().zero, kCount);
}

TEST_F(DebuggerDefectTest, IntegersCompareExactly) {
  npy<std::int64_t>(at(0, "a"), {(1LL << 53) + 1}, DataType::kInt64);
  EXPECT_THAT(hits("max_gt=9007199254740992"), ElementsAre("a:0 9.0072e+15"));
}

TEST_F(DebuggerDefectTest, AMeanSurvivesCancellation) {
  npy(at(0, "a"), {1e30F, 1, -1e30F});
  EXPECT_EQ(statistics_of("a").mean, 1.0 / 3);
}

TEST_F(DebuggerDefectTest, AMeanDoesNotOverflow) {
  npy<double>(at(0, "a"), {1e308, 1e308}, DataType::kFloat64);
  npy<double>(at(0, "b"), {1e308, -1e308, 5}, DataType::kFloat64);
  EXPECT_THAT(hits("mean_gt=-1"), ElementsAre("a:0 1e+308", "b:0 1.66667"));
}

TEST_F(DebuggerDefectTest, TheAnswerIsTheSameAtAnySizeAndOnAnyNumberOfThreads) {
  for (int node = 0; node < 12; ++node) {
    Floats values(40'000, 1);
    std::fill(values.begin() + 10'000, values.end(), 5 + node);
    if (node == 7) values[30'000] = NAN;
    npy(at(0, fmt::format("n{}", node), 0, 12 - node), values);
  }
  const std::vector<std::string> on_one = hits("mean_gt=0");
  EXPECT_THAT(on_one, testing::IsSupersetOf({"n0:0 4", "n7:0 !1"}));
  for (const std::size_t threads : {2, 7}) {
    Debugger debugger = must(Debugger::open(scratch_.path(), {.threads = threads}));
    must(add(debugger, Condition::kMeanGt, {{"param"}}));
    EXPECT_EQ(hits(debugger), on_one);
  }
}

TEST_F(DebuggerDefectTest, MissingEmptyAndNonFiniteTensorsDiffer) {
  npy(at(0, "empty"), {});
  npy(at(0, "nan"), {NAN});
  EXPECT_FALSE(open().read_statistics({{TensorId{"missing"}}})[0].value());
  EXPECT_EQ(statistics_of("empty").count, 0U);
  EXPECT_EQ(statistics_of("nan").nan, 1U);
  EXPECT_FALSE(statistics_of("nan").max);
}

TEST_F(DebuggerDefectTest, EveryVersionAndOrderOfNpyIsDecoded) {
  for (int version = 1; version <= 3; ++version) {
    scratch_.write(at(version, "a"),
                   npy_file(version, ">u2", true, "(2, 2)", std::string("\0\1\0\3\0\2\0\4", 8)));
    const auto answers =
        open().read_tensors({{TensorId{"a", 0, static_cast<std::uint32_t>(version)}}});
    EXPECT_EQ(text_of(answers[0].value().value().data.view()), std::string("\1\0\2\0\3\0\4\0", 8));
  }
}

TEST_F(DebuggerDefectTest, ATruncatedFileIsAnError) {
  scratch_.write(at(0, "a"), npy_file(1, "<f4", false, "(2,)", "1234"));
  EXPECT_THAT(read(open(), {{"a"}}), ElementsAre(HasSubstr(at(0, "a"))));
}

TEST_F(DebuggerDefectTest, SlotOneIsNotSlotTen) {
  npy(at(0, "a", 1, 1), {1});
  npy(at(0, "a", 10, 2), {10});
  EXPECT_EQ(statistics_of("a", 1).max, 1);
}

TEST_F(DebuggerDefectTest, NamesMatchWhole) {
  raw("rank_0/Net/0/0/Op.X_A-op1.1.1.10", "X/A-op1", 0, 1);
  raw("rank_0/Net/0/0/Op.X_A-op12.1.1.20", "X/A-op12", 0, 12);
  EXPECT_EQ(statistics_of("X/A-op1").max, 1);
}

TEST_F(DebuggerDefectTest, TheGreatestTimeWins) {
  npy("rank_0/Net/0/0/Op.a.9.0.999.output.0.ND.npy", {1});
  npy("rank_0/Net/0/0/Op.a.1.0.1000.output.0.ND.npy", {2});
  EXPECT_EQ(statistics_of("a").max, 2);
}

TEST_F(DebuggerDefectTest, AStarIsEveryNodeUnderItsOwnName) {
  npy(at(0, "a", 0, 1), {NAN});
  npy(at(0, "b", 0, 2), {NAN});
  Debugger debugger = watching("has_nan", {{}});
  must(debugger.add_watchpoint(1, {.nodes = {{.name = "X/a"}}}));
  EXPECT_THAT(hits(debugger), testing::UnorderedElementsAre("X/a:0", "a:0", "b:0"));
}

TEST_F(DebuggerDefectTest, AStarIsEveryRankAndGraph) {
  for (const auto& [rank, graph] : {std::pair(0, 0), {0, 7}, {3, 7}}) {
    npy(fmt::format("rank_{0}/Net/{1}/0/Op.a.0.0.{0}{1}.output.0.ND.npy", rank, graph),
        {static_cast<float>((10 * rank) + graph)});
  }
  EXPECT_THAT(hits("max_gt=-1"), ElementsAre("a:0 0", "a:0 7", "a:0 37"));
  EXPECT_THAT(hits(watching("max_gt=-1", {{.rank_ids = {{3}}}})), ElementsAre("a:0 37"));
  EXPECT_THAT(hits(watching("max_gt=-1", {{.graph_ids = {{0, 5}}}})), ElementsAre("a:0 0"));
}

TEST_F(DebuggerDefectTest, EachWatchpointKeepsToItsDirection) {
  raw("rank_0/Net/0/0/Op.a.1.1.10", "a", 1, 2);
  Debugger debugger = watching("max_gt=0", {{.name = "a", .is_output = false}});
  must(debugger.add_watchpoint(1, {Condition::kMinGt, {{"param"}}, {{.name = "a"}}}));
  EXPECT_THAT(hits(debugger), ElementsAre("a:0 1", "a:0 2"));
}

TEST_F(DebuggerDefectTest, TwoNamesWithOneEndAreBothChecked) {
  npy(at(0, "a"), {NAN});
  EXPECT_THAT(hits(watching("has_nan", {{.name = "X/a"}, {.name = "Y/a"}})),
              ElementsAre("X/a:0", "Y/a:0"));
}

TEST_F(DebuggerDefectTest, TwoFilesOfOneTensorGiveOneRecord) {
  npy(at(0, "a", 0, 1), {1});
  npy(at(0, "a", 0, 2), {2});
  EXPECT_THAT(hits("max_gt=0"), ElementsAre("a:0 2"));
}

TEST_F(DebuggerDefectTest, AnUnderscoreInARawNameIsKept) {
  raw("rank_0/Net/0/0/Op.X_my_op.1.1.10", "X/my_op", 0, 3);
  EXPECT_EQ(statistics_of("X/my_op").max, 3);
  EXPECT_THAT(hits("max_gt=0", 0, "op"), IsEmpty());
}

TEST_F(DebuggerDefectTest, TheTwoTolerancesAreNotSwapped) {
  npy(at(0, "a"), {1000});
  npy(at(1, "a"), {1000.005F});
  EXPECT_THAT(hits("not_changed:rtol=1e-5:atol=1e-8", 1), ElementsAre("a:0"));
  EXPECT_THAT(hits("not_changed:rtol=1e-8:atol=1e-5", 1), IsEmpty());
}

TEST_F(DebuggerDefectTest, EpsilonIsUsed) {
  npy(at(0, "a"), {0});
  npy(at(1, "a"), {1});
  EXPECT_THAT(hits("change_too_large=0:epsilon=1", 1), ElementsAre("a:0 1"));
}

TEST_F(DebuggerDefectTest, AnUnusablePreviousTensorIsAnErrorCode) {
  scratch_.write("rank_0/execution_order/ms_global_execution_order_graph_0.csv", "0\n1\n");
  npy(at(0, "a"), {1, 1});
  npy(at(0, "b"), {NAN});
  npy(at(0, "c"), {INFINITY});
  for (const char* node : {"a", "b", "c"}) npy(at(1, node), {1});
  EXPECT_THAT(hits("not_changed", 1), ElementsAre("a:0 !4", "b:0 !4", "c:0 !4"));
}

TEST_F(DebuggerDefectTest, ParametersComeInAnyOrder) {
  npy(at(0, "a"), {3});
  EXPECT_THAT(hits("too_large:mean_gt=2:abs_mean_gt=9"), ElementsAre("a:0 3"));
}

TEST_F(DebuggerDefectTest, AnAbsentParameterIsDisabled) {
  npy(at(0, "a"), {3});
  Debugger debugger = open();
  for (const Condition condition :
       {Condition::kTooLarge, Condition::kTooSmall, Condition::kRange}) {
    must(add(debugger, condition, {}));
    EXPECT_THAT(hits(debugger), IsEmpty());
  }
}

TEST_F(DebuggerDefectTest, AnUnknownConditionOrParameterIsRefused) {
  Debugger debugger = open();
  EXPECT_THAT(error_of(add(debugger, Condition{99}, {})), HasSubstr("no condition 99"));
  EXPECT_THAT(error_of(add(debugger, Condition::kTooLarge, {{"max_gtt"}})), HasSubstr("max_gtt"));
}

TEST_F(DebuggerDefectTest, OnlyAChangeNeedsTheHistory) {
  npy(at(1, "a"), {3});
  EXPECT_THAT(hits("max_gt=0", 1), ElementsAre("a:0 3"));
  EXPECT_THAT(hits("not_changed", 1), ElementsAre("a:0 !16"));
}

TEST_F(DebuggerDefectTest, GraphsThatShareOverflowFilesEachGetTheirOwn) {
  npy("rank_0/Net/0/0/Op.a.4.2.10.output.0.ND.npy", {1});
  npy("rank_0/Net/1/0/Op.b.5.2.20.output.0.ND.npy", {1});
  npy("rank_0/Net/1/0/Op.c.6.2.30.output.0.ND.npy", {1});
  scratch_.write("rank_0/debug_files/0/Opdebug.Node_OpDebug.4.2.11", "");
  scratch_.write("rank_0/debug_files/0/Opdebug.Node_OpDebug.5.2.21", "");
  EXPECT_THAT(hits("is_overflow"), ElementsAre("a:0", "b:0"));
}

TEST_F(DebuggerDefectTest, OneBatchHoldsTwoIterationsAndRepeats) {
  big(0, "a", 1, 1);
  big(1, "a", 1, 2);
  EXPECT_THAT(read(open(), {{"a", 0, 0}, {"a", 0, 1}, {"a", 0, 1}}),
              ElementsAre("1 of 1000", "2 of 1000", "2 of 1000"));
}

TEST_F(DebuggerDefectTest, TwoTensorsOfNearlyHalfTheLimitDoNotHang) {
  big(0, "a", 400, 1);
  big(1, "a", 400, 3);
  EXPECT_THAT(read(open(), {{"a", 0, 0}, {"a", 0, 1}}), ElementsAre("1 of 400000", "3 of 400000"));
  EXPECT_THAT(hits("change_too_large=0", 1), ElementsAre("a:0 2"));
}

TEST_F(DebuggerDefectTest, EarlierReadsDoNotCountAgainstTheLimit) {
  big(0, "a", 200, 1);
  big(0, "b", 1000, 2);
  const Debugger debugger = open();
  for (int i = 0; i < 2; ++i) EXPECT_THAT(read(debugger, {{"a"}}), ElementsAre("1 of 200000"));
  EXPECT_THAT(read(debugger, {{"b"}}), ElementsAre("2 of 1000000"));
}

TEST_F(DebuggerDefectTest, AReadAboveTheLimitIsAnErrorAndItsHeaderIsNot) {
  big(0, "a", 2000, 1);
  EXPECT_THAT(read(open(), {{"a"}}), ElementsAre(HasSubstr("limit of 1 MiB")));
  EXPECT_EQ(open().read_base({{TensorId{"a"}}})[0].value().value().size_bytes, 2'000'000U);
}

TEST_F(DebuggerDefectTest, AMissingTensorLeavesNothingBehind) {
  big(0, "a", 1000, 1);
  EXPECT_THAT(read(open(), {{"none"}, {"a"}, {"none"}}),
              ElementsAre("missing", "1 of 1000000", "missing"));
}

TEST_F(DebuggerDefectTest, ATensorOfTenTimesTheLimitIsChecked) {
  big(0, "a", 10'500, 4);
  EXPECT_THAT(hits("mean_gt=0"), ElementsAre("a:0 4"));
}

}  // namespace
}  // namespace npurig::debugger
