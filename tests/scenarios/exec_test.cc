// `npurig exec`, with programs as users write them.
#include <csignal>

#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string program(std::string_view name) { return built(fmt::format("tests/programs/{}", name)); }

constexpr std::string_view kFeed = R"(
actor {
  name: "npu"
  side: DEVICE
  step { tdt_emit { channel: "ms_tensor_dump" name: "loss" tensor { dtype: FLOAT32 values: [1, 2.5] } }
         repeat: 20 }
  step { tdt_emit { channel: "ms_tensor_dump" name: "last" tensor { dtype: FLOAT32 values: 3 } } }
  step { stop_program {} }
}
)";

class Exec : public testing::Test {
 protected:
  Outcome with_scenario(const std::string& text, const std::vector<std::string>& command) {
    std::vector<std::string> arguments{"exec", "--scenario", scratch.write("s.txtpb", text), "--"};
    arguments.insert(arguments.end(), command.begin(), command.end());
    return npurig(arguments);
  }

  ScratchFolder scratch;
};

TEST_F(Exec, AReceiverIsFedStoppedAndJudgedByItsOutput) {
  const auto expecting = [](std::string_view text) {
    return fmt::format("{}expect {{ program {{ output {{ contains: '{}' }} }} }}", kFeed, text);
  };
  const Outcome right =
      with_scenario(expecting("loss: 1 2.5\\nlast: 3\\nstopped"), {program("receiver")});
  EXPECT_EQ(right.status, 0) << right.err;
  EXPECT_EQ(std::ranges::count(right.out, '\n'), 22);

  const Outcome wrong = with_scenario(expecting("last: 4"), {program("receiver")});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err,
              HasSubstr("s.txtpb:10:1: program: its output: expected it to contain \"last: 4\""));
}

TEST_F(Exec, AnUnfinishedActorOrAnUnreceivedEntryFailsTheRun) {
  const Outcome unfinished = with_scenario(std::string(kFeed), {"true"});
  EXPECT_EQ(unfinished.status, 1);
  EXPECT_THAT(unfinished.err,
              AllOf(HasSubstr("not finished when the program ended"),
                    HasSubstr("npu waits for a channel named \"ms_tensor_dump\" on device 0")));

  const Outcome unreceived = with_scenario(
      "actor { name: 'npu' side: DEVICE step { tdt_emit { channel: 'feed' tensor { text: 'x' } } "
      "repeat: 2 } }",
      {program("client"), "take one"});
  EXPECT_EQ(unreceived.status, 1);
  EXPECT_THAT(unreceived.err, HasSubstr("nobody received the last 1 entry"));
}

TEST_F(Exec, AChannelClosedBeforeDuringOrAfterAnEmitGivesOneFinding) {
  const auto feed = [](std::string_view first_step, std::string_view rules) {
    return fmt::format(
        "actor {{ name: 'npu' side: DEVICE {} step {{ tdt_emit {{ channel: 'ms_tensor_dump' tensor "
        "{{ dtype: FLOAT32 values: 1 }} }} repeat: 2 }} step {{ mark: 'emitted' }} }} {} "
        "expect {{ program {{ exit_status: 12 }} }} expect {{ finding {{ contains: 'unreceived' }} "
        "}}",
        first_step, rules);
  };
  const std::string closed = "fault { call: 'aclFinalize' actor: 'program' mark: 'closed' } ";
  const std::string fails = "fault { call: 'acltdtReceiveTensor' fail: 507899 ";
  for (const std::string& text :
       {feed("step { wait_for: 'closed' }", closed + fails + "}"),
        feed("", closed + fails +
                     "hold_until: 'sending' } fault { call: 'halQueueEnQueueBuff' "
                     "actor: 'npu' nth: 1 mark: 'sending' hold_until: 'closed' }"),
        feed("", closed + fails +
                     "hold_until: 'sending' } fault { call: 'halQueueEnQueueBuff' "
                     "actor: 'npu' nth: 2 mark: 'sending' hold_until: 'closed' }"),
        feed("", fails + "hold_until: 'emitted' }")}) {
    const Outcome outcome = with_scenario(text, {program("receiver")});
    EXPECT_EQ(outcome.status, 0) << text << '\n' << outcome.err;
  }
}

