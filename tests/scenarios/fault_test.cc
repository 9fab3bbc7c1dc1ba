// The scopes and triggers of fault rules, the field cases of clients, the bundle and the fixture.
#include <filesystem>

#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Faults : public testing::Test {
 protected:
  Outcome run(std::string_view text, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"run", scratch.write("s.txtpb", text)});
    return npurig(options);
  }

  // Four outputs go out, a second apart, and the third after a mark. `arrivals` is their order.
  void expect_arrivals(std::string_view rule, std::string_view arrivals) {
    std::string host;
    for (const char name : arrivals)
      host += fmt::format("step {{ tdt_expect {{ channel: 'c' name: '{}' }} }}\n", name);
    std::string npu;
    for (const char name : {'1', '2', '3', '4'}) {
      npu += fmt::format(
          "step {{ tdt_emit {{ channel: 'c' name: '{0}' tensor {{ dtype: INT8 values: 1 }} }} }} "
          "step {{ mark: 'sent {0}' }} step {{ sleep_ms: 1000 }}\n",
          name);
    }
    const Outcome outcome = run(fmt::format(
        "device {{ count: 2 }} actor {{ name: 'host' step {{ tdt_listen {{ channel: 'c' }} }} {} }}"
        "actor {{ name: 'npu' side: DEVICE {} }} fault {{ at: 'queue.entry' {} }}",
        host, npu, rule));
    EXPECT_EQ(outcome.status, arrivals == "1234" ? 1 : 0) << rule << outcome.out;
    EXPECT_EQ(outcome.out.find("never fired") != std::string::npos, arrivals == "1234")
        << rule << outcome.out;
  }

  ScratchFolder scratch;
};

TEST_F(Faults, EachTriggerPicksItsOccasions) {
  expect_arrivals("drop: true nth: 2", "134");
  expect_arrivals("drop: true from: 3", "12");
  expect_arrivals("drop: true from: 2 times: 2", "14");
  expect_arrivals("drop: true after_ms: 1500 nth: 1", "124");
  expect_arrivals("drop: true after: 'sent 1' until: 'sent 3'", "14");
  expect_arrivals("reorder: true nth: 2", "1324");
}

TEST_F(Faults, EachScopeLeavesTheRestAlone) {
  expect_arrivals("drop: true nth: 1 actor: 'npu' device: 0 channel: 'c'", "234");
  for (const char* scope : {"actor: 'host'", "device: 1", "channel: 'd'", "about: 'x'"})
    expect_arrivals(fmt::format("drop: true {}", scope), "1234");
}

TEST_F(Faults, AChanceFollowsTheSeed) {
  const auto failures = [&](const char* seed) {
    const std::string name = fmt::format("out{}", scratch.files().size());
    run("actor { name: 'a' step { call { function: 'aclrtGetDeviceCount' } repeat: 400 may_fail: "
        "true } }"
        "fault { call: 'aclrtGetDeviceCount' chance: 0.25 fail: 7 }",
        {"--seed", seed, "--out", scratch.path(name)});
    const std::string trace = scratch.read(name + "/s/trace.json");
    std::vector<std::size_t> places;
    for (std::size_t at = 0; (at = trace.find("FAULT", at + 1)) != std::string::npos;)
      places.push_back(at);
    return places;
  };
  const std::vector first = failures("1");
  EXPECT_NEAR(static_cast<double>(first.size()), 100, 30);
  EXPECT_EQ(failures("1"), first);
  EXPECT_NE(failures("2"), first);
}

TEST_F(Faults, AMistakeInARuleIsNamed) {
  const auto complaint = [&](const char* rule) {
    return npurig({"exec", "--fault", rule, "--", "true"}).err;
  };
  EXPECT_THAT(complaint("at: 'queue.entyr' drop: true"), HasSubstr("queue.entry"));
  EXPECT_THAT(complaint("at: 'event' reorder: true"),
              HasSubstr("reorder does not apply to event, which takes mark, drop"));
  EXPECT_THAT(complaint("at: 'queue.entry' corrupt { field: 'rnak' }"), HasSubstr("\"rank\""));
  EXPECT_THAT(complaint("call: 'aclInit' hold_until: 'nobody'"), HasSubstr("nobody"));
  EXPECT_THAT(complaint("call: 'aclInit' fail: 1 chance: 2"), HasSubstr("at most 1"));
}

TEST_F(Faults, AProgramCannotFindWhatIsAbsent) {
  const std::string client = built("tests/programs/client");
  EXPECT_THAT(npurig({"exec", "--fault", "absent: 'libacl_tdt_channel.so'", "--", client, "x"}).err,
              HasSubstr("libacl_tdt_channel.so: cannot open"));
  EXPECT_THAT(npurig({"exec", "--fault", "absent: 'acltdtCreateDataset'", "--", client, "x"}).err,
              HasSubstr("undefined symbol: acltdtCreateDataset"));
}

TEST_F(Faults, TheBundleOfAFailedRunRepeatsItAndMarksItsTimeline) {
  const Outcome failed =
      npurig({"run", source("scenarios/suite/tdt/lost_slice.txtpb"), "--seed", "9", "--fault",
              "at: 'queue.entry' nth: 9 drop: true", "--out", scratch.path()});
  ASSERT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, testing::StartsWith(scratch.read("lost_slice/report.txt")));
  EXPECT_THAT(
      scratch.read("lost_slice/trace.json"),
      AllOf(HasSubstr(R"("name": "npu")"), HasSubstr(R"("entries": 1)"), HasSubstr(R"("bytes": )"),
            HasSubstr("FAULT: "), HasSubstr("FAILURE"), HasSubstr("step 1 (tdt_listen)"),
            HasSubstr(R"("from": "nth: 9 at: \"queue.entry\" drop: true")")));
  ASSERT_EQ(
      npurig({"run", scratch.path("lost_slice/scenario.txtpb"), "--out", scratch.path()}).status,
      1);
  EXPECT_EQ(scratch.read("scenario/trace.txt"), scratch.read("lost_slice/trace.txt"));
}

TEST(FieldClients, TheNaiveOneFailsAndTheCarefulOnePasses) {
  int cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source("scenarios/clients"))) {
    const auto run = [&](const char* kind) {
      return npurig({"exec", "--strict", "--scenario", entry.path(), "--",
                     built("tests/programs/field_client"),
                     entry.path().filename().native().substr(1, 2), kind});
    };
    const Outcome careful = run("careful");
    EXPECT_EQ(careful.status, 0) << careful.err;
    const Outcome naive = run("naive");
    EXPECT_EQ(naive.status, 1) << entry.path() << naive.err;
    EXPECT_THAT(naive.err, AllOf(HasSubstr("npurig: FAIL"), Not(HasSubstr("never fired"))));
    ++cases;
  }
  EXPECT_EQ(cases, 8);
}

TEST(Fixture, EachTestHasAFreshDeviceAndItsFindingsFailIt) {
  const Outcome outcome = Command({built("tests/scenarios/feed_test"),
                                   "--gtest_also_run_disabled_tests", "--gtest_repeat=2"})
                              .finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out.substr(outcome.out.find("iteration 2")),
              AllOf(HasSubstr("[  PASSED  ] 5 tests"), HasSubstr("4 FAILED TESTS"),
                    HasSubstr("leak: "), HasSubstr("double free: "), HasSubstr("never fired"),
                    HasSubstr("no function \"aclrtFre\"")));
}

}  // namespace
}  // namespace npurig::test
