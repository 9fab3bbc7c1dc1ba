#include "system/format/step_list.h"

#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<int> steps_below_20(std::string_view text) {
  const StepList list = must(StepList::parse(text));
  std::vector<int> steps;
  for (int step = 0; step < 20; ++step) {
    if (list.contains(step)) steps.push_back(step);
  }
  return steps;
}

TEST(StepList, EmptyMeansEveryStep) {
  EXPECT_EQ(steps_below_20("").size(), 20);
  EXPECT_TRUE(StepList().contains(UINT64_MAX));
}

TEST(StepList, TakesStepsAndInclusiveRangesWithEitherSeparator) {
  EXPECT_THAT(steps_below_20("0|5|10-12"), ElementsAre(0, 5, 10, 11, 12));
  EXPECT_THAT(steps_below_20(" 7 - 8 _3-3|\t07"), ElementsAre(3, 7, 8));
  EXPECT_TRUE(must(StepList::parse("18446744073709551615")).contains(UINT64_MAX));
}

TEST(StepList, ErrorNamesTheWrongItem) {
  for (const std::string item :
       {"", " ", "x", "1 2", "+1", "-1", "1-", "1-2-3", "0x1", "18446744073709551616"}) {
    EXPECT_THAT(error_of(StepList::parse("0|" + item)), StartsWith('"' + item + "\" in the step"));
  }
  EXPECT_THAT(error_of(StepList::parse("9-3|1")),
              HasSubstr("\"9-3\" in the step list ends before"));
}

}  // namespace
}  // namespace npurig::test
