#include "system/base/text.h"

#include <array>

#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;

TEST(Printable, KeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("损失 é\n\t😀"), "损失 é\n\t😀");
  EXPECT_EQ(printable("\x1b[31m"), "\\x1b[31m");
  EXPECT_EQ(printable("\xff \xc0\x80 \xed\xa0\x80 \xe6\x8d"),
            "\\xff \\xc0\\x80 \\xed\\xa0\\x80 \\xe6\\x8d");
  EXPECT_EQ(quote("a\"b\nc"), R"("a\"b\nc")");
}

TEST(Nearest, FindsSlipsAndNothingElse) {
  constexpr auto kNames = std::to_array<std::string_view>({"tdt_emit", "tdt_expect", "FLOAT32"});
  EXPECT_EQ(nearest("tdt_expcet", kNames), "tdt_expect");
  EXPECT_EQ(nearest("float32", kNames), "FLOAT32");
  EXPECT_EQ(nearest("emit", kNames), "tdt_emit");
  EXPECT_EQ(nearest("zebra", kNames), "");
}

TEST(DescribeDuration, PicksAUnit) {
  EXPECT_EQ(describe_duration(250us), "250 us");
  EXPECT_EQ(describe_duration(12500us), "12.5 ms");
  EXPECT_EQ(describe_duration(1h), "3600 s");
}

}  // namespace
}  // namespace npurig::test
