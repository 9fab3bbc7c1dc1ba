// The device under `npurig exec`: load, kills, hangs, and models on a program's stream.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string program(std::string_view name) { return built(fmt::format("tests/programs/{}", name)); }

pid_t first_child_of(pid_t parent) {
  pid_t child = 0;
  std::ifstream(fmt::format("/proc/{0}/task/{0}/children", parent)) >> child;
  return child;
}

constexpr std::string_view kModelOnStream = R"(
model {
  name: "net"
  op { name: "next" get_next { channel: "data" batch { tensor { dtype: INT32 shape: 1 int_values: 0 } }
                                               batch { tensor { dtype: INT32 shape: 1 int_values: 1 } } } }
}
program_stream { stream: 1 launch { model: "net" steps: 10 repeat: 3 } }
)";

TEST(Device, SurvivesKillsOfBusyClients) {
  const Outcome outcome =
      npurig({"exec", "--side", "device", "--strict", "--", program("stress"), "kills", "300"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("300 kills"));
}

TEST(Device, AWriteAfterFreeIsCaught) {
  const Outcome outcome =
      npurig({"exec", "--side", "device", "--", program("stress"), "late-write"});
  EXPECT_NE(outcome.status, 0);
#ifdef NPURIG_ASAN
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("use-after-poison"), HasSubstr("stress.c:")));
#else
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("write after free"), HasSubstr("halMbufFree (call")));
#endif
}

TEST(Device, ServesACrowd) {
  const ScratchFolder scratch;
  const Outcome outcome =
      npurig({"exec", "--scenario", scratch.write("s.txtpb", "device { count: 8 }"), "--",
              program("stress"), "crowd"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "64 processes held 4096 queues\n");
}

TEST(Device, AProgramsStreamGetsTheCodesOfGetNext) {
  const ScratchFolder scratch;
  const std::string scenario = scratch.write("s.txtpb", kModelOnStream);
  const Outcome outcome =
      npurig({"exec", "--strict", "--scenario", scenario, "--", program("feeder"), "10"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "0\n507005\n507017\n");

  const Outcome idle = npurig({"exec", "--scenario", scenario, "--", "true"});
  EXPECT_EQ(idle.status, 1);
  EXPECT_THAT(idle.err, HasSubstr("s.txtpb:7:28: the program never made stream 1"));
}

TEST(Device, ACallbackGetsTheDumpsBeforeFinalizeReturns) {
  const ScratchFolder scratch;
  const std::string scenario = scratch.write("s.txtpb", R"(
      model { name: "net" op { name: "add" output { dtype: INT8 int_values: 1 } } }
      program_stream { stream: 1 launch { model: "net" steps: 100 } })");
  const std::string config = scratch.write(
      "acl.json",
      fmt::format(R"({{"dump": {{"dump_path": "{}", "dump_list": [{{}}]}}}})", scratch.path("")));
  const Outcome outcome =
      npurig({"exec", "--strict", "--scenario", scenario, "--", program("dumper"), config});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 101);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("/0/net/0/99/add.add."),
                                 testing::EndsWith(" last=1 fits=1\nfinalized\n")));

  const Outcome hasty =
      npurig({"exec", "--scenario", scenario, "--", program("dumper"), config, "return"});
  EXPECT_EQ(std::ranges::count(hasty.out, '\n'), 100);
}

