#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "system/tools/npuprof_export.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"
#include "tests/system/tools/sample_profile.h"

namespace npurig::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::string_view kCalls = "/host/data/aging.api_event.data.slice_0";

std::string content_of(const std::string& path) {
  return std::string(text_of(must(read_file(path, UINT32_MAX)).view()));
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Each span of a timeline, as one line of text.
std::multiset<std::string> spans_of(const std::string& timeline) {
  std::multiset<std::string> spans;
  for (Json event : Json::parse(timeline)) {
    if (event["ph"] != "X") continue;
    // The vendor has these too. They are the same for all that is not part of an FFTS task.
    event.erase("cat");
    Json& arguments = event.emplace("args", Json::object()).first.value();
    arguments.erase("Batch Id");
    arguments.erase("Subtask Id");
    spans.insert(event.dump());
  }
  return spans;
}

class NpuprofTest : public testing::Test {
 protected:
  Outcome run(const std::string& input) {
    return Command({built("bin/npuprof"), "export", input, "--out", out.path()}).finish();
  }

  void export_cleanly() {
    const Outcome outcome = run(profile.finish());
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(outcome.status, 0);
  }

  // Without the header, and with moments counted from the start of the collection.
  std::vector<std::string> rows(std::string_view table) {
    std::string text = out.read(table);
    for (std::size_t at = 0; (at = text.find("1700000000", at)) != std::string::npos;) {
      text.erase(at, text.find_first_not_of('0', at + 2) - at);
      text.erase(text.find(".000\t", at), 5);
    }
    std::vector<std::string> lines = lines_of(text);
    lines.erase(lines.begin());
    return lines;
  }

  std::string name_in_input(const std::string& path) { return path.substr(in.path().size() + 1); }

  ScratchFolder in;
  ScratchFolder out;
  SampleProfile profile{in.open(), {0, 1}};
};

TEST_F(NpuprofTest, GivesTheVendorsRowsAndSpans) {
  const std::string data = test_data("profiling");
  if (data.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  const Outcome outcome = run(data + "/generated");
  ASSERT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  for (const std::string_view name : prof::kExportNames) {
    if (!name.ends_with(".csv")) continue;
    const auto expected = lines_of(content_of(fmt::format("{}/expected/{}", data, name)));
    const auto got = lines_of(out.read(name));
    EXPECT_EQ(got.front(), expected.front());
    EXPECT_THAT(got, testing::UnorderedElementsAreArray(expected)) << name;
  }
  EXPECT_EQ(spans_of(out.read("timeline.json")),
            spans_of(content_of(data + "/expected/msprof.json")));
}

TEST_F(NpuprofTest, SummarisesCalls) {
  profile.call(10, 11);
  profile.call(20, 22);
  profile.call(30, 34);
  profile.call(40, 45, 0xC0001);
  export_cleanly();
  EXPECT_THAT(rows("api_statistic.csv"),
              ElementsAre("0,acl,786433,5.0,1,5.0,5.0,5.0,0.0",
                          "0,acl,aclrtMalloc,7.0,3,2.333,1.0,4.0,1.556",
                          StartsWith("1,acl,786433,"), StartsWith("1,acl,aclrtMalloc,")));
  EXPECT_THAT(out.files(), ElementsAre("api_statistic.csv", "timeline.json"));
}

TEST_F(NpuprofTest, KeepsApartTheOpsOfTwoThreadsAndDevices) {
  SampleOp wide{.name = "concat", .type = "Concat", .device = 1};
  for (std::uint32_t i = 1; i <= 6; ++i) wide.tensors.push_back({0, 2, 27, {i}});
  wide.tensors.push_back({1, 0x304, 1, {1, 2, 3, 4, 5, 6, 7, 8}});
  profile.model_event(5, 7, 1);
  profile.launch(10, {});
  profile.launch(18, {.name = "relu", .type = "Relu", .stream = 3});
  profile.model_event(30, 7, 1);
  profile.thread = 99;
  profile.launch(10, wide);
  profile.run(110, 120, {.stream = 3});
  profile.run(100, 130, {});
  profile.run(100, 105, wide);
  export_cleanly();

  EXPECT_THAT(
      rows("op_summary.csv"),
      ElementsAre(
          "0,7,1,2,conv,Conv2D,dynamic,AI_CORE,100,30.0,0,8,0,NO,N/A,N/A,N/A,N/A,N/A,N/A,N/A",
          StartsWith("0,7,1,3,relu,Relu,dynamic,AI_CORE,110,10.0,0.0,"),
          "1,4294967295,1,2,concat,Concat,dynamic,AI_CORE,100,5.0,0,8,0,NO,"
          R"("""1;2;3;4;5;6""",DT_BF16;DT_BF16;DT_BF16;DT_BF16;DT_BF16;DT_BF16,)"
          R"(ND;ND;ND;ND;ND;ND,"""1,2,3,4,5,6,7,8""",FLOAT16,FRACTAL_Z:3,N/A)"));
  EXPECT_THAT(rows("op_statistic.csv"), ElementsAre("0,Conv2D,AI_CORE,1,30.0,30.0,30.0,30.0,75.0",
                                                    "0,Relu,AI_CORE,1,10.0,10.0,10.0,10.0,25.0",
                                                    "1,Concat,AI_CORE,1,5.0,5.0,5.0,5.0,100.0"));
  std::multiset<std::string> phases;
  for (const Json& event : Json::parse(out.read("timeline.json"))) {
    if (event["name"] == "HostToDevice" || event["name"] == "Computing") phases.insert(event["ph"]);
  }
  EXPECT_THAT(phases, ElementsAre("X", "X", "f", "f", "f", "s", "s", "s"));
}

TEST_F(NpuprofTest, FollowsTaskIdsThatWrapOrRepeat) {
  const SampleOp loaded{.name = "loaded", .stream = 5, .lifetime = prof::Lifetime::kUnaging};
  profile.launch(1, loaded);
  for (std::uint32_t wraps = 0; wraps < 4; ++wraps) {
    const SampleOp op{.name = fmt::format("op{}", wraps), .task = wraps << 16 | 1};
    profile.launch(100 * wraps + 10, op);
    profile.run(100 * wraps + 20, 100 * wraps + 30, op);
  }
  profile.run(500, 510, loaded);
  profile.run(600, 610, loaded);
  export_cleanly();
  EXPECT_THAT(rows("op_summary.csv"),
              ElementsAre(HasSubstr(",op0,"), HasSubstr(",op1,"), HasSubstr(",op2,"),
                          HasSubstr(",op3,"), HasSubstr(",loaded,Conv2D,static,AI_CORE,500,"),
                          HasSubstr(",loaded,Conv2D,static,AI_CORE,600,10.0,90.0,")));
}

TEST_F(NpuprofTest, SplitsTrainingStepsIntoTheirPhases) {
  for (const std::uint64_t begin : {100, 200}) {
    profile.mark(begin, 1, 7, 0, 41);
    profile.mark(begin + 10, 1, 7, 2);
    profile.mark(begin + 50, 1, 7, 3);
    profile.mark(begin + 70, 1, 7, 1, 41);
  }
  profile.mark(300, 0, prof::kNoModel, 60000, 9);
  profile.mark(305, 0, prof::kNoModel, 60001, 9);
  export_cleanly();
  EXPECT_THAT(rows("step_trace.csv"), ElementsAre("0,9,N/A,N/A,305,5.0,N/A,N/A,N/A,N/A",
                                                  "1,1,110,150,170,70.0,40.0,20.0,N/A,7",
                                                  "1,2,210,250,270,70.0,40.0,20.0,40.0,7"));
}

TEST_F(NpuprofTest, NamesStayText) {
  const SampleOp op{.name = "=cmd(\"a\",\\)\xff", .type = "@x"};
  profile.launch(10, op);
  profile.run(20, 30, op);
  prof::Stamp stamp{.begin = SampleProfile::ns(1), .end = SampleProfile::ns(2)};
  stamp.message.fill('\n');
  profile.writer().add(stamp);
  export_cleanly();
  EXPECT_THAT(out.read("op_summary.csv"), HasSubstr(R"(,"'=cmd(""a"",\)\xff",'@x,)"));
  EXPECT_THAT(out.read("msprof_tx.csv"), HasSubstr(",\"'" + std::string(156, '\n') + "\","));
  std::set<std::string> names;
  for (const Json& event : Json::parse(out.read("timeline.json"))) names.insert(event["name"]);
  EXPECT_THAT(names,
              testing::IsSupersetOf<std::string>({R"(=cmd("a",\)\xff)", std::string(156, '\n')}));
}

TEST_F(NpuprofTest, KeepsWhatIsGoodAndCountsTheRest) {
  for (std::uint64_t i = 1; i <= 5; ++i) profile.call(10 * i, 11 * i);
  profile.call(70, 60);
  profile.model_event(80, 7, 1);
  profile.mark(100, 0, 7, 0);
  profile.writer().add(0, prof::TaskLog{.kind = 1});
  profile.writer().add(0, prof::StepMark{.kind = 99});
  const std::string input = profile.finish();
  const std::string calls = name_in_input(input) + std::string(kCalls);
  in.write(calls, in.read(calls).erase(40 + 13, 27));
  in.write(name_in_input(input) + "/device_0/data/l2_cache.data.0.slice_0", "?");
  fs::remove(input + "/device_1/dev_start.log.1");

  const Outcome outcome = run(input);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(rows("api_statistic.csv"), ElementsAre(StartsWith("0,acl,aclrtMalloc,13.0,4,")));
  EXPECT_THAT(
      lines_of(outcome.err),
      ElementsAre(HasSubstr("device_0/data/l2_cache.data.0 is left out: its kind is not known"),
                  HasSubstr("device_1 is left out: dev_start.log is missing or empty"),
                  HasSubstr("device_0: skipped 1 record: a step's start or end without"),
                  HasSubstr("device_0: skipped 1 record: a task's start or end without"),
                  HasSubstr("ts_track.data.0.slice_0: skipped 1 record: an unknown kind"),
                  HasSubstr("host: skipped 1 record: an event without its partner"),
                  HasSubstr("slice_0: skipped 1 record: no start, or an end before the start"),
                  HasSubstr("slice_0: skipped 1 record: torn or unknown, first at byte 40"),
                  "npuprof: skipped 6 records in all"));
}

TEST_F(NpuprofTest, LeavesItsInputAndEarlierExportsAlone) {
  profile.call(10, 11);
  const std::string input = profile.finish();
  const std::vector<std::string> before = in.files();
  EXPECT_THAT(run(in.path()).out, HasSubstr("api_statistic.csv: 2 rows\n"));

  const Outcome again = run(input);
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("already holds timeline.json"));
  const Outcome inside =
      Command({built("bin/npuprof"), "export", input, "--out", input + "/host/x"}).finish();
  EXPECT_EQ(inside.status, 2);
  EXPECT_THAT(inside.err, HasSubstr("is inside the input"));
  EXPECT_EQ(in.files(), before);
}

TEST_F(NpuprofTest, FailsWhenItExportsNothing) {
  const std::string input = profile.finish();
  const auto expect_failure = [&](const std::string& path, int status, const char* message) {
    const Outcome outcome = run(path);
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_THAT(out.files(), IsEmpty());
  };
  expect_failure(input, 1, "holds nothing to export");
  expect_failure(input + "/absent", 2, "absent: No such file or directory");
  expect_failure(input + "/host", 2, "is not a PROF_* directory");
  in.write("PROF_000002/host/info.json", "[");
  expect_failure(in.path(), 2, "holds 2 PROF_* directories");
  expect_failure(in.path("PROF_000002"), 2, "host: info.json is not a JSON object");
  EXPECT_EQ(Command({built("bin/npuprof"), "export", input}).finish().status, 2);
}

TEST_F(NpuprofTest, ReportsAFileThatItCannotWrite) {
  profile.call(10, 11);
  prof::Reader reader = must(prof::Reader::open(profile.finish()));
  const Folder gone = must(out.open().subfolder("gone"));
  fs::remove(gone.path());
  EXPECT_THAT(error_of(prof::export_profile(reader, gone)), HasSubstr("cannot create"));
}

TEST_F(NpuprofTest, AnyDamageStillGivesValidJson) {
  const SampleOp op{.tensors = {{0, 2, 1, {4, 4}}}};
  profile.call(1, 2);
  profile.model_event(5, 7, 1);
  profile.launch(10, op);
  profile.model_event(30, 7, 1);
  profile.run(40, 50, op);
  for (const auto tag : std::array<std::uint16_t, 4>{0, 2, 3, 1}) {
    profile.mark(60 + tag % 2 * 10, 0, 7, tag);
  }
  profile.writer().add(prof::Stamp{});
  const std::string input = profile.finish();
  std::vector<std::string> files = in.files();
  std::erase_if(files, [](const std::string& name) {
    return name.ends_with(".done") || name.find("/data/") == std::string::npos;
  });
  check_property([&] {
    const std::string name = *rc::gen::elementOf(files);
    const std::string original = in.read(name);
    std::string damaged = original;
    for (int i = 0; i < 8; ++i) {
      const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, damaged.size()));
      damaged[at] = *rc::gen::resize(100, rc::gen::arbitrary<char>());
    }
    in.write(name, damaged);
    const ScratchFolder target;
    prof::Reader reader = must(prof::Reader::open(input));
    const auto exported = prof::export_profile(reader, target.open());
    in.write(name, original);
    RC_ASSERT(exported.has_value() && Json::accept(target.read("timeline.json")));
  });
}

}  // namespace
}  // namespace npurig::test
