// The rules of acl.json, and the order of the dump calls.
#include "tests/emulator/lib/fixture.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

using AclDump = RigTest;

TEST_F(AclDump, CallsNeedTheirOrder) {
  EXPECT_EQ(aclmdlInitDump(), ACL_ERROR_UNINITIALIZE);
  ASSERT_EQ(aclInit(nullptr), 0);
  EXPECT_EQ(aclmdlFinalizeDump(), ACL_ERROR_DUMP_NOT_RUN);
  EXPECT_EQ(aclmdlSetDump("acl.json"), ACL_ERROR_DUMP_NOT_RUN);
  EXPECT_EQ(aclmdlInitDump(), 0);
  EXPECT_EQ(aclmdlInitDump(), ACL_ERROR_REPEAT_INITIALIZE);
  EXPECT_EQ(aclmdlFinalizeDump(), 0);
  EXPECT_EQ(acldumpRegCallback(nullptr, 0), ACL_ERROR_FAILURE);
}

TEST_F(AclDump, ABrokenRuleIsRefusedWithItsCause) {
  const ScratchFolder scratch;
  ASSERT_EQ(aclInit(nullptr), 0);
  ASSERT_EQ(aclmdlInitDump(), 0);
  const auto set = [&](std::string_view settings) {
    const std::string json =
        fmt::format("\xEF\xBB\xBF{{\"dump\": {{\r\n\t\"dump_path\": \"{}\", {}}}}}",
                    scratch.path(""), settings);
    return aclmdlSetDump(scratch.write("acl.json", json).c_str());
  };
  EXPECT_EQ(set(R"("dump_list": [{"model_name": "模型"}])"), 0);
  for (const auto& [settings, cause] :
       {std::pair(R"("dump_list": [{}], "dump_mode": "both")", "dump_mode"),
        {R"("dump_list": [{}], "dump_step": "3-1")", "dump_step"},
        {R"("dump_list": [{}], "dump_data": "all")", "dump_data"},
        {R"("dump_list": [{"layer": []}])", "must not be empty"},
        {R"("dump_list": [{"layer": "a"}])", "a list of strings"},
        {R"("dump_list": [{"watcher_nodes": ["a"]}])", "goes with the scene"},
        {R"("dump_list": [{"opname_blacklist": [{"name": "a"}]}])", "dump_level"},
        {R"("dump_list": [{"opname_range": [{"begin": "a"}]}])", "needs a begin, an end"},
        {R"("dump_list": [{}], "dump_stats": ["Max"])", "dump_data"},
        {R"("dump_list"： [{}])", "： may stand only inside"},
        {"\"dump_list\":\u00A0[{}]", "non-breaking"},
        {R"("dump_list": [{}], "dump_step": "0｜2")", "not \"0｜2\""},
        {R"("dump_list": [{}],)", "line 2"}}) {
    EXPECT_EQ(set(settings), ACL_ERROR_INVALID_DUMP_CONFIG) << settings;
    EXPECT_THAT(aclGetRecentErrMsg(), testing::HasSubstr(cause));
  }
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("bad configuration: aclmdlSetDump")));
}

}  // namespace
}  // namespace npurig::test
