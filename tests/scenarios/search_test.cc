// `npurig explore`, `sweep` and `shrink`, end to end.
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// It fails on the seeds that let the second device actor go first. The rest is noise.
constexpr std::string_view kRace = R"(
actor { name: "主机"
  step { tdt_listen { channel: "c" } }
  step { sleep_ms: 0 repeat: 3 }
  step { tdt_expect { channel: "c" name: "a" } }
  step { tdt_expect { channel: "c" name: "b" } } }
actor { name: "first" side: DEVICE step { tdt_emit { channel: "c" name: "a" tensor { dtype: INT8 shape: [64] values: 1 } } } }
actor { name: "second" side: DEVICE step { tdt_emit { channel: "c" name: "b" tensor { dtype: INT8 values: 1 } } } }
actor { name: "bystander" step { udf_dump { op: "x" output { dtype: INT8 values: 1 } } repeat: 4 } }
)";

class Search : public testing::Test {
 protected:
  Outcome search(std::vector<std::string> arguments, const std::vector<std::string>& program = {}) {
    arguments.insert(arguments.end(), {"--out", scratch.path("found")});
    if (!program.empty()) arguments.emplace_back("--");
    arguments.insert(arguments.end(), program.begin(), program.end());
    return npurig(arguments);
  }

  ScratchFolder scratch;
};

TEST_F(Search, GeneratedScenariosPassAndOneSeedRepeatsThemAll) {
  const Outcome first = search({"explore", "--runs", "120", "--seed", "5", "--json"});
  EXPECT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_THAT(first.out,
              AllOf(HasSubstr(R"("runs":120,"repeated":6)"), HasSubstr("DRV_ERROR_REPEATED_INIT")));
  EXPECT_EQ(search({"explore", "--runs", "120", "--seed", "5", "--json", "--jobs", "5"}).out,
            first.out);
  EXPECT_THAT(scratch.files(), testing::IsEmpty());
}

TEST_F(Search, ExploringAFileFindsItsRaceAndSavesASmallOneThatFails) {
  const Outcome outcome = search({"explore", scratch.write("race.txtpb", kRace)});
  ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  const std::string small = scratch.read("found/race.txtpb");
  EXPECT_THAT(small, AllOf(HasSubstr("seed: "), HasSubstr("主机"), HasSubstr("\"first\""),
                           HasSubstr("\"second\""), Not(HasSubstr("bystander")),
                           Not(HasSubstr("sleep_ms")), Not(HasSubstr("64"))));
  EXPECT_THAT(npurig({"run", scratch.path("found/race.txtpb")}).out,
              HasSubstr(R"("a", but got the output "b")"));
}

TEST_F(Search, ShrinkingKeepsTheProducerOfWhatTimesOut) {
  const std::string path = scratch.write("lost.txtpb", R"(
    actor { name: "host" step { tdt_listen { channel: "c" } } step { sleep_ms: 5 }
            step { tdt_expect { channel: "c" name: "x" } limit_ms: 1000 } }
    actor { name: "npu" side: DEVICE
            step { tdt_emit { channel: "c" name: "x" tensor { npy: "in/x.npy" } } } }
    fault { at: "queue.entry" drop: true }
    fault { call: "aclInit" stall_ms: 1 })");
  const std::string maker =
      "actor { name: 'a' step { file { path: 'x.npy' npy { dtype: INT8 values: 1 } } } } expect { "
      "files { path: '*.npy' count: 1 } }";
  ASSERT_EQ(npurig({"run", scratch.write("in.txtpb", maker), "--out", scratch.path()}).status, 0);
  const Outcome outcome = search({"shrink", path});
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("from 4 steps to 3"));
  EXPECT_THAT(scratch.read("found/lost_shrunk.txtpb"),
              AllOf(HasSubstr("tdt_emit"), HasSubstr("drop: true"), Not(HasSubstr("aclInit"))));
}

TEST_F(Search, WhatPassesCannotBeShrunkAndWhatFailsCannotBeSwept) {
  const Outcome passing = search({"shrink", source("scenarios/suite/tdt/print.txtpb")});
  EXPECT_EQ(passing.status, 2);
  EXPECT_THAT(passing.err, HasSubstr("nothing to shrink"));
  const Outcome failing = search({"sweep"}, {"false"});
  EXPECT_EQ(failing.status, 2);
  EXPECT_THAT(failing.err, HasSubstr("must pass without a fault"));
  EXPECT_THAT(search({"sweep"}, {"true"}).err, HasSubstr("no call that could fail"));
  EXPECT_THAT(search({"sweep"}).err, HasSubstr("a scenario file, or else"));
}