TEST_F(Exec, TheProgramsStatusComesBeforeOursUnlessItIsExpected) {
  EXPECT_EQ(npurig({"exec", "--", "true"}).err, "");
  EXPECT_EQ(npurig({"exec", "--fault", "call: 'aclInit' fail: 1", "--", "true"}).status, 1);
  EXPECT_EQ(
      npurig({"exec", "--fault", "call: 'aclInit' fail: 1", "--", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_EQ(npurig({"exec", "--", "sh", "-c", "kill -9 $$"}).status, 137);
  EXPECT_EQ(npurig({"exec", "--", scratch.path("missing")}).status, 2);
  EXPECT_EQ(with_scenario("expect { program { exit_status: 7 } }", {"sh", "-c", "exit 7"}).status,
            0);
  EXPECT_EQ(with_scenario("expect { program { exit_status: 7 } }", {"true"}).status, 1);
}

TEST_F(Exec, ArgumentsReachTheProgramAsTheyAre) {
  EXPECT_EQ(npurig({"exec", "--", "printf", "<%s>", "[a,b]", "", "--", "--json"}).out,
            "<[a,b]><><--><--json>");
}

TEST_F(Exec, ChecksSeeTheProgramsFiles) {
  const std::string scenario = "expect { text_file { path: 'log' text { equals: 'done\\n' } } }";
  EXPECT_EQ(with_scenario(scenario, {"sh", "-c", "echo done > \"$NPURIG_OUT/log\""}).status, 0);
  EXPECT_EQ(with_scenario(scenario, {"true"}).status, 1);
}

TEST_F(Exec, ADriverFaultReachesTheProgramAsAnAclCode) {
  const Outcome outcome =
      npurig({"exec", "--fault", "call: \"halQueuePeek\" nth: 2 fail: DRV_ERROR_INNER_ERR", "--",
              program("receiver")});
  EXPECT_EQ(outcome.status, 12);
  EXPECT_EQ(outcome.out, "error 507899\n");
  EXPECT_THAT(outcome.err, HasSubstr("-> 7 (DRV_ERROR_INNER_ERR) [injected]"));
}

TEST_F(Exec, TimeScaleShortensTheDevicesTimeOuts) {
  EXPECT_EQ(npurig({"exec", "--time-scale", "1e6", "--", program("client"), "wait an hour"}).out,
            "woken with 207013\n");
}

TEST_F(Exec, LeaksAreWarningsUnlessStrictAndMisuseAlwaysFails) {
  const Outcome leak = npurig({"exec", "--", program("client"), "leak"});
  EXPECT_EQ(leak.status, 0);
  EXPECT_THAT(leak.err,
              HasSubstr("warning: leak: acltdtCreateChannelWithCapacity (call 3 of client["));
  EXPECT_EQ(npurig({"exec", "--strict", "--", program("client"), "leak"}).status, 1);
  EXPECT_EQ(npurig({"exec", "--strict", "--", program("client"), "behave"}).status, 0);
  EXPECT_EQ(npurig({"exec", "--", program("client"), "destroy twice"}).status, 1);

  const Outcome forked = npurig({"exec", "--", program("client"), "fork"});
  EXPECT_EQ(forked.out, "the child got 507899\n");
  EXPECT_THAT(forked.err, HasSubstr("use after fork: aclrtSetDevice"));
}

TEST_F(Exec, ChildrenShareTheMachineAndNoneOutlivesTheRun) {
  const Outcome outcome = npurig(
      {"exec", "--fault", "call: 'aclInit' nth: 2 fail: 1", "--", "sh", "-c",
       "setsid sleep 1000 & \"$0\" behave; echo $?; \"$0\" behave; echo $?", program("client")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "0\n10\n");
}

// finish() returns only once every process that shares the output has ended.
TEST_F(Exec, NothingOutlivesAKilledNpurig) {
  Command command({built("bin/npurig"), "exec", "--", "sh", "-c", "setsid sleep 1000 & \"$0\" wait",
                   program("client")});
  ASSERT_EQ(command.read_line(), "waiting");
  kill(command.pid(), SIGKILL);
  EXPECT_EQ(command.finish().status, 137);
  EXPECT_FALSE(command.left_temporary_files());
}

TEST_F(Exec, WithoutAnEmulatorCallsFailAndSayWhy) {
  const Outcome outcome =
      Command({"env", "LD_LIBRARY_PATH=" + built("cann/lib64"), program("client"), "behave"})
          .finish();
  EXPECT_EQ(outcome.status, 10);
  EXPECT_THAT(outcome.err, StartsWith("npurig: there is no emulator"));
}

TEST_F(Exec, PythonRunsWithCtypes) {
#ifdef NPURIG_SANITIZED
  GTEST_SKIP() << "Python cannot load libraries that were built with a sanitizer";
#endif
  const Outcome outcome =
      npurig({"exec", "--strict", "--", "python3", source("tests/programs/loopback.py")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "2.5\n");
}

}  // namespace
}  // namespace npurig::test
