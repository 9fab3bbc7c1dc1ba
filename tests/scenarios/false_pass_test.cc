// Scenarios in which a check is not made, or a field means nothing. None of them may pass.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCheck = " expect { files { path: 'none' count: 0 } }";

class FalsePass : public testing::Test {
 protected:
  Outcome run(const std::string& text) { return npurig({"run", scratch.write("s.txtpb", text)}); }

  // One actor with these steps, and a check that holds.
  static std::string acting(std::string_view steps) {
    return fmt::format("actor {{ name: 'a' {} }}{}", steps, kCheck);
  }

  void expect_end(int status, const std::string& text, const char* cause) {
    const Outcome outcome = run(text);
    EXPECT_EQ(outcome.status, status) << text << '\n' << outcome.out;
    EXPECT_THAT(outcome.out, HasSubstr(cause)) << text;
  }

  ScratchFolder scratch;
};

TEST_F(FalsePass, AFieldThatWouldBeIgnoredIsRefused) {
  for (const auto& [steps, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"step { exit: 0 } step { mark: 'm' }", "no step can follow an exit"},
           {"step { exit: 0 expect_error { code: 5 } }", "an exit takes no"},
           {"step { call { function: 'aclrtGetDeviceCount' inject: true returns: 1 arg { name: "
            "'count' expect_number: 7 } } }",
            "nothing to bind or expect"},
           {"step { call { function: 'aclrtGetDeviceCount' arg { name: 'count' bind: 'a.pid' } } }",
            "that of an actor's process"},
           {"step { call { function: 'aclrtMemcpy' arg { name: 'target' expect_text: '' } } }",
            "expect_text needs some text"},
           {"step { expect { finding { contains: 'x' count: 2 any_count: true } } }",
            "give count or any_count"},
           {"step { expect { watch { path: 'dump*' } } }", "takes no * or ?"},
           {"step { file { path: './trace.json' text: 'x' } }", "a file of the run's bundle"},
           {"step { tdt_emit_entry { channel: 'c' item { slice_count: 65536 } } }",
            "0 to 65535"}}) {
    expect_end(2, acting(steps), cause);
  }
  expect_end(2, acting("") + "fault { at: 'queue.entry' corrupt { field: 'rank' offset: 4 } }",
             "an offset with bytes");
  expect_end(2, "expect { finding { contains: 'leak' any_count: true } }", "checks nothing");
  EXPECT_THAT(npurig({"exec", "--fault", "absent: 'libprofapi.so' nth: 2", "--", "true"}).err,
              HasSubstr("takes no scope or trigger"));
}

TEST_F(FalsePass, TensorsThatFillMemoryTogetherAreRefused) {
  const std::string large = "{ dtype: INT8 shape: 8589934592 random_seed: 1 } ";
  expect_end(2,
             acting(fmt::format(
                 "step {{ udf_dump {{ op: 'x' output {0} output {0} output {0} }} }}", large)),
             "more than 16 GiB");
  expect_end(2,
             acting("step { run_model { model: 'm' } }") +
                 fmt::format("model {{ name: 'm' op {{ name: 'x' output {} }} }}", large),
             "more than 1 GiB");
}

TEST_F(FalsePass, AnActorThatDiesBeforeItsCheckFails) {
  const std::string kill = " fault { call: 'acltdtReceiveTensor' nth: 1 signal: 'SIGKILL' }";
  const std::string listen = "step { tdt_listen { channel: 'c' } } ";
  expect_end(1, acting(listen + "step { tdt_expect { channel: 'c' } }") + kill,
             "a check still to make");
  expect_end(0, acting(listen + "step { sleep_ms: 1000 }") + kill, "PASS");
  expect_end(1, acting("step { on_callback { kind: PROFILING hears: 'START' } } step { exit: 0 }"),
             "a check still to make");
}

TEST_F(FalsePass, ACallbackWithCallsMustBeCalled) {
  expect_end(1,
             acting("step { on_callback { kind: DUMP call { function: 'aclrtGetDeviceCount' } } }"),
             "never called");
}

TEST_F(FalsePass, ARuleThatChangesNothingHasNotFired) {
  const std::string loop = acting(
      "step { tdt_listen { channel: 'c' } } step { tdt_emit_entry { channel: 'c' name: 'x' item { "
      "type: 2 data: 'y' } } } step { tdt_expect { channel: 'c' } }");
  expect_end(0, loop + "fault { call: 'acltdtReceiveTensor' chance: 0.001 stall_ms: 1 }", "PASS");
  expect_end(1, loop + "fault { call: 'acltdtReceiveTensor' channel: 'd' chance: 0.5 stall_ms: 1 }",
             "called 0 times in its scope");
  expect_end(1, loop + "fault { at: 'queue.entry' corrupt { offset: 99999 bytes: 'x' } }",
             "past the end of the data");
  expect_end(1, loop + "fault { call: 'aclrtSetDevice' lose: QUEUE }", "no queue to lose");
}

