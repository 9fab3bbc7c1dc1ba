// The stand-in CANN tree as a client's build and loader see it.
#include <filesystem>
#include <set>
#include <sstream>

#include "proto/abi/functions.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::set<std::string> exports_of(std::string_view library) {
  const std::string path = built(fmt::format("cann/lib64/{}", library));
  std::istringstream lines(Command({"nm", "-D", "--defined-only", "-j", path}).finish().out);
  std::set<std::string> names;
  for (std::string name; lines >> name;) {
    if (!name.starts_with("__")) names.insert(name);  // A sanitizer's.
  }
  return names;
}

TEST(Tree, EachLibraryExportsItsPartOfTheTableAndNothingElse) {
  std::map<std::string_view, std::set<std::string>> expected;
  for (const abi::FunctionInfo& function : abi::functions())
    expected[function.library].emplace(function.name);
  EXPECT_EQ(expected["libacl_tdt_channel.so"].size(), 23);
  expected["libacl_rt.so"] = expected["libascendcl.so"];
  for (const auto& [library, names] : expected) EXPECT_EQ(exports_of(library), names) << library;
}

TEST(Tree, TheCoreBringsNoProtobufIntoItsHost) {
  const std::string core = built("cann/lib64/libnpurig_core.so");
  const Outcome symbols = Command({"nm", "-C", core}).finish();
  EXPECT_THAT(symbols.out, HasSubstr("npurig_aclInit"));
  EXPECT_THAT(symbols.out, Not(HasSubstr("protobuf")));
}

TEST(Tree, EachHeaderCompilesAloneAsCAndAsOldCxx) {
  std::vector<std::string> headers;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(built("cann/include"))) {
    if (entry.path().extension() == ".h") headers.push_back(entry.path());
  }
  ASSERT_GT(headers.size(), 10);
  for (const auto& [language, standard] : {std::pair("c", "-std=c99"), {"c++", "-std=c++11"}}) {
    std::vector<std::string> command{"gcc", "-fsyntax-only", "-x", language, standard};
    command.insert(command.end(), headers.begin(), headers.end());
    const Outcome outcome = Command(command).finish();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST(Tree, TheScriptsPointAtIt) {
  for (const std::string script : {"cann/set_env.sh", "cann/bin/setenv.bash"}) {
    const Outcome outcome =
        Command({"bash", "-c", "source \"$0\"; echo $ASCEND_HOME_PATH", built(script)}).finish();
    EXPECT_EQ(outcome.out, std::filesystem::canonical(built("cann")).string() + "\n");
  }
}

}  // namespace
}  // namespace npurig::test
