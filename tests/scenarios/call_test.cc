// The call step, models, and the checks that go with them: each mistake must show.
#include "proto/abi/functions.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

struct Case {
  std::string text;
  std::string_view message;
};

std::string steps(std::string_view text, std::string_view rest = "") {
  return fmt::format("actor {{ name: 'a' {} }} {}", text, rest);
}

std::string call(std::string_view function, std::string_view rest = "") {
  return fmt::format("step {{ call {{ function: '{}' {} }} }}", function, rest);
}

void expect_all(int status, const std::vector<Case>& cases) {
  const ScratchFolder scratch;
  for (const auto& [text, message] : cases) {
    const Outcome outcome = npurig({"run", scratch.write("s.txtpb", text)});
    EXPECT_EQ(outcome.status, status) << text;
    EXPECT_THAT(outcome.out, testing::HasSubstr(std::string(message))) << text;
  }
}

TEST(Call, MistakesAreRefusedBeforeTheRun) {
  expect_all(
      2,
      {{steps(call("halMbufAloc")), "did you mean \"halMbufAlloc\""},
       {steps(call("halQueueCreate", "arg { name: 'attributes.dept' number: 2 }")),
        "did you mean \"attributes.depth\""},
       {steps(call("halMbufFree", "arg { name: 'mbuf' number: 5 }")), "it takes: use null wild"},
       {steps(call("halMbufFree", "arg { name: 'mbuf' use: 'm' }")), "no call binds \"m\""},
       {steps(call("halQueueInit", "arg { name: 'device' number: 4294967296 }")),
        "has only 32 bits"},
       {steps(call("acltdtCreateDataset", "returns: 3")), "returns no code"},
       {steps("step { run_model { model: 'm' } }"), "no model is named \"m\""},
       {steps("step { set_dump: '{\"dump\": {\"dump_path\": \"../x\", \"dump_list\": [{}]}}' }"),
        "set_dump"},
       {"model { name: 'm' op { name: 'o' format: 'NC1HWC' } }", "did you mean \"NC1HWC0\""},
       {"actor { name: 'a' step { sleep_ms: 1 step { sleep_ms: 1 } }", "is a closing } missing"},
       {steps("step { synchronize {} }"), "no earlier run_model"},
       {"model { name: 'm' op { name: 'o' } }", "runs this model"},
       {steps("step { run_model { model: 'm' } }",
              "model { name: 'm' op { name: 'o' get_next { channel: 'c' batch {} batch {} } } }"),
        "more batches than"},
       {steps("step { tdt_send { channel: 'c' end_of_sequence: true } } step { tdt_send { channel: "
              "'c' capacity: 9 end_of_sequence: true } }"),
        "only the first"},
       {"expect { files { path: '**/x' count: 0 } }", "** means nothing here"},
       {steps("step { tdt_listen { channel: 'c' print_text: './trace.txt' } }"),
        "already the file"},
       {steps("step { tdt_listen { channel: 'c' } } step { tdt_expect { channel: 'c' } "
              "expect_error { contains: 'x' } }"),
        "takes no expect_error"}});
}

TEST(Call, WrongResultsFail) {
  const std::string wild = call("halMbufFree", "arg { name: 'mbuf' wild: true } returns: 3");
  expect_all(
      1, {{steps(call("halMbufAlloc")), "expected halMbufAlloc to return 0, but got 3"},
          {steps(call("drvGetDevNum", "arg { name: 'count' expect_number: 2 }")),
           "to be 2, but got 1"},
          {steps(call("aclrtGetSocName", "arg { name: 'result' expect_text: 'Ascend' }")),
           "but got \"Ascend910B1\""},
          {steps(call("acltdtGetDataItem")), "returned null"},
          {steps(wild + wild, "expect { finding { contains: 'wild handle' } }"),
           "expected 1 finding with the text \"wild handle\", but got 2"},
          {steps(call("aclrtSetDevice") + call("aclrtMemset", "arg { name: 'count' number: -1 }")),
           "up to 1 GiB"},
          {steps("step { tdt_send { channel: 'c' tensor { text: 'x' } } }",
                 "expect { queue { name: 'c' dequeued: 1 } }"),
           "expected dequeued to be 1, but got 0"},
          {steps("step { tdt_send { channel: 'c' end_of_sequence: true } }",
                 "expect { queue { name: 'c' enqueued: 1 } }"),
           "nobody received"},
          {steps("step { expect_profiling { switches_on: 2 } }"), "the switches are 0x0"},
          {steps("step { acl_profiling { start {} } }",
                 "expect { profile { path: 'profile' steps: 1 } }"),
           "expected 1 step, but got 0"},
          {steps("step { acl_profiling { start {} } }",
                 "expect { profile { path: 'profile' calls: 'aclrtFree' } }"),
           "no call of \"aclrtFree\""},
          {steps(call("aclprofInit", "arg { name: 'path' text: '../x' }")), "but got 100003"},
          {"expect { queue { name: 'c' dequeued: 0 } }", "no queue was named \"c\""},
          {steps("step { run_model { model: 'm' } }",
                 "model { name: 'm' op { name: 'o' get_next { channel: 'c' } } } expect { files { "
                 "path: '.' count: 0 } }"),
           "there is no channel \"c\""},
          {steps("step { wait_for: 'x' } step { mark: 'x' }" + wild), "deadlock"}});
}

// With nothing given, no function may crash the actor or the emulator.
TEST(Call, EveryFunctionCanBeCalled) {
  const ScratchFolder scratch;
  std::size_t count = 0;
  for (const abi::FunctionInfo& function : abi::functions()) {
    (void)scratch.write(fmt::format("{}.txtpb", function.name),
                        steps(call("aclrtSetDevice") + call(function.name)));
    ++count;
  }
  const Outcome outcome = npurig({"run", "--json", scratch.path("")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), count);
  EXPECT_THAT(outcome.out, testing::Not(testing::HasSubstr("killed by")));
}

}  // namespace
}  // namespace npurig::test
