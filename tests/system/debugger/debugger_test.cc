#include "system/debugger/debugger.h"

#include <cfloat>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "system/format/dump_file.h"
#include "system/format/dump_overflow.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"
#include "tests/support/checks.h"
#include "tests/system/debugger/dump_fixture.h"

namespace npurig::debugger {
namespace {

using nlohmann::json;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// In the terms of MindSpore, which has sentinels for what is absent. The cases are all float32.
json as_upstream(const std::optional<TensorFacts>& answer) {
  const TensorFacts none;
  const TensorFacts& facts = answer ? *answer : none;
  std::string hex;
  for (const std::byte b : facts.data.view()) hex += fmt::format("{:02x}", static_cast<int>(b));
  const Statistics s = facts.statistics.value_or(Statistics{});
  return {{"data_hex", hex},
          {"data_size", facts.size_bytes},
          {"shape", facts.shape},
          {"dtype", facts.type == DataType::kFloat32 ? 11 : 0},
          {"is_bool", facts.type == DataType::kBool},
          {"max_value", static_cast<double>(s.max.value_or(-DBL_MAX))},
          {"min_value", static_cast<double>(s.min.value_or(DBL_MAX))},
          {"avg_value", s.mean.value_or(0)},
          {"count", s.count},
          {"neg_zero_count", s.negative},
          {"pos_zero_count", s.positive},
          {"nan_count", s.nan},
          {"zero_count", s.zero},
          {"neg_inf_count", s.negative_infinity},
          {"pos_inf_count", s.positive_infinity}};
}

json as_upstream(const Hit& hit) {
  json parameters = json::array();
  for (const Parameter& p : hit.parameters) {
    parameters.push_back({{"name", p.name},
                          {"disabled", p.disabled},
                          {"value", p.value},
                          {"hit", p.hit},
                          {"actual_value", p.actual_value.value_or(0)}});
  }
  return {{"name", hit.tensor.node_name},  {"slot", hit.tensor.slot},
          {"condition", hit.condition},    {"watchpoint_id", hit.watchpoint_id},
          {"parameters", parameters},      {"error_code", hit.error_code},
          {"rank_id", hit.tensor.rank_id}, {"root_graph_id", hit.tensor.graph_id}};
}

void replay(Debugger& debugger, const json& step) {
  const std::string op = step["op"];
  if (op == "remove_watchpoint") return debugger.remove_watchpoint(step["watchpoint_id"]);
  if (op == "add_watchpoint") {
    Watchpoint watchpoint{.condition = step["watch_condition"]};
    for (const json& p : step["parameter_list"]) {
      watchpoint.parameters.push_back({p["name"], p["disabled"], p["value"]});
    }
    using Ids = std::vector<std::uint32_t>;
    for (const auto& [name, node] : step["check_node_list"].items()) {
      watchpoint.nodes.push_back(
          {name, node["rank_id"].get<Ids>(), node["root_graph_id"].get<Ids>(), node["is_output"]});
    }
    return must(debugger.add_watchpoint(step["watchpoint_id"], watchpoint));
  }
  if (op == "check_watchpoints") {
    const Report report = must(debugger.check(step["iteration"]));
    json hits = json::array();
    for (const Hit& hit : report.hits) hits.push_back(as_upstream(hit));
    EXPECT_THAT(report.errors, IsEmpty());
    EXPECT_EQ(step.contains("expect") ? hits : json(hits.size()),
              step[step.contains("expect") ? "expect" : "expect_count"]);
    return;
  }
  std::vector<TensorId> ids;
  for (const json& i : step["info"]) {
    ids.push_back({i["node_name"], i["slot"], i["iteration"], i["rank_id"], i["root_graph_id"],
                   i["is_output"]});
  }
  auto answers = op == "read_tensors"       ? debugger.read_tensors(ids)
                 : op == "read_tensor_base" ? debugger.read_base(ids)
                                            : debugger.read_statistics(ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const json found = as_upstream(must(std::move(answers[i])));
    for (const auto& [key, value] : step["expect"][i].items()) {
      if (key == "avg_value") {
        EXPECT_NEAR(found[key].get<double>(), value.get<double>(), 1e-12);
      } else {
        EXPECT_EQ(found[key], value) << key;
      }
    }
  }
}

TEST(DebuggerUpstream, GivesTheAnswersOfMindSporesTests) {
  const std::string folder = test::test_data("debugger");
  if (folder.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  const json cases = json::parse(std::ifstream(folder + "/cases.json"))["cases"];
  EXPECT_EQ(cases.size(), 13U);
  for (const json& each : cases) {
    SCOPED_TRACE(each["id"].get<std::string>());
    Debugger debugger = must(Debugger::open(folder + "/" + each["dump"].get<std::string>(),
                                            {.net_name = each["net_name"]}));
    for (const json& step : each["steps"]) replay(debugger, step);
  }
}

TEST_F(DebuggerTest, EachQuantityHasItsValue) {
  npy(at(0, "a"), {-2, 0, 2, 4});
  npy(at(1, "a"), {-4, 0, 2, 6});
  for (const auto& [condition, value] : std::map<std::string, std::string>{
           {"max_gt=5", "6"},
           {"max_lt=7", "6"},
           {"min_gt=-5", "-4"},
           {"min_lt=0", "-4"},
           {"max_min_gt=9", "10"},
           {"max_min_lt=11", "10"},
           {"mean_gt=0", "1"},
           {"mean_lt=2", "1"},
           {"sd_gt=4", "4.16333"},
           {"sd_lt=5", "4.16333"},
           {"too_large:mean_gt=0:abs_mean_gt=2", "1 3"},
           {"too_small=4", "3"},
           {"all_zero=25", "25"},
           {"change_too_large=0.4", "0.5"},
           {"change_too_small=1:epsilon=2", "0.25"},
           {"range:range_start_inclusive=0:range_percentage_gt=50", "75"}}) {
    EXPECT_THAT(hits(condition.c_str(), 1), ElementsAre("a:0 " + value)) << condition;
  }
  for (const char* condition :
       {"max_gt=6", "min_lt=-4", "all_zero", "not_changed", "has_nan", "init=0"}) {
    EXPECT_THAT(hits(condition, 1), IsEmpty()) << condition;
  }
  EXPECT_THAT(hits("not_changed:rtol=1", 1), ElementsAre("a:0"));
}

TEST_F(DebuggerTest, ThePreviousIterationComesFromTheHistory) {
  npy(at(0, "a"), {1000});
  npy(at(0, "b"), {NAN});
  npy(at(5, "a"), {1000.005F});
  npy(at(5, "b"), {1});
  EXPECT_THAT(hits("not_changed", 5), ElementsAre("a:0 !16", "b:0 !16"));
  scratch_.write("rank_0/execution_order/ms_global_execution_order_graph_0.csv", "0\n5\n");
  EXPECT_THAT(hits("not_changed", 5), ElementsAre("a:0", "b:0 !4"));
  EXPECT_THAT(hits("not_changed", 0), ElementsAre("a:0 !4", "b:0 !5"));
}

TEST_F(DebuggerTest, ABigEndianFortranFileOfSeveralPiecesComesInCOrder) {
  const std::string header = "{'descr': '>u2', 'fortran_order': True, 'shape': (7, 5000)}";
  std::string file("\x93NUMPY\2\0\0\0\0\0", 12);
  file[8] = static_cast<char>(header.size());
  file += header;
  std::vector<std::uint16_t> expected;
  for (int i = 0; i < 35'000; ++i) {
    const int value = (i % 7 * 5000) + (i / 7);
    file += {static_cast<char>(value >> 8), static_cast<char>(value)};
    expected.push_back(static_cast<std::uint16_t>(i));
  }
  scratch_.write(at(0, "a"), file);
  const auto answers = must(Debugger::open(scratch_.path())).read_tensors({{TensorId{"a"}}});
  EXPECT_TRUE(std::ranges::equal(answers[0].value().value().data.view(),
                                 std::as_bytes(std::span(expected))));
}

TEST_F(DebuggerTest, PaddingIsNotJudged) {
  Floats block(16, NAN);
  block[0] = 3;
  raw("a.1700000000000000",
      {.type = DataType::kFloat32,
       .format = Format::kNc1hwc0,
       .shape = {1, 1, 1, 1, 16},
       .original_shape = {1, 1, 1, 1},
       .size_bytes = 64},
      std::as_bytes(std::span(block)));
  EXPECT_THAT(hits("min_gt=0"), ElementsAre("a:0 3"));
}

TEST_F(DebuggerTest, AnOverflowFileNamesItsOpByItsPayload) {
  raw("Op.a.4.2.10", "a", 1, 1);
  raw("Op.b.9.2.20", "b", 1, 1);
  raw("Opdebug.Node_OpDebug.9.2.30",
      {.type = DataType::kUint8, .shape = {2048}, .size_bytes = 2048},
      dump::encode_overflow({.stream_id = 2, .task_id = 4}).view());
  EXPECT_THAT(hits("is_overflow"), ElementsAre("a:0"));
}

TEST_F(DebuggerTest, ATensorAboveTheLimitIsCheckedButNotCopied) {
  Floats values(1'200'003, 1);
  npy(at(0, "a"), values);
  values.back() = 7;
  npy(at(1, "a"), values);
  EXPECT_THAT(hits("max_gt=1", 1), ElementsAre("a:0 7"));
  EXPECT_THAT(hits("change_too_large=0", 1), ElementsAre("a:0 4.99999e-06"));
  const Debugger debugger = must(Debugger::open(scratch_.path(), {.memory_limit_mib = 1}));
  EXPECT_THAT(test::error_of(debugger.read_tensors({{TensorId{"a"}}})[0]),
              HasSubstr("limit of 1 MiB"));
}

TEST_F(DebuggerTest, ABadFileIsNamedAndTheCheckGoesOn) {
  npy(at(0, "a"), {1, 2});
  npy(at(0, "b"), {INFINITY});
  std::filesystem::resize_file(scratch_.path(at(0, "a")), 132);
  EXPECT_THAT(hits("has_inf"), ElementsAre(HasSubstr(at(0, "a")), "b:0"));
}

TEST_F(DebuggerTest, InitIsCheckedOnlyForItsOwnCondition) {
  npy("rank_0/Net/0/init/Parameter.fc.bias.0.0.1.output.0.ND.npy", {0, 0, 0, 5});
  npy(at(0, "fc.bias"), {0, 0, 0, 0});
  EXPECT_THAT(hits("init=75:max_gt=4", kInitIteration), ElementsAre("fc.bias:0 75 5"));
  EXPECT_THAT(hits("init=75", 0), IsEmpty());
  EXPECT_THAT(hits("max_gt=1", kInitIteration), IsEmpty());
}

TEST_F(DebuggerTest, ATensorWithoutNumbersIsReportedOnlyOnRequest) {
  npy(at(0, "a"), {});
  Debugger debugger = watching("has_nan", {{}});
  EXPECT_THAT(must(debugger.check(0)).hits, IsEmpty());
  EXPECT_EQ(must(debugger.check(0, true)).hits.at(0).error_code, kNoValue);
}

TEST_F(DebuggerTest, ReadsMindSporesBfloat16) {
  scratch_.write(at(0, "a"), npy_file(1, "<h2", false, "(2,)", std::string("\xC0\x3F\x80\xFF", 4)));
  EXPECT_EQ(statistics_of("a").max, 1.5);
  EXPECT_EQ(statistics_of("a").negative_infinity, 1U);
}

TEST_F(DebuggerTest, OpensUdfOpAndTdtTrees) {
  raw("udf/0/my_fn/0/3/my_fn.1700000000000001", "my.fn", 1, NAN);
  raw("op/20240101000000/0/net/1/3/Add.s_my_add.4.2.1700000000000002", "s/my_add", 1, NAN);
  npy("tdt/step3/loss_float32_7.npy", {1});
  npy("tdt/step3/loss_float32_10.npy", {NAN});
  EXPECT_THAT(hits("has_nan", 3), ElementsAre("tdt/{step}/loss:1", "my.fn:0", "s/my_add:0"));
  EXPECT_THAT(hits("has_nan", 3, "my_add"), ElementsAre("my_add:0"));
  EXPECT_THAT(hits("has_nan", 3, "add"), IsEmpty());
  EXPECT_THAT(hits("has_nan", 2), IsEmpty());
}

}  // namespace
}  // namespace npurig::debugger
