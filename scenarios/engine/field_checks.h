// Limits and checks that the fields of several parts of a scenario share.
#pragma once

#include <functional>
#include <vector>

#include "scenarios/engine/script.h"
#include "system/base/text.h"

namespace npurig::engine {

constexpr std::uint64_t kLongestTimeMs = 1'000'000'000;  // 11 days.
constexpr std::uint64_t kMostRepeats = 100'000'000;

// The candidates for suggest().
template <class Range, class Projection = std::identity>
std::vector<std::string_view> names_in(const Range& range, Projection name = {}) {
  std::vector<std::string_view> names;
  names.reserve(std::size(range));
  for (const auto& element : range) names.emplace_back(std::invoke(name, element));
  return names;
}

inline Result<> check_range(const Place& block, std::string_view field, std::uint64_t value,
                            std::uint64_t lowest, std::uint64_t highest,
                            std::string_view unit = "") {
  if (value >= lowest && value <= highest) return {};
  return block.at(field).fail("{} must be from {} to {}{}{}, not {}", field, lowest, highest,
                              unit.empty() ? "" : " ", unit, value);
}

inline Result<> check_time(const Place& block, std::string_view field, std::uint64_t time_ms) {
  return check_range(block, field, time_ms, 0, kLongestTimeMs);
}

inline Result<> check_mark(const Script& script, const std::string& name, const Place& field) {
  if (script.marks.contains(name)) return {};
  return field.fail("no step sets the mark {}{}", quote(name),
                    suggest(name, names_in(script.marks, [](const auto& pair) -> std::string_view {
                              return pair.first;
                            })));
}

inline Result<> check_path(const Place& block, std::string_view field, std::string_view path) {
  const Result<> checked = Folder::check_name(path);
  if (!checked) return block.at(field).fail("{}: {}", field, checked.error().message);
  return {};
}

inline Result<> check_program_allowed(Use use, const Place& place) {
  if (use != Use::kRun) return {};
  return place.fail("this is about a program; use `npurig exec --scenario FILE -- PROGRAM`");
}

inline Result<> check_channel_name(std::string_view name, const Place& block) {
  constexpr std::size_t kLongest = 127;
  if (!name.empty() && name.size() <= kLongest && name.find('\0') == std::string_view::npos)
    return {};
  return block.at("channel").fail("a channel needs a name of 1 to {} bytes", kLongest);
}

}  // namespace npurig::engine
