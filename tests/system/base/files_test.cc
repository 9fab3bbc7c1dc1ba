#include "system/base/files.h"

#include <filesystem>

#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

TEST(Folder, AFileHasItsNameOnlyOnceCommitted) {
  const ScratchFolder scratch;
  NewFile file = must(scratch.open().new_file("a/b/c.bin"));
  must(file.write(bytes_of("content")));
  EXPECT_THAT(scratch.files(), ElementsAre(StartsWith("a/b/.partial-")));
  must(file.commit());
  EXPECT_THAT(scratch.files(), ElementsAre("a/b/c.bin"));
  EXPECT_EQ(scratch.read("a/b/c.bin"), "content");
}

TEST(Folder, AnAbandonedFileLeavesNothing) {
  const ScratchFolder scratch;
  must(must(scratch.open().new_file("c.bin")).write(bytes_of("half")));
  EXPECT_THAT(scratch.files(), IsEmpty());
}

TEST(Folder, CommitNeverOverwrites) {
  const ScratchFolder scratch;
  scratch.write("c.bin", "old");
  EXPECT_THAT(error_of(must(scratch.open().new_file("c.bin")).commit()), HasSubstr("File exists"));
  EXPECT_EQ(scratch.read("c.bin"), "old");
}

TEST(Folder, NoNameLeadsOutside) {
  const ScratchFolder scratch;
  scratch.write("outside/secret", "x");
  const Folder inside = must(scratch.open().subfolder("inside"));
  std::filesystem::create_symlink("../outside", scratch.path("inside/link"));
  std::filesystem::create_symlink("../outside/secret", scratch.path("inside/secret"));

  for (const std::string& name :
       {std::string("../x"), std::string("a/../../x"), std::string(".."), scratch.path("x"),
        std::string("link/x"), std::string("a\0b", 3)}) {
    EXPECT_FALSE(inside.new_file(name)) << name;
    EXPECT_FALSE(inside.new_log(name)) << name;
    EXPECT_FALSE(inside.subfolder(name)) << name;
  }
  EXPECT_THAT(error_of(inside.read("link/secret", 10)), HasSubstr("symbolic link"));
  EXPECT_THAT(error_of(inside.read("secret", 10)), HasSubstr("symbolic link"));
  must(inside.new_log("secret"));
  EXPECT_EQ(scratch.read("outside/secret"), "x");
}

TEST(ReadFile, RefusesWhatIsTooLargeOrNotAFile) {
  const ScratchFolder scratch;
  const std::string path = scratch.write("five", "12345");
  EXPECT_EQ(must(read_file(path, 5)).size(), 5);
  EXPECT_THAT(error_of(read_file(path, 4)), HasSubstr("the limit is 4"));
  EXPECT_THAT(error_of(read_file(scratch.path(), 4)), HasSubstr("not a regular file"));
  EXPECT_THAT(error_of(read_file(scratch.path("none"), 4)), HasSubstr("No such file"));
}

}  // namespace
}  // namespace npurig::test