TEST_F(FalsePass, AnUnfinishedFileIsNotCounted) {
  expect_end(1,
             acting("step { file { path: 'dump/.partial-1-0' text: 'x' } } step { expect { files { "
                    "path: 'dump' count: 1 } } }"),
             "but got 0");
}

TEST_F(FalsePass, AWaitEndsWhenItsCountHasBeenPassed) {
  const std::string files =
      "step { file { path: 'd/1' text: '' } } step { file { path: 'd/2' text: '' } } ";
  expect_end(0, acting(files + "step { wait_until { files { path: 'd' count: 1 } } }"), "PASS");
  expect_end(1, acting(files + "step { wait_until { files { path: 'd' count: 0 } } }"),
             "still waiting");
}

TEST_F(FalsePass, AFindingThatAStepExpectsIsExcused) {
  expect_end(
      0,
      acting("step { call { function: 'acltdtDestroyDataset' arg { name: 'dataset' wild: true } } "
             "may_fail: true } step { expect { finding { contains: 'wild handle' } } }"),
      "PASS");
}

TEST_F(FalsePass, TheBundlesOfEarlierRunsAreNotRunAgain) {
  scratch.write("s.txtpb", kCheck);
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(npurig({"run", scratch.path(), "--out", scratch.path("out")}).out,
                HasSubstr("1 passed"));
  }
}

TEST_F(FalsePass, AWatchNeedsExactlyItsHits) {
  const std::string dump = acting(
      "step { file { path: 'd/rank_0/Net/0/0/Add.op.0.0.1.output.0.ND.npy' npy { dtype: FLOAT32 "
      "values: [1, 3] } } }");
  const auto watch = [&](std::string_view hits) {
    return fmt::format("{} expect {{ watch {{ path: 'd' when: 'max_gt=2' {} }} }}", dump, hits);
  };
  expect_end(0, watch("hit { op: 'op' step: 0 rank: 0 index: 0 is_input: false value: 3 }"),
             "PASS");
  expect_end(1, watch(""), "expected hit 1 to be none, but got step 0, rank 0: op output 0");
  expect_end(1, watch("hit {} hit {}"), "expected hit 2 to be {");
  for (const char* field : {"op: 'other'", "step: 1", "rank: 1", "index: 1", "is_input: true",
                            "condition: 'has_nan'", "value: 3.001"}) {
    expect_end(1, watch(fmt::format("hit {{ {} }}", field)), "expected hit 1 to be {");
  }
}

TEST_F(FalsePass, AStepMustTakeTheTimeThatItStates) {
  expect_end(0, acting("step { sleep_ms: 5 at_least_ms: 5 }"), "PASS");
  expect_end(1, acting("step { sleep_ms: 5 at_least_ms: 6 }"), "to block for 6 ms");
}

TEST_F(FalsePass, AFileThatAnEditorRenamedIsNotPassedOver) {
  scratch.write("a.txtpb", kCheck);
  scratch.write("b.txtpb.txt", kCheck);
  const Outcome outcome = npurig({"run", scratch.path()});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("b.txtpb.txt would not be run"));
}

TEST_F(FalsePass, ALimitIsACheck) {
  expect_end(0, "actor { name: 'a' step { sleep_ms: 5 limit_ms: 5 } }", "PASS");
  expect_end(1, "actor { name: 'a' step { sleep_ms: 6 limit_ms: 5 } }", "still waiting");
}

TEST_F(FalsePass, ADumpSettingThatSelectsNothingIsNamed) {
  const auto dumping = [](std::string_view settings) {
    return "model { name: 'net' op { name: 'relu' output { dtype: INT8 values: 1 } } } " +
           acting(fmt::format(R"(step {{ set_dump: '{{"dump": {{"dump_path": "d", {}}}}}' }} )"
                              "step {{ run_model {{ model: 'net' }} }}",
                              settings));
  };
  expect_end(0, dumping(R"("dump_list": [{"layer": ["relu "]}])"),
             R"(layer "relu " is the name of no op; did you mean "relu"?)");
  expect_end(0, dumping(R"("dump_list": [{"model_name": "Net"}])"), "is that of no model");
  expect_end(0, dumping(R"("dump_list": [{}], "dump_steps": "1")"),
             R"("dump_steps" is ignored; did you mean "dump_step"?)");
  EXPECT_THAT(run(dumping(R"("dump_list": [{"model_name": "net", "layer": ["relu"]}])")).out,
              testing::Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace npurig::test
