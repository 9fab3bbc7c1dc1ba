// `npurig run`, end to end.
#include <csignal>
#include <list>
#include <set>
#include <sstream>

#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string suite(std::string_view name = "") {
  return source(fmt::format("scenarios/suite/{}", name));
}

std::vector<std::string> values_of(const std::string& field, const std::string& json_lines) {
  std::vector<std::string> values;
  std::istringstream lines(json_lines);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find('"' + field + "\":\"") + field.size() + 4;
    values.push_back(line.substr(start, line.find('"', start) - start));
  }
  return values;
}

// A host with `host_steps` after its tdt_listen on line 2, and a device that emits the float 1.5.
std::string transfer(std::string_view host_steps, std::string_view rest = "") {
  return fmt::format(
      "actor {{ name: 'host'\n step {{ tdt_listen {{ channel: 'c' }} }}\n {} }}\n"
      "actor {{ name: 'npu' side: DEVICE\n"
      " step {{ tdt_emit {{ channel: 'c' name: 'x' tensor {{ dtype: FLOAT32 values: 1.5 }} }} }} "
      "}}\n{}",
      host_steps, rest);
}

constexpr std::string_view kTakeOne = "step { tdt_expect { channel: 'c' } }";

class Run : public testing::Test {
 protected:
  Outcome run(std::string_view text, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"run", scratch.write("s.txtpb", text)});
    return npurig(options);
  }

  // The report of a run that has to fail.
  std::string failure(std::string_view text, const std::vector<std::string>& options = {}) {
    const Outcome outcome = run(text, options);
    EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
    return outcome.out;
  }

  ScratchFolder scratch;
};

TEST_F(Run, TheSuitePassesUnderManySeedsAndEachRepeatsExactly) {
  std::set<std::string> orders;
  for (const std::string seed : {"1", "2", "3", "4"}) {
    const Outcome first = npurig({"run", suite(), "--json", "--seed", seed, "--jobs", "1"});
    const Outcome second = npurig({"run", suite(), "--json", "--seed", seed, "--jobs", "8"});
    ASSERT_EQ(first.status, 0) << first.out;
    EXPECT_EQ(values_of("digest", first.out), values_of("digest", second.out));
    orders.insert(values_of(
        "digest", npurig({"run", suite("training_step.txtpb"), "--json", "--seed", seed}).out)[0]);
  }
  EXPECT_EQ(orders.size(), 4);
}

TEST_F(Run, ThirtyTwoAtOnceDoNotDisturbEachOther) {
  const std::vector<std::string> command{built("bin/npurig"), "run", suite("training_step.txtpb"),
                                         "--json"};
  const std::vector<std::string> alone = values_of("digest", Command(command).finish().out);
  std::list<Command> commands;
  for (int i = 0; i < 32; ++i) commands.emplace_back(command);
  for (Command& each : commands) {
    const Outcome outcome = each.finish();
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    EXPECT_EQ(values_of("digest", outcome.out), alone);
    EXPECT_FALSE(each.left_temporary_files());
  }
}

TEST_F(Run, TheDigestDependsOnThePayload) {
  std::string text = transfer(kTakeOne);
  const auto first = values_of("digest", run(text, {"--json"}).out);
  EXPECT_NE(values_of("digest", run(text.replace(text.find("1.5"), 3, "2.5"), {"--json"}).out),
            first);
}

TEST_F(Run, AWrongExpectationNamesItsStepAndHowToRepeatIt) {
  EXPECT_THAT(
      failure(transfer("step { tdt_expect { channel: 'c' tensor { dtype: FLOAT32 values: 2 } } }"),
              {"--seed", "9"}),
      AllOf(HasSubstr("s.txtpb:3:2: actor \"host\", step 2 (tdt_expect)"),
            HasSubstr("expected 2, got 1.5"), HasSubstr("halQueueEnQueueBuff("),
            HasSubstr("s.txtpb --seed 9\n")));
}

TEST_F(Run, ATensorThatNeverComesShowsWhoWaitsForWhat) {
  EXPECT_THAT(failure(transfer("step { tdt_expect { channel: 'c' } repeat: 2 limit_ms: 2000 }")),
              AllOf(HasSubstr("step 2 (tdt_expect), round 2 of 2: still waiting after 2 s"),
                    HasSubstr("host waits for an output on the channel \"c\""),
                    HasSubstr("waits in acltdtReceiveTensor for an entry in queue \"c\""),
                    HasSubstr("holds 0 of 127: 1 in, 1 out")));
}

