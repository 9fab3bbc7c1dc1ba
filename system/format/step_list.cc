#include "system/format/step_list.h"

#include <algorithm>
#include <optional>

#include "system/base/text.h"

namespace npurig {
namespace {

constexpr std::string_view kBlanks = " \t";

std::optional<std::uint64_t> parse_step(std::string_view text) {
  const std::size_t start = text.find_first_not_of(kBlanks);
  if (start == std::string_view::npos) return std::nullopt;
  return number_in<std::uint64_t>(text.substr(start, text.find_last_not_of(kBlanks) + 1 - start));
}

}  // namespace

Result<StepList> StepList::parse(std::string_view text) {
  StepList list;
  if (text.empty()) return list;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("|_", start), text.size());
    const std::string_view item = text.substr(start, end - start);
    const std::size_t dash = item.find('-');
    const auto first = parse_step(item.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_step(item.substr(dash + 1));
    if (!first || !last) {
      return fail("{} in the step list is neither a step such as 5 nor a range such as 10-20",
                  quote(item));
    }
    if (*first > *last) return fail("{} in the step list ends before it starts", quote(item));
    list.ranges_.emplace_back(*first, *last);
    start = end + 1;
  }
  return list;
}

bool StepList::contains(std::uint64_t step) const {
  return ranges_.empty() || std::ranges::any_of(ranges_, [step](const auto& range) {
           return range.first <= step && step <= range.second;
         });
}

}  // namespace npurig
