// Scenarios that write a MindSpore dump, with a plain model of what the debugger must find in it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "scenarios/search/draft.h"

namespace npurig::search {
namespace {

using Values = std::vector<double>;

struct Dumped {
  unsigned time;
  Values values;
};

template <class Term>
double mean_of(const Values& x, Term term) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += term(i);
  return sum / static_cast<double>(x.size());
}

bool is_finite(const Values& x) {
  return std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
}

struct Condition {
  std::string_view text;
  bool needs_previous;
  // The quantity, if it hits. It is given only finite numbers, and as many in `p`.
  std::optional<double> (*judge)(const Values& x, const Values& p);
};

std::optional<double> when(bool hits, double value) {
  return hits ? std::optional(value) : std::nullopt;
}
double mean(const Values& x) {
  return mean_of(x, [&](auto i) { return x[i]; });
}

constexpr auto kConditions = std::to_array<Condition>({
    {"max_gt=1", false,
     [](const Values& x, const Values&) {
       return when(std::ranges::max(x) > 1, std::ranges::max(x));
     }},
    {"min_lt=0", false,
     [](const Values& x, const Values&) {
       return when(std::ranges::min(x) < 0, std::ranges::min(x));
     }},
    {"mean_gt=0.7", false,
     [](const Values& x, const Values&) { return when(mean(x) > 0.7, mean(x)); }},
    {"sd_gt=0.3", false,
     [](const Values& x, const Values&) {
       const auto n = static_cast<double>(x.size());
       const double sd =
           n < 2
               ? 0
               : std::sqrt(
                     mean_of(x, [&](auto i) { return std::pow(x[i] - mean(x), 2); }) * n / (n - 1));
       return when(sd > 0.3, sd);
     }},
    {"too_large:max_gt=9999:abs_mean_gt=0.7", false,
     [](const Values& x, const Values&) {
       const double size = mean_of(x, [&](auto i) { return std::abs(x[i]); });
       return when(size > 0.7, size);
     }},
    {"all_zero=50", false,
     [](const Values& x, const Values&) {
       const double share = mean_of(x, [&](auto i) { return x[i] == 0 ? 100 : 0; });
       return when(share >= 50, share);
     }},
    {"range:range_start_inclusive=0:range_end_inclusive=1:range_percentage_gt=10", false,
     [](const Values& x, const Values&) {
       const double share = mean_of(x, [&](auto i) { return x[i] >= 0 && x[i] <= 1 ? 100 : 0; });
       return when(share > 10, share);
     }},
    {"change_too_large=0.001:epsilon=1", true,
     [](const Values& x, const Values& p) {
       const double ratio = mean_of(x, [&](auto i) { return std::abs(x[i] - p[i]); }) /
                            (mean_of(p, [&](auto i) { return std::abs(p[i]); }) + 1);
       return when(ratio > 0.001, ratio);
     }},
    {"not_changed:rtol=0.6:atol=0.1", true,
     [](const Values& x, const Values& p) {
       return when(mean_of(x,
                           [&](auto i) {
                             return std::abs(x[i] - p[i]) > 0.1 + (0.6 * std::abs(p[i]));
                           }) == 0,
                   NAN);
     }},
});

}  // namespace

void watch_a_dump(Draft& draft, Picker setting, Moves moves) {
  const std::string folder = draft.name("tree");
  const Condition& condition = kConditions.at(setting.below(kConditions.size()));
  const std::string only = setting.among({"", "", "A-op1"});
  const unsigned size = 1 + setting.below(4);
  const char* type = setting.among({"FLOAT32", "FLOAT16", "FLOAT64"});
  const std::string_view steps = setting.among({"", "", "1", "0|2"});
  const auto is_input = [](const std::string& op) { return op == "fc.bias"; };
  Lines& writer = draft.actor("writer");
  std::map<std::tuple<unsigned, std::string, unsigned>, Dumped> dumped;  // By step, op and slot.
  for (const Choices& move : moves) {
    Picker pick(move);
    const unsigned step = pick.below(3);
    const std::string op = pick.among({"A-op1", "A-op1", "A-op12", "fc.bias"});
    const unsigned slot = pick.among({1, 1, 1, 10});
    // Times of both three and four digits, which differ from the order of the names.
    Dumped tensor{.time = (pick.among({990, 1010, 950})) + static_cast<unsigned>(dumped.size())};
    while (tensor.values.size() < size)
      tensor.values.push_back(
          pick.among<double>({0, 1, 2, -2, 3, 0, 1, 2, 1, 100, 0, 1, 2, 3, NAN, INFINITY}));
    if (!dumped.try_emplace({step, op, slot}, tensor).second) continue;
    writer.add(
        "file {{ path: \"{}/rank_0/Net/0/{}/Conv2D.{}.0.0.{}.{}.{}.ND.npy\" npy {{ dtype: {} "
        "shape: [{}] values: [{}] }} }}",
        folder, step, op, tensor.time, is_input(op) ? "input" : "output", slot, type, size,
        fmt::join(tensor.values, ", "));
  }
  std::map<std::pair<unsigned, unsigned>, std::string> hits;  // By step and time.
  bool has_watched = false;
  for (const auto& [key, tensor] : dumped) {
    const auto& [step, op, slot] = key;
    if (!only.empty() && op != only) continue;
    if (!steps.empty() && steps.find(std::to_string(step)) == std::string_view::npos) continue;
    const auto before = dumped.find({step - 1, op, slot});
    const bool has_previous = before != dumped.end() && is_finite(before->second.values);
    has_watched |= !condition.needs_previous || has_previous || !is_finite(tensor.values);
    // NaN and Inf count as a hit, with no value.
    const std::optional<double> value =
        !is_finite(tensor.values) ? NAN
        : condition.needs_previous && !has_previous
            ? std::nullopt
            : condition.judge(tensor.values, has_previous ? before->second.values : Values());
    if (!value) continue;
    hits[{step, tensor.time}] =
        fmt::format(" hit {{ op: \"{}\" step: {} index: {}{} }}", op, step, slot,
                    std::isnan(*value) ? "" : fmt::format(" value: {}", *value));
  }
  std::string expected;
  for (const auto& [order, hit] : hits) expected += hit;
  if (has_watched)
    draft.checks.add("watch {{ path: \"{}\" when: \"{}\" node: \"{}\" steps: \"{}\"{} }}", folder,
                     condition.text, only, steps, expected);
  const auto& [key, tensor] = *dumped.begin();
  draft.checks.add(
      "dumped_tensor {{ is_input: {} path: \"{}\" op: \"Default/{}\" step: {} index: {} tensor {{ "
      "dtype: {} "
      "shape: [{}] values: [{}] }} }}",
      is_input(std::get<1>(key)), folder, std::get<1>(key), std::get<0>(key), std::get<2>(key),
      type, size, fmt::join(tensor.values, ", "));
}

}  // namespace npurig::search