TEST_F(Search, ASweepListsWhereAProgramLosesDataAndSparesWhatItReports) {
  const std::string beside = scratch.write(
      "s.txtpb", "expect { finding { contains: 'nobody received' any_count: true } }");
  const Outcome outcome =
      search({"sweep", "--scenario", beside, "--most", "1", "--timeout", "100", "--jobs", "2"},
             {built("tests/programs/field_client"), "2", "careful"});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("lost data when acltdtSendTensor fails"),
            HasSubstr(R"(--fault 'actor: "program" call: "acltdtSendTensor" nth: 1 fail: )"),
            Not(HasSubstr("acltdtQueryChannelSize")), Not(HasSubstr("aclrtSetDevice"))));
}

TEST_F(Search, ASweepSeesAFailedCopyThatIsIgnored) {
  const Outcome outcome =
      search({"sweep", "--timeout", "100", "--jobs", "2"}, {built("tests/programs/copier")});
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("lost data when aclrtMemcpy fails"), HasSubstr("in 1 place")));
}

TEST_F(Search, ASweepOfAScenarioShrinksItsHang) {
  const Outcome outcome = search({"sweep", scratch.write("s.txtpb", R"(
    actor { name: "a" step { sleep_ms: 1 }
            step { call { function: "aclrtGetDeviceCount" arg { name: "count" bind: "n" } } may_fail: true }
            step { call { function: "aclDataTypeSize" arg { name: "type" use: "n" } } } })")});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("hang when aclrtGetDeviceCount fails"));
  EXPECT_THAT(scratch.read("found/s_aclrtGetDeviceCount.txtpb"),
              AllOf(HasSubstr("fault {"), Not(HasSubstr("sleep_ms"))));
}

TEST_F(Search, ASweepSeesACrashBehindAShellAndDataThatAStepMisses) {
  const std::string copier = built("tests/programs/copier");
  EXPECT_THAT(search({"sweep", "--most", "1", "--timeout", "100", "--jobs", "2"},
                     {"sh", "-c", "\"$0\" || exit 139", copier})
                  .out,
              HasSubstr("crash when aclInit fails"));
  const std::string path = scratch.write("s.txtpb", R"(
    actor { name: "a" step { udf_dump { op: "x" output { dtype: INT8 values: 1 } } }
            step { tdt_listen { channel: "c" ignore_failed_calls: true } }
            step { tdt_emit_entry { channel: "c" name: "1" item { type: 2 data: "y" } } may_fail: true }
            step { tdt_emit_entry { channel: "c" name: "2" item { type: 2 data: "y" } } }
            step { tdt_expect { channel: "c" name: "1" } } step { tdt_expect { channel: "c" } } })");
  EXPECT_THAT(search({"sweep", path, "--most", "1", "--json"}).out,
              AllOf(HasSubstr(R"("harm":"lost data","function":"halQueueEnQueueBuff")"),
                    HasSubstr("\"unreached\":")));
}

TEST_F(Search, ExploreRefusesWhatItCouldNotExplore) {
  EXPECT_THAT(search({"explore", "--fault", "call: 'aclInit' fail: 1"}).err,
              HasSubstr("--fault needs a scenario file"));
  const std::string path =
      scratch.write("s.txtpb", "real_time: true expect { files { path: 'x' count: 0 } }");
  EXPECT_THAT(search({"explore", path}).err, HasSubstr("a seed picks no order"));
}

TEST_F(Search, ShrinkingKeepsTheProgramsExitStatus) {
  const std::string path = scratch.write("s.txtpb", R"(
    env { name: "RANK_ID" value: "3" }
    actor { name: "a" step { file { path: "x" text: "" } } })");
  const Outcome outcome = search({"shrink", path}, {"sh", "-c", "exit ${RANK_ID:-1}"});
  EXPECT_THAT(outcome.out, HasSubstr("exited with status 3")) << outcome.err;
}

TEST_F(Search, ShrinkingKeepsTheProducerAlsoWithoutAFaultToCompareWith) {
  const Outcome outcome = search({"shrink", scratch.write("late.txtpb", R"(
    actor { name: "host" step { tdt_listen { channel: "c" } } step { mark: "noise" }
            step { tdt_expect { channel: "c" name: "x" } limit_ms: 1000 } }
    actor { name: "npu" side: DEVICE step { sleep_ms: 2000 }
            step { tdt_emit { channel: "c" name: "x" tensor { text: "a" } } } })")});
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(scratch.read("found/late_shrunk.txtpb"),
              AllOf(HasSubstr("tdt_emit"), HasSubstr("sleep_ms"), Not(HasSubstr("noise"))));
}

TEST_F(Search, ASweepTellsOfALeakThatNeedsNoFault) {
  const std::vector<std::string> program{built("tests/programs/client"), "leak"};
  EXPECT_THAT(search({"sweep"}, program).err, HasSubstr("with no fault at all: leak"));
  const Outcome strict = search({"sweep", "--strict"}, program);
  EXPECT_EQ(strict.status, 2);
  EXPECT_THAT(strict.err, HasSubstr("it must pass without a fault, but: leak"));
}

}  // namespace
}  // namespace npurig::test
