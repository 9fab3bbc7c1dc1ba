// The profiler's modes, commands, stamps and records, through the exported C names.
#include <filesystem>

#include "system/format/prof_reader.h"
#include "tests/emulator/lib/fixture.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::StartsWith;

std::vector<std::string> heard;

template <int kModule>
std::int32_t listen(std::uint32_t /*kind*/, void* data, std::uint32_t /*length*/) {
  const auto& command = *static_cast<const MsprofCommandHandle*>(data);
  heard.push_back(fmt::format("{}: type {}, {} devices, {:#x}", kModule, command.type,
                              command.devNums, command.profSwitch));
  return 0;
}

class Profiling : public RigTest {
 protected:
  void SetUp() override {
    RigTest::SetUp();
    heard.clear();
    std::filesystem::current_path(scratch_.path(""));
    ASSERT_EQ(aclrtSetDevice(0), 0);
  }

  void TearDown() override {
    for (const aclprofConfig* config : configs_) aclprofDestroyConfig(config);
    aclrtResetDevice(0);
    std::filesystem::current_path(origin_);
    RigTest::TearDown();
  }

  aclError init() { return aclprofInit(folder.c_str(), folder.size()); }

  const aclprofConfig* config(std::uint64_t switches) {
    std::array<std::uint32_t, 2> devices{0, 1};
    return configs_.emplace_back(
        aclprofCreateConfig(devices.data(), 2, ACL_AICORE_NONE, nullptr, switches));
  }

  // The message and the length of each.
  [[nodiscard]] std::vector<std::string> written_stamps() const {
    std::vector<std::string> ranges;
    must(prof::Reader::open(folder))
        .for_each<prof::Stamp>(
            prof::kHostDevice, prof::Content::kStamps, [&](const prof::Stamp& record, const auto&) {
              ranges.push_back(
                  fmt::format("{} {}", record.message.data(), record.end - record.begin));
            });
    return ranges;
  }

  std::string folder = "profile";  // The test is an actor, which may name no absolute path.

 private:
  ScratchFolder scratch_;
  std::filesystem::path origin_ = std::filesystem::current_path();
  std::vector<const aclprofConfig*> configs_;
};

TEST_F(Profiling, ModulesHearInTheVendorsOrderAndLateOnesOfTheLastCommand) {
  MsprofRegisterCallback(45, listen<45>);
  MsprofRegisterCallback(48, listen<48>);
  ASSERT_EQ(init(), 0);
  ASSERT_EQ(aclprofStart(config(3)), 0);
  MsprofRegisterCallback(1, listen<1>);
  EXPECT_EQ(aclprofStop(nullptr), 0);
  const std::string on = "1 devices, 0xc000000084000843";
  EXPECT_THAT(heard, ElementsAre("48: type 0, 0 devices, 0x0", "45: type 0, 0 devices, 0x0",
                                 "48: type 1, " + on, "45: type 1, " + on, "1: type 0, " + on,
                                 "1: type 1, " + on, "45: type 2, " + on, "48: type 2, " + on,
                                 "1: type 2, " + on));
}

TEST_F(Profiling, AWrongOrderGivesTheVendorsCodeAndAWarning) {
  EXPECT_EQ(aclprofStop(nullptr), 0);
  EXPECT_EQ(aclprofInit("a;b", 3), ACL_ERROR_INVALID_FILE);
  EXPECT_EQ(aclprofInit("abc", 2), ACL_ERROR_INVALID_PARAM);
  ASSERT_EQ(init(), 0);
  EXPECT_EQ(init(), ACL_ERROR_REPEAT_INITIALIZE);
  EXPECT_EQ(aclprofStart(config(0x400)), ACL_ERROR_PROF_MODULES_UNSUPPORTED);
  ASSERT_EQ(aclprofStart(config(1)), 0);
  EXPECT_EQ(aclprofStart(config(1)), 0);
  EXPECT_EQ(aclprofStart(config(2)), ACL_ERROR_INVALID_PROFILING_CONFIG);
  EXPECT_EQ(aclprofStop(config(2)), ACL_ERROR_INVALID_PROFILING_CONFIG);
  EXPECT_EQ(aclprofModelUnSubscribe(1), ACL_ERROR_INVALID_MODEL_ID);
  MsprofSetDeviceIdByGeModelIdx(1, 0);
  EXPECT_EQ(aclprofModelUnSubscribe(1), ACL_ERROR_PROF_API_CONFLICT);
  EXPECT_EQ(aclprofFinalize(), 0);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("call order: aclprofStop"),
                                           StartsWith("call order: aclprofStart"),
                                           StartsWith("call order: aclprofFinalize")));
}