TEST_F(Run, NoCheckPassesThatShouldNot) {
  const std::string dump =
      "actor { name: 'udf' side: DEVICE step { udf_dump { op: 'o' output { dtype: INT8 values: 1 } "
      "} } }";
  const std::string steps =
      "actor { name: 'h' step { profiling { command: START } } step { model_step {} repeat: 2 } }";
  const std::string printed =
      "actor { name: 'h' step { tdt_listen { channel: 'p' print_text: 'p.txt' } } "
      "step { tdt_listen { channel: 'd' dump {} } } }"
      "actor { name: 'n' side: DEVICE step { tdt_emit { channel: 'p' tensor { text: 'one two' } } "
      "} "
      "step { tdt_emit { channel: 'd' name: 't' tensor { dtype: INT8 values: 1 } } } }";
  const std::vector<std::pair<std::string, std::string>> cases{
      {transfer("step { tdt_expect { channel: 'c' name: 'y' } }"),
       R"(expected the output "y", but got the output "x")"},
      {transfer("step { tdt_expect { channel: 'c' tensor { dtype: FLOAT16 values: 1.5 } } }"),
       "float16[]"},
      {transfer("step { tdt_expect_problem { channel: 'c' } }"), "expected a problem"},
      {transfer("", "expect { files { path: '*' count: 0 } }"), "that no step expected"},
      {transfer(fmt::format("{} step {{ tdt_stop {{ channel: 'c' delivered: 2 }} }}", kTakeOne)),
       "expected delivered: 2, but got 1"},
      {transfer("step { sleep_ms: 1 expect_error { code: 7 } }"), "but the step succeeded"},
      {transfer(kTakeOne, "fault { call: 'aclInit' nth: 2 fail: 7 }"),
       "never fired: aclInit was called 1 time"},
      {transfer(kTakeOne, "fault { call: 'halQueueCreate' fail: 7 }"), "step 1 (tdt_listen)"},
      {transfer(kTakeOne, "fault { call: 'acltdtDestroyDataset' fail: 7 }"),
       "leak: acltdtCreateDataset"},
      {transfer(kTakeOne, "expect { finding { contains: 'double free' } }"), "but got 0"},
      {dump + "expect { dump_file { path: 'dump/0/o/0/0/*' output { dtype: INT8 values: 2 } } }",
       "output 1 of 1"},
      {dump + "expect { dump_file { path: 'dump/0/o/0/0/*' input { dtype: INT8 values: 1 } } }",
       "expected 1 input, but got 0"},
      {dump + "expect { dump_file { path: 'dump/0/o/0/0/*' op: 'p' } }", R"(expected the op "p")"},
      {dump + "expect { dump_file { path: 'dump/x*' } }", "the run wrote [\"dump/0/o/0/0/o."},
      {steps + "expect { profiled_steps { steps: 1 } }", "expected the steps [1], but got [1, 2]"},
      {printed + "expect { text_file { path: 'p.txt' text { equals: 'one' } } }", "from line 1 on"},
      {printed + "expect { text_file { path: 'p.txt' text { contains: ['two', 'one'] } } }",
       R"(contain "one" next)"},
      {printed + "expect { text_file { path: 'p.txt' text { lacks: 'two' } } }",
       R"(to lack "two")"},
      {printed + "expect { npy_file { path: '*.npy' tensor { dtype: INT8 values: 2 } } }",
       "expected 2, got 1"},
      {printed + "expect { files { path: '*' count: 3 } }", "expected 3 files"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(failure(text), HasSubstr(expected));
}

TEST_F(Run, NothingToRunOrToCheckIsAnError) {
  const Outcome empty_folder = npurig({"run", scratch.path()});
  EXPECT_EQ(empty_folder.status, 2);
  EXPECT_THAT(empty_folder.err, HasSubstr("holds no scenario"));
  EXPECT_EQ(npurig({"run", scratch.path("missing.txtpb")}).status, 2);
  EXPECT_EQ(npurig({}).status, 2);
  EXPECT_EQ(run("").status, 2);
  const Outcome unchecked = run(transfer(""));
  EXPECT_EQ(unchecked.status, 2);
  EXPECT_THAT(unchecked.out, HasSubstr("checks nothing"));
  for (const std::string option :
       {"--seed=-1", "--jobs=0", "--shard=0/2", "--shard=3/2", "--timeout=soon"}) {
    EXPECT_EQ(run(transfer(kTakeOne), {option}).status, 2) << option;
  }
}

TEST_F(Run, ShardsSplitTheFilesExactly) {
  for (const std::string name : {"a", "b", "c/d", "c/e", "f"})
    scratch.write(name + ".txtpb", transfer(kTakeOne));
  const auto names = [&](const std::string& shard) {
    return values_of("name", npurig({"run", scratch.path(), "--json", "--shard", shard}).out);
  };
  EXPECT_THAT(names("1/2"), ElementsAre("a", "d", "f"));
  EXPECT_THAT(names("2/2"), ElementsAre("b", "e"));
}

TEST_F(Run, ReportsKeepAUsersTextAsText) {
  const std::string junit = scratch.path("reports/junit.xml");
  const Outcome outcome = run(R"(name: "<b>&\"\001损\n" expect { finding { contains: "]]>" } })",
                              {"--json", "--junit", junit});
  EXPECT_EQ(outcome.status, 1);
  const char* reader =
      "import json, sys, xml.etree.ElementTree as x\n"
      "case = x.parse(sys.argv[1]).find('testsuite[@failures=\"1\"]/testcase')\n"
      "assert case.get('name') == '<b>&\"\\\\x01\\u635f ', case.get('name')\n"
      "assert ']]>' in case.find('failure').text\n"
      "assert json.loads(sys.argv[2])['name'] == '<b>&\"\\x01\\u635f\\n'\n";
  const Outcome read =
      Command({"python3", "-X", "utf8", "-c", reader, junit, outcome.out}).finish();
  EXPECT_EQ(read.status, 0) << read.err;
}

TEST_F(Run, EachRunKeepsItsFilesInANewFolder) {
  for (int i = 0; i < 2; ++i) {
    ASSERT_EQ(npurig({"run", suite("tdt/print.txtpb"), "--out", scratch.path()}).status, 0);
  }
  EXPECT_THAT(
      scratch.files(),
      ElementsAre("print.2/print.txt", "print.2/report.txt", "print.2/scenario.txtpb",
                  "print.2/trace.json", "print.2/trace.txt", "print/print.txt", "print/report.txt",
                  "print/scenario.txtpb", "print/trace.json", "print/trace.txt"));
  EXPECT_THAT(scratch.read("print/trace.txt"),
              HasSubstr("halQueuePeek(device=0, qid=0, timeout_ms=800) -> 0"));
}

TEST_F(Run, ATensorCanComeFromAnNpyFileBesideTheScenario) {
  ASSERT_EQ(
      npurig({"run", suite("tdt/dump_name_stays_inside.txtpb"), "--out", scratch.path()}).status,
      0);
  const std::string text =
      "actor { name: 'h' step { tdt_listen { channel: 'c' } }"
      " step { tdt_expect { channel: 'c' tensor { dtype: INT32 values: 3 } } } }"
      "actor { name: 'n' side: DEVICE step { tdt_emit { channel: 'c'"
      " tensor { npy: 'dump_name_stays_inside/dump/in_int32_0.npy' } } } }";
  EXPECT_EQ(run(text).status, 0);
}

TEST_F(Run, RealTimeRunsFreelyAndHasNoDigest) {
  const Outcome outcome =
      run("real_time: true\n"
          "actor { name: 'h' step { tdt_listen { channel: 'c' capacity: 2 } }"
          " step { tdt_expect { channel: 'c' tensor { dtype: INT32 shape: [4000] random_seed: 1 } "
          "} repeat: 300 } }"
          "actor { name: 'n' side: DEVICE step { tdt_emit { channel: 'c' slice_bytes: 5000"
          " tensor { dtype: INT32 shape: [4000] random_seed: 1 } } repeat: 300 } }",
          {"--json"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("\"digest\":null"));
}

constexpr std::string_view kEndless =
    "real_time: true actor { name: 'h' step { sleep_ms: 1000000 } } expect { files { path: '*' "
    "count: 0 } }";

TEST_F(Run, ARunHasALimitInRealTime) {
  EXPECT_THAT(failure(kEndless, {"--timeout", "0.05"}), HasSubstr("did not end within 50 ms"));
}

TEST_F(Run, CtrlCLeavesNothingBehind) {
  scratch.write("1.txtpb", transfer(kTakeOne));
  scratch.write("2.txtpb", kEndless);
  scratch.write("3.txtpb", kEndless);
  scratch.write("4.txtpb", kEndless);
  Command command({built("bin/npurig"), "run", scratch.path(), "--jobs", "2"});
  const pid_t group = command.pid();
  ASSERT_THAT(command.read_line(), StartsWith("PASS 1"));
  kill(-group, SIGINT);
  const Outcome outcome = command.finish();
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("interrupted by SIGINT"), Not(HasSubstr("4.txtpb"))));
  EXPECT_EQ(kill(-group, 0), -1);
  EXPECT_FALSE(command.left_temporary_files());
}

}  // namespace
}  // namespace npurig::test
