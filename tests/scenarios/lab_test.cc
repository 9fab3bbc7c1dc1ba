// `--target hardware`, `npurig record` and `npurig diff`. A copy of the stand-in libraries plays
// the install, and an outer `npurig exec` the device behind it.
#include <filesystem>

#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string suite(std::string_view name) { return source(fmt::format("scenarios/suite/{}", name)); }

class Lab : public testing::Test {
 protected:
  Lab() {
    fs::copy(built("cann"), scratch.path("cann"),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }

  // The findings of the outer device are those that hardware would not report.
  Outcome in_the_lab(std::vector<std::string> arguments, std::string_view device = "count: 2") {
    const std::string outer = fmt::format(
        "device {{ {} }} expect {{ finding {{ contains: ':' any_count: true }} }}", device);
    arguments.insert(arguments.begin() + 1,
                     {"--target", "hardware", "--cann", scratch.path("cann")});
    arguments.insert(arguments.begin(), {"exec", "--scenario", scratch.write("outer.txtpb", outer),
                                         "--", built("bin/npurig")});
    return npurig(arguments);
  }

  ScratchFolder scratch;
};

TEST_F(Lab, EachComponentHasAScenarioThatRunsAndTheReportCannotPassForAnNpus) {
  const Outcome outcome =
      in_the_lab({"run", suite("tdt/every_data_type.txtpb"), suite("tdt/tensor_dump_steps.txtpb"),
                  suite("dump/on_the_host.txtpb"), suite("profiling/subscription.txtpb"),
                  suite("debugger/gradient_grows.txtpb"), suite("feed/starvation.txtpb"), "--junit",
                  scratch.path("junit.xml")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("5 passed, 0 failed, 1 skipped"),
                                 HasSubstr("only the emulator can play a scripted model"),
                                 HasSubstr("Target: NO NPU"), HasSubstr(scratch.path("cann"))));
  EXPECT_THAT(scratch.read("junit.xml"), AllOf(HasSubstr("<skipped"), HasSubstr("NO NPU")));
}

TEST_F(Lab, SkipsAreListedBeforehandAndAloneDoNotPass) {
  EXPECT_THAT(npurig({"check", suite("dump/reply_late.txtpb"), "--target", "hardware"}).out,
              HasSubstr("skipped on hardware: a host process cannot make a UDF dump"));
  EXPECT_EQ(in_the_lab({"run", suite("dump/reply_late.txtpb")}).status, 1);
}

TEST_F(Lab, WhatIsMissingIsNamedAndNothingFallsBackToTheEmulator) {
  const auto complaint = [&](const std::string& install) {
    const Outcome outcome =
        npurig({"run", suite("tdt/print.txtpb"), "--target", "hardware", "--cann", install});
    EXPECT_EQ(outcome.status, 125);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_THAT(complaint(scratch.path("nothing")), HasSubstr("no lib64/libascendcl.so"));
  EXPECT_THAT(complaint(scratch.path("cann")), HasSubstr("no device behind them"));
  fs::remove(scratch.path("cann/lib64/libacl_tdt_channel.so"));
  const Outcome lacking = in_the_lab({"run", suite("tdt/print.txtpb")});
  EXPECT_EQ(lacking.status, 125);
  EXPECT_THAT(lacking.out, HasSubstr("acltdtCreateChannelWithCapacity"));
  fs::remove(scratch.path("cann/lib64/libascend_hal.so"));
  EXPECT_THAT(complaint(scratch.path("cann")), HasSubstr("found no driver"));
}

TEST_F(Lab, AFaultReachesAProgramAndIsMarkedAsInjected) {
  const Outcome outcome =
      in_the_lab({"exec", "--fault", "call: 'acltdtQueryChannelSize' nth: 2 fail: 507899", "--",
                  built("tests/programs/field_client"), "2", "careful"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("acltdtQueryChannelSize returned 507899"),
                                 HasSubstr("injected"), HasSubstr("Target: NO NPU")));
}

TEST_F(Lab, AFunctionOutsideTheTableReachesTheRealLibrary) {
  fs::copy_file(built("tests/programs/libouter.so"), scratch.path("cann/lib64/libacl_tdt_queue.so"),
                fs::copy_options::overwrite_existing);
  const Outcome outcome =
      in_the_lab({"exec", "--", built("tests/programs/call_by_path"), "libacl_tdt_queue.so",
                  "outside_the_table", "acltdtCreateQueue"});
  EXPECT_EQ(outcome.out, "42\nmissing\n") << outcome.err;
}

TEST_F(Lab, ConformanceAndDiffNameExactlyTheRuleThatDiffers) {
  const Outcome alike = in_the_lab({"run", suite("conformance"), "--out", scratch.path("alike")});
  EXPECT_EQ(alike.status, 0) << alike.out;
  EXPECT_THAT(alike.out, HasSubstr(" 0 failed\n"));
  const Outcome unlike = in_the_lab({"run", suite("conformance"), "--out", scratch.path("unlike")},
                                    "queues_use_last_slot: true");
  EXPECT_THAT(
      unlike.out,
      HasSubstr(
          "assumes in:\n  a channel of capacity N holds N-1 datasets\n  a client queue of depth N "
          "holds N-1 entries\n"
          "This block makes the emulator match it:\n  device { queues_use_last_slot: true }\n"));
  ASSERT_EQ(
      npurig({"run", suite("conformance/channel_capacity.txtpb"), "--out", scratch.path("here")})
          .status,
      0);
  const auto diff = [&](const char* other) {
    return npurig(
        {"diff", scratch.path("here/channel_capacity"), scratch.path(other) + "/channel_capacity"});
  };
  EXPECT_EQ(diff("alike").status, 0) << diff("alike").out;
  EXPECT_EQ(diff("unlike").status, 1);
  EXPECT_THAT(diff("unlike").out,
              HasSubstr("differs in code:\n  < acltdtSendTensor() = 207014 "
                        "(ACL_ERROR_RT_QUEUE_FULL)\n  > acltdtSendTensor() = 0"));
}

TEST_F(Lab, DiffSeesOtherDataAndRefusesWhatIsNoTrace) {
  for (const char* value : {"1", "2", "1 shape: 1"}) {
    const std::string text = fmt::format(
        "actor {{ name: 'host' step {{ tdt_listen {{ channel: 'c' }} }} step {{ tdt_expect {{ "
        "channel: 'c' }} }} }}"
        "actor {{ name: 'npu' side: DEVICE step {{ tdt_emit {{ channel: 'c' name: 'x' tensor {{ "
        "dtype: INT8 values: {} }} }} }} }}",
        value);
    ASSERT_EQ(npurig({"run", scratch.write("s.txtpb", text), "--out", scratch.path()}).status, 0);
  }
  for (const char* other : {"s.2", "s.3"})
    EXPECT_THAT(npurig({"diff", scratch.path("s"), scratch.path(other)}).out,
                HasSubstr("differs in data"));
  const Outcome wrong = npurig({"diff", scratch.path("s"), scratch.path("s/trace.txt")});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("trace.txt: it is no trace.json"));
}

TEST_F(Lab, AFailureIsRecordedOnEitherTargetAndStillFailsSoWhenShrunk) {
  for (const std::string name : {"emulated", "lab"}) {
    const std::string path = scratch.path(name + ".txtpb");
    const std::vector<std::string> command{"record",
                                           "--to",
                                           path,
                                           "--fault",
                                           "call: 'acltdtQueryChannelSize' nth: 3 fail: 507899",
                                           "--",
                                           built("tests/programs/field_client"),
                                           "2",
                                           "careful"};
    const Outcome recorded = name == "lab" ? in_the_lab(command) : npurig(command);
    EXPECT_EQ(recorded.status, 1);
    ASSERT_THAT(recorded.err, HasSubstr("ends the same way"));
    const auto fails_so =
        HasSubstr("exited with status 1, after acltdtQueryChannelSize returned 507899");
    EXPECT_THAT(npurig({"run", path}).out, fails_so);
    EXPECT_THAT(npurig({"shrink", path, "--out", scratch.path()}).out,
                AllOf(fails_so, HasSubstr("steps to 4:")));
    EXPECT_THAT(npurig(command).err, HasSubstr("exists"));
  }
}

TEST_F(Lab, ARecordingHasPayloadsOnlyIfAsked) {
  const std::string beside =
      scratch.write("s.txtpb",
                    "actor { name: 'npu' side: DEVICE step { tdt_emit { channel: 'data' name: 'x' "
                    "slice_bytes: 4 tensor { dtype: INT8 values: [83, 69, 67, 82, 69, 84] } } } }");
  const std::string client = built("tests/programs/field_client");
  EXPECT_THAT(
      Command({"/usr/bin/env", "NPURIG_RECORD_PAYLOADS=1", built("bin/npurig"), "record", "--to",
               scratch.path("plain.txtpb"), "--scenario", beside, "--", client, "4", "careful"})
          .finish()
          .err,
      HasSubstr("ends the same way"));
  EXPECT_THAT(npurig({"record", "--to", scratch.path("full.txtpb"), "--payloads", "--scenario",
                      beside, "--", client, "4", "careful"})
                  .err,
              HasSubstr("ends the same way"));
  EXPECT_THAT(scratch.read("plain.txtpb"), AllOf(HasSubstr("slice_id: 1"), Not(HasSubstr("SECR"))));
  EXPECT_THAT(scratch.read("full.txtpb"), HasSubstr("SECR"));
}

TEST_F(Lab, AnOverrunIsReplayedWithoutTheProgramsFoldersAndSurvivesShrinking) {
  fs::create_directory(scratch.path("private"));
  const std::string config = scratch.write(
      "acl.json", fmt::format(R"({{"dump": {{"dump_path": "{}", "dump_list": [{{}}]}}}})",
                              scratch.path("private")));
  const std::string path = scratch.path("over.txtpb");
  EXPECT_THAT(npurig({"record", "--to", path, "--", built("tests/programs/copier"), config}).err,
              HasSubstr("ends the same way"));
  EXPECT_THAT(scratch.read("over.txtpb"),
              AllOf(HasSubstr("pointer1+60"), Not(HasSubstr("private"))));
  EXPECT_THAT(npurig({"shrink", path, "--out", scratch.path()}).out,
              AllOf(HasSubstr("overrun: "), HasSubstr("exited with status 3")));
}

TEST_F(Lab, AMisuseIsFoundAgainInItsRecording) {
  const std::string path = scratch.path("twice.txtpb");
  EXPECT_THAT(
      npurig({"record", "--to", path, "--", built("tests/programs/client"), "destroy twice"}).err,
      HasSubstr("ends the same way"));
  EXPECT_THAT(npurig({"shrink", path, "--out", scratch.path()}).out,
              AllOf(HasSubstr("double free"), HasSubstr("steps to 3:")));
}

TEST_F(Lab, AProgramThatWasNotSeenOrCannotBeDeceivedDoesNotPass) {
  const Outcome unseen = in_the_lab({"exec", "--", "true"});
  EXPECT_EQ(unseen.status, 1);
  EXPECT_THAT(unseen.err, HasSubstr("no call of the program was seen"));
  EXPECT_THAT(in_the_lab({"exec", "--fault", "absent: 'aclInit'", "--", "true"}).err,
              HasSubstr("can be hidden"));
  EXPECT_THAT(in_the_lab({"run", suite("conformance/queue_depth.txtpb"), "--devices", "1"}).out,
              HasSubstr("it calls the driver"));
}

TEST_F(Lab, AProbeThatCannotOpenItsDeviceShowsNoDeparture) {
  const Outcome outcome = npurig({"run", suite("conformance/queue_depth.txtpb"), "--fault",
                                  "call: 'aclrtSetDevice' fail: 507033"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 failed"), Not(HasSubstr("departs"))));
}

TEST_F(Lab, ThreadsArePairedByDiffAndConvertedNumbersAreNotRecorded) {
  const std::string program = built("tests/programs/converter");
  for (int run = 0; run < 2; ++run)
    ASSERT_EQ(npurig({"exec", "--out", scratch.path(), "--", program}).status, 0);
  EXPECT_THAT(npurig({"diff", scratch.path("converter"), scratch.path("converter.2")}).out,
              HasSubstr("No difference in 2 calls of 2 host threads"));
  ASSERT_EQ(npurig({"record", "--to", scratch.path("r.txtpb"), "--", program}).status, 0);
  EXPECT_THAT(scratch.read("r.txtpb"), AllOf(HasSubstr("aclrtSetDevice"), Not(HasSubstr("Float"))));
}

TEST_F(Lab, WhatOnlyTheEmulatorCanDoIsSkippedWithItsReason) {
  const std::string host = "actor { name: 'h' step { tdt_listen { channel: 'c' } } } ";
  const auto npu = [](std::string_view channel) {
    return fmt::format(
        "actor {{ name: 'n' side: DEVICE step {{ tdt_emit {{ channel: '{}' name: 'x' }} }} }} ",
        channel);
  };
  for (const auto& [text, reason] : std::initializer_list<std::pair<std::string, const char*>>{
           {"device { memory_mib: 4 }", "hardware cannot be given"},
           {"expect { finding { contains: 'x' } }", "finding check looks inside"},
           {host + npu("other"), "only the process that owns a channel"},
           {host + npu("c") + "fault { at: 'queue.entry' drop: true }", "lies inside the emulator"},
           {host + "fault { call: 'aclInit' lose: DEVICE }", "cannot be made to fail"},
           {host + npu("c") +
                "actor { name: 'k' step { signal { actor: 'n' signal: 'SIGKILL' } } }",
            "cannot be killed alone"}}) {
    const std::string path =
        scratch.write("s.txtpb", text + " expect { files { path: 'none' count: 0 } }");
    const Outcome outcome = npurig({"check", path, "--target", "hardware"});
    EXPECT_THAT(outcome.out, HasSubstr(reason)) << outcome.err;
  }
}

TEST_F(Lab, StructsAndQueueIdsOfADeviceProgramAreRecorded) {
  const std::string path = scratch.path("r.txtpb");
  const Outcome outcome =
      npurig({"record", "--side", "device", "--to", path, "--", built("tests/programs/queuer")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(scratch.read("r.txtpb"),
              AllOf(HasSubstr(R"(name: "attributes.depth" number: 3)"), HasSubstr("\"work\""),
                    HasSubstr("returns: [DRV_ERROR_QUEUE_FULL]")));
  EXPECT_EQ(npurig({"run", path}).status, 0);
}

}  // namespace
}  // namespace npurig::test
