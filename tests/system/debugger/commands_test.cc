// npudump watch and npudump compare, as a user runs them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include <filesystem>

#include "system/format/dump_overflow.h"
#include "tests/support/sanitizers.h"
#include "tests/system/debugger/dump_fixture.h"

namespace npurig::debugger {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class NpudumpWatchTest : public DebuggerTest {
 protected:
  test::Outcome watch(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {test::built("bin/npudump"), "watch", scratch_.path()});
    return test::Command(arguments).finish();
  }
};

TEST_F(NpudumpWatchTest, WatchGatesOnHitsAndFirstNamesTheCause) {
  EXPECT_EQ(watch({}).status, 2);
  raw("20240101000000/0/net/1/0/Op.mask.1.2.10", "mask", INFINITY, INFINITY);
  raw("20240101000000/0/net/1/0/Op.div.2.2.20", "d\"v", 0, NAN);
  raw("20240101000000/0/net/1/0/Op.add.3.2.30", "add", NAN, NAN);
  raw("20240101000000/0/net/1/1/Op.add.3.2.40", "add", 1, 2);
  const test::Outcome first = watch({"--first", "--json"});
  EXPECT_EQ(first.status, 1);
  EXPECT_EQ(json::parse(first.out)["op"], "d\"v");
  EXPECT_EQ(watch({}).err, "npudump: 5 hits in 8 tensors\n");
  EXPECT_EQ(watch({"--steps", "1"}).status, 0);
  EXPECT_THAT(watch({"--steps", "1", "--when", "max_gt=1"}).out,
              HasSubstr("step 1, rank 0: add output 0: max_gt, 2 against 1\n"));
  EXPECT_THAT(watch({"--when", "too_large:max_gtt=1"}).err, HasSubstr("did you mean"));
  EXPECT_EQ(watch({"--when", "max_gt"}).status, 2);
}

TEST_F(NpudumpWatchTest, WhatConvertWritesIsReadLikeTheDumpItCameFrom) {
  raw("in/Op.z.1.2.10", "z", 0, NAN);
  raw("in/Op.net_a.2.2.20", "net/a", NAN, NAN);
  raw("in/udf.30", "udf", NAN, NAN);
  const auto npudump = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), test::built("bin/npudump"));
    return test::Command(arguments).finish();
  };
  ASSERT_EQ(npudump({"convert", scratch_.path("in"), "--out", scratch_.path("out")}).status, 0);
  EXPECT_EQ(json::parse(npudump({"watch", scratch_.path("out"), "--first", "--json"}).out)["op"],
            "z");
  EXPECT_THAT(npudump({"compare", scratch_.path("out"), scratch_.path("in")}).err,
              HasSubstr("0 of 6 tensors"));

  raw("in/Opdebug.Node_OpDebug.9.2.40",
      {.type = DataType::kUint8, .shape = {2048}, .size_bytes = 2048},
      dump::encode_overflow({.stream_id = 2, .task_id = 1}).view());
  ASSERT_EQ(npudump({"convert", scratch_.path("in"), "--out", scratch_.path("more")}).status, 0);
  EXPECT_THAT(npudump({"watch", scratch_.path("more"), "--when", "is_overflow"}).out,
              HasSubstr("z output 0: is_overflow"));
}

TEST_F(NpudumpWatchTest, ANodeThatMatchesNothingIsNamedWithTheNearest) {
  npy(at(0, "Default_net_Log-op10"), {NAN, NAN, INFINITY});
  for (const char* node : {"Log-op10", "Default/net/Log-op10", "Default_net_Log-op1"}) {
    const test::Outcome outcome = watch({"--node", node});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(R"(did you mean "Default_net_Log-op10"?)")) << node;
  }
  EXPECT_THAT(watch({"--node", "Default_net_Log-op10"}).out,
              HasSubstr("general_overflow, 2 NaN, 1 Inf"));
}

TEST_F(NpudumpWatchTest, AConditionThatFitsNoTensorDoesNotPass) {
  npy("x_step0_float32_0.npy", {1});
  npy("x_step9_float32_1.npy", {5});
  for (const char* when : {"has_nan,change_too_large=0.1", "is_overflow", "has_nan,init=50"}) {
    const test::Outcome outcome = watch({"--when", when});
    EXPECT_EQ(outcome.status, 1) << when;
    EXPECT_THAT(outcome.err, HasSubstr("could be held against no tensor")) << when;
  }
  npy("x_step10_float32_2.npy", {5});
  EXPECT_EQ(watch({"--when", "change_too_large=0.1"}).status, 0);
}

TEST_F(NpudumpWatchTest, ConstantsDoNotStandInForAMissingStep) {
  npy("rank_0/Net/0/constants/Parameter.data-1.0.0.1.output.0.ND.npy", {1});
  npy(at(0, "a"), {1});
  EXPECT_EQ(watch({"--steps", "0"}).err, "npudump: 0 hits in 2 tensors\n");
  EXPECT_EQ(watch({"--steps", "100"}).status, 2);
}