TEST_F(Profiling, StampsNestAndAreWrittenWhenTheyEnd) {
  EXPECT_EQ(aclprofCreateStamp(), nullptr);
  ASSERT_EQ(init(), 0);
  ASSERT_EQ(aclprofStart(config(ACL_PROF_MSPROFTX)), 0);
  void* stamp = aclprofCreateStamp();
  for (const char* message : {"outer", "inner"}) {
    aclprofSetStampTraceMessage(stamp, message, 5);
    EXPECT_EQ(aclprofPush(stamp), 0);
    scheduler().sleep(1ms);
  }
  EXPECT_THAT((std::array{aclprofPop(), aclprofPop(), aclprofPop()}), ElementsAre(0, 0, -1));
  EXPECT_EQ(aclprofRangeStop(0), -1);
  aclprofDestroyStamp(stamp);
  ASSERT_EQ(aclprofStop(nullptr), 0);
  EXPECT_THAT(written_stamps(), ElementsAre("inner 1000000", "outer 2000000"));
}

TEST_F(Profiling, MarksAndRangesAreWrittenAndAStepHasEachTagOnce) {
  ASSERT_EQ(init(), 0);
  ASSERT_EQ(aclprofStart(config(ACL_PROF_MSPROFTX)), 0);
  aclrtStream stream = nullptr;
  ASSERT_EQ(aclrtCreateStream(&stream), 0);
  void* stamp = aclprofCreateStamp();
  std::uint32_t range = 0;
  aclprofSetStampTraceMessage(stamp, "range", 5);
  EXPECT_EQ(aclprofRangeStart(stamp, &range), 0);
  scheduler().sleep(1ms);
  aclprofSetStampTraceMessage(stamp, "mark", 4);
  EXPECT_EQ(aclprofMark(stamp), 0);
  EXPECT_EQ(aclprofMarkEx("queued", 5, stream), -1);
  EXPECT_EQ(aclprofMarkEx("queued", 6, stream), 0);
  EXPECT_EQ(aclprofRangeStop(range), 0);
  aclprofDestroyStamp(stamp);
  aclprofStepInfo* step = aclprofCreateStepInfo();
  EXPECT_EQ(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), 0);
  EXPECT_EQ(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), ACL_ERROR_INVALID_PARAM);
  aclprofDestroyStepInfo(step);
  ASSERT_EQ(aclrtSynchronizeStream(stream), 0);
  aclrtDestroyStream(stream);
  ASSERT_EQ(aclprofStop(nullptr), 0);
  EXPECT_THAT(written_stamps(), ElementsAre("mark 0", "queued 0", "range 1000000"));
}

TEST_F(Profiling, NoRecordIsDroppedInSilence) {
  const MsprofApi call{.level = MSPROF_REPORT_NODE_LEVEL, .beginTime = 1, .endTime = 2};
  MsprofAdditionalInfo unknown{.level = MSPROF_REPORT_AICPU_LEVEL};
  EXPECT_EQ(MsprofGetHashId("conv1", 5), 312776611806720505);
  EXPECT_EQ(MsprofReportApi(1, &call), 6);
  ASSERT_EQ(init(), 0);
  ASSERT_EQ(aclprofStart(nullptr), 0);
  EXPECT_EQ(MsprofReportApi(1, &call), 0);
  EXPECT_EQ(MsprofReportAdditionalInfo(1, &unknown, sizeof unknown), 0);
  const std::filesystem::path data = std::filesystem::directory_iterator(folder)->path() / "host";
  std::filesystem::remove_all(data);
  std::filesystem::create_symlink("/nonexistent", data);
  EXPECT_EQ(aclprofStop(nullptr), ACL_ERROR_PROFILING_FAILURE);
  EXPECT_THAT(take_findings(),
              ElementsAre(StartsWith("not modelled"), StartsWith("profile incomplete")));
}

}  // namespace
}  // namespace npurig::test