TEST(Device, ASubscriberReadsTheOpsOfItsModelUntilThePipeCloses) {
  const ScratchFolder scratch;
  const std::string scenario = scratch.write("s.txtpb", R"(
      model { name: "net" id: 7 op { name: "a" type: "Add" duration_us: 2000 } op { name: "b" } }
      program_stream { stream: 1 launch { model: "net" steps: 2 } })");
  const Outcome outcome =
      npurig({"exec", "--strict", "--scenario", scenario, "--", program("profiled"), "subscribe"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::MatchesRegex("(7 Add a long\n7 b b [a-z]+\n){2}closed\n"));
}

TEST(Device, FourThreadsThatReportFlatOutLoseNothing) {
  const ScratchFolder scratch;
  const Outcome outcome =
      npurig({"exec", "--strict", "--", program("profiled"), scratch.path("profile")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(scratch.path("profile"))) {
    const std::string name = file.path().filename();
    if (name.starts_with("aging.api_event") && !name.ends_with(".done")) bytes += file.file_size();
  }
  EXPECT_EQ(bytes, 4 * 50'000 * 40);
}

// The scenario engine compares each file with the tensors that went in.
TEST(Device, AnyTensorComesBackFromADumpBitForBit) {
  constexpr std::array kTypes{"FLOAT32", "FLOAT16", "BF16", "DOUBLE",    "INT8",
                              "UINT16",  "INT64",   "BOOL", "COMPLEX64", "FLOAT8_E5M2"};
  const ScratchFolder scratch;
  std::mt19937 random(1);  // NOLINT(cert-msc*): the cases must be the same in each run.
  std::string udf_steps;
  std::string ops;
  std::string checks;
  for (int op = 0; op < 100; ++op) {
    std::string tensors;
    for (const std::string_view side : {"input", "output", "output"}) {
      std::string shape;
      for (auto rank = random() % 5; rank > 0; --rank)
        shape += fmt::format("shape: {} ", 1 + (random() % 9));
      tensors += fmt::format("{} {{ dtype: {} {} random_seed: {} }} ", side,
                             kTypes.at(random() % kTypes.size()), shape, random());
    }
    udf_steps += fmt::format("step {{ udf_dump {{ op: 'o{}' {} }} }}\n", op, tensors);
    ops += fmt::format("op {{ name: 'o{}' {} }}\n", op, tensors);
    checks += fmt::format(
        "expect {{ dump_file {{ path: 'dump/0/o{0}' {1} }} }}\n"
        "expect {{ dump_file {{ path: 'ops/*/0/m/0/0/o{0}.*' {1} }} }}\n",
        op, tensors);
  }
  const Outcome outcome =
      npurig({"run", scratch.write("s.txtpb", fmt::format(R"(
      actor {{ name: "udf" side: DEVICE {} }}
      model {{ name: "m" {} }}
      actor {{ name: "host"
               step {{ set_dump: '{{"dump": {{"dump_path": "ops", "dump_mode": "all", "dump_list": [{{}}]}}}}' }}
               step {{ run_model {{ model: "m" }} }} }}
      {})",
                                                          udf_steps, ops, checks))});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST(Device, ADeadlockOfAProgramEndsTheRunAndExplainsItself) {
  const Outcome outcome =
      npurig({"exec", "--", "sh", "-c", "\"$0\" wait; true", program("client")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("deadlock"), HasSubstr("waits in acltdtReceiveTensor"),
                                 HasSubstr("queue \"feed\" (id 0 on device 0) holds 0 of 3")));
}

TEST(Device, StatusShowsALiveMachine) {
  const Outcome outcome =
      npurig({"exec", "--", "sh", "-c", "\"$0\" wait | { read line; \"$1\" status; kill $$; }",
              program("client"), built("bin/npurig")});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("client (pid "), HasSubstr("queue \"feed\"")));
}

TEST(Device, WhenNpurigdIsKilledWaitersGetAnErrorAndTheRigHasFailed) {
  Command command({built("bin/npurig"), "exec", "--", program("client"), "wait"});
  ASSERT_EQ(command.read_line(), "waiting");
  const pid_t daemon = first_child_of(first_child_of(command.pid()));
  ASSERT_GT(daemon, 0);
  kill(daemon, SIGKILL);
  const Outcome outcome = command.finish();
  EXPECT_EQ(outcome.status, 125);
  EXPECT_EQ(outcome.out, "woken with 507899\n");
  EXPECT_THAT(outcome.err, HasSubstr("npurigd was killed by SIGKILL"));
}

TEST(Device, JsonKeepsStandardOutputToItself) {
  const Outcome outcome = npurig({"exec", "--json", "--", "echo", "hello"});
  EXPECT_THAT(outcome.out, testing::StartsWith("{"));
  EXPECT_EQ(outcome.err, "hello\n");
}

}  // namespace
}  // namespace npurig::test