TEST_F(NpudumpWatchTest, ALinkThatHidesTensorsIsAnErrorAlsoOnThePage) {
  npy(at(0, "a"), {1});
  std::filesystem::create_directory_symlink("rank_0", scratch_.path("latest"));
  EXPECT_EQ(watch({}).status, 0);
  const test::ScratchFolder outside;
  std::filesystem::create_directory_symlink(outside.path(), scratch_.path("rank_1"));
  const test::Outcome outcome = watch({"--html", outside.path("page.html")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("rank_1: it is a link"));
  EXPECT_THAT(outside.read("page.html"), HasSubstr("but with 1 error"));
}

TEST_F(NpudumpWatchTest, ThePreviousTensorIsOfTheSameRun) {
  raw("20240101000000/0/net/1/0/Op.a.1.2.10", "a", 1, 1);
  raw("20240101000000/0/net/1/1/Op.a.1.2.20", "a", 1, 1);
  raw("20240202000000/0/net/1/0/Op.a.1.2.30", "a", 9, 9);
  EXPECT_EQ(watch({"--when", "change_too_large=0.1"}).status, 0);
}

TEST_F(NpudumpWatchTest, ANameStaysTextInCsvAndInThePage) {
  raw("Op.a.1.1.10", "=1+\"</script><b>,", 1, NAN);
  const test::Outcome outcome = watch({"--csv", "--html", scratch_.path("page.html")});
  EXPECT_THAT(outcome.out, testing::StartsWith("file,op,role,index,step,rank,graph,condition,"));
  EXPECT_THAT(outcome.out, HasSubstr(R"(,"'=1+""</script><b>,",output,0,0,0,0,general_overflow,)"));
  EXPECT_THAT(scratch_.read("page.html"), Not(HasSubstr("<b>")));
  EXPECT_THAT(scratch_.read("page.html"), HasSubstr(R"("finding": "general_overflow, 1 NaN")"));
  EXPECT_EQ(watch({"--html", scratch_.path("Op.a.1.1.10")}).status, 2);
}

TEST_F(NpudumpWatchTest, MemoryDoesNotGrowWithTheTensor) {
  NPURIG_SKIP_UNDER_TSAN();
  npy(at(0, "a"), {1});
  const long small_kib = watch({"--when", "sd_gt=1"}).peak_memory_kib;
  const std::string head = npy_file(1, "<f4", false, "(33554432,)", "");
  std::filesystem::resize_file(scratch_.write(at(0, "b"), head), head.size() + (128 << 20));
  const test::Outcome outcome = watch({"--when", "sd_gt=1"});
  EXPECT_EQ(outcome.err, "npudump: 0 hits in 2 tensors\n");
  EXPECT_LT(outcome.peak_memory_kib - small_kib, 12 << 10);
}

class NpudumpCompareTest : public DebuggerTest {
 protected:
  test::Outcome compare(std::vector<std::string> arguments = {}, const char* tested = "new",
                        const char* reference = "good") {
    arguments.insert(arguments.begin(), {test::built("bin/npudump"), "compare",
                                         scratch_.path(tested), scratch_.path(reference)});
    return test::Command(arguments).finish();
  }
  void both(const char* node, int time, const Floats& tested, const Floats& reference) {
    npy("new/" + at(0, node, 0, time + 100), tested);
    npy("good/" + at(0, node, 0, time), reference);
  }
};

TEST_F(NpudumpCompareTest, WhatIsNoNumberIsComparedByItsBytes) {
  const auto packed = [&](const std::string& folder, std::string_view bytes) {
    raw(folder + "/Op.a.1.2.10", {.type = DataType::kInt2, .shape = {8}, .size_bytes = 2},
        bytes_of(bytes));
  };
  packed("good", "ab");
  packed("same", "ab");
  packed("new", "ac");
  EXPECT_EQ(compare({}, "same").status, 0);
  EXPECT_EQ(compare().status, 1);
}

TEST_F(NpudumpCompareTest, ThePageHasAHistogramOfEachSide) {
  both("a", 1, {1, 2, 9}, {1, 2, 3});
  EXPECT_EQ(compare({"--html", scratch_.path("page.html")}).status, 1);
  // Both are binned from 1 to 9, so only the tested one reaches the last bin.
  EXPECT_THAT(scratch_.read("page.html"),
              testing::AllOf(testing::ContainsRegex(R"("histogram": .1,[01,]*,1])"),
                             testing::ContainsRegex(R"("reference_histogram": .1,[01,]*,0])")));
}

TEST_F(NpudumpCompareTest, EachMetricHasItsValue) {
  both("a", 1, {1, 2.004F, 3, 0, NAN}, {1, 2, 4, 0, NAN});
  const json row = json::parse(compare({"--json", "--kl"}).out);
  const double off = 2.004F - 2;
  for (const auto& [name, value] : std::map<std::string, double>{
           {"cosine", (17 + (2 * off)) / std::sqrt(21 * (14 + (4 * off) + (off * off)))},
           {"euclidean_distance", std::hypot(1, off)},
           {"max_abs_error", 1},
           {"mean_abs_error", (1 + off) / 5},
           {"rms_error", std::hypot(1, off) / std::sqrt(5)},
           {"relative_norm", std::hypot(1, off) / std::sqrt(21)},
           {"max_relative_error", 0.25},
           {"mean_relative_error", (0.25 + (off / 2)) / 5},
           {"within_one_thousandth", 0.6},
           {"within_five_thousandths", 0.8},
           {"reference_max", 4}}) {
    EXPECT_NEAR(row[name].get<double>(), value, 1e-12) << name;
  }
  EXPECT_NEAR(row["kl_divergence"].get<double>(), 0.0105, 1e-4);
}

TEST_F(NpudumpCompareTest, NamesTheFirstTensorThatDeparts) {
  both("same", 1, {1, INFINITY}, {1, INFINITY});
  both("near", 2, {1, 2.0001F}, {1, 2});
  EXPECT_EQ(compare().status, 0);
  EXPECT_EQ(compare({"--max-abs-error", "0"}).status, 1);
  both("z", 3, {1, 3}, {1, 2});
  both("sign", 4, {-INFINITY}, {INFINITY});
  both("shape", 5, {1}, {1, 1});
  both("zeros", 6, {0, 0}, {1e-6F, 0});
  const test::Outcome outcome = compare();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(
      outcome.err,
      "npudump: 4 of 6 tensors depart, first at step 0, rank 0: z output 0 (values differ)\n");
  EXPECT_THAT(outcome.out, HasSubstr("NaN or Inf differs"));
  EXPECT_THAT(outcome.out, HasSubstr("shape output 0, float32[1] against float32[2]\n"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("near")));
}

TEST_F(NpudumpCompareTest, AMissingTensorDepartsAndNothingInCommonIsRefused) {
  npy("new/" + at(0, "extra"), {1});
  npy("good/" + at(0, "lost"), {1});
  EXPECT_EQ(compare().status, 2);
  both("a", 1, {1}, {1});
  EXPECT_THAT(compare().err, HasSubstr("lost output 0 (only in reference); the reference lacks 1"));
  EXPECT_EQ(compare({"--common"}).status, 0);
}

TEST_F(NpudumpCompareTest, PairsRawWithNpyAndAnyTwoFiles) {
  raw("new/20240101000000/0/net/7/0/Op.X_a.1.1.10", "X/a", 5, 2);
  npy<double>("good/" + at(0, "a"), {2}, DataType::kFloat64);
  EXPECT_EQ(compare().err, "npudump: 0 of 1 tensor depart; the reference lacks 1 more\n");
  npy("x.npy", {1, 2});
  npy("y.npy", {1, 2});
  EXPECT_EQ(compare({}, "x.npy", "y.npy").status, 0);
}

TEST_F(NpudumpCompareTest, TinyNumbersAreNotZerosAndALimitIsAccepted) {
  both("turned", 1, {1e-20F, 1e-20F}, {-1e-20F, -1e-20F});
  both("scalar", 2, {0}, {5e-4F});
  both("at_limit", 3, {1000, 1001}, {1000, 1000});
  EXPECT_THAT(compare({"--max-abs-error", "1"}).err, HasSubstr("2 of 3 tensors depart"));
}

TEST_F(NpudumpCompareTest, LayoutsAndTheRankOfABiasDoNotMatter) {
  const auto write = [&](const char* path, Format format, Shape shape, const Floats& values,
                         Shape original = {}) {
    raw(path,
        {.type = DataType::kFloat32,
         .format = format,
         .shape = std::move(shape),
         .original_shape = std::move(original),
         .size_bytes = 4 * values.size()},
        std::as_bytes(std::span(values)));
  };
  write("new/Op.a.1.1.10", Format::kNhwc, {1, 2, 2, 2}, {1, 5, 2, 6, 3, 7, 4, 8});
  write("good/Op.a.1.1.10", Format::kNchw, {1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  Floats padded{1, 2, 3};
  padded.resize(16);
  write("new/Op.a.2.1.20", Format::kNc1hwc0, {1, 1, 1, 1, 16}, padded, {3});
  write("good/Op.a.2.1.20", Format::kNd, {3}, {1, 2, 3});
  EXPECT_EQ(compare().err, "npudump: 0 of 2 tensors depart\n");
}

}  // namespace
}  // namespace npurig::debugger
