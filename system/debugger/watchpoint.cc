#include "system/debugger/watchpoint.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "system/base/text.h"
#include "system/debugger/judge.h"
#include "system/debugger/names.h"

namespace npurig::debugger {
namespace {

using enum Condition;

struct ConditionRow {
  std::string_view name;
  std::string_view parameters;  // Separated by spaces.
};

// By the number of the condition. A parameter "<quantity>_<comparison>" is a test, and "param" is
// the test that the condition's own name spells. Any other is a setting.
constexpr auto kConditions = std::to_array<ConditionRow>({
    {"has_nan", ""},
    {"has_inf", ""},
    {"is_overflow", ""},
    {"max_gt", "param"},
    {"max_lt", "param"},
    {"min_gt", "param"},
    {"min_lt", "param"},
    {"max_min_gt", "param"},
    {"max_min_lt", "param"},
    {"mean_gt", "param"},
    {"mean_lt", "param"},
    {"sd_gt", "param"},
    {"sd_lt", "param"},
    {"general_overflow", ""},
    {"init", "zero_percentage_ge max_gt min_lt"},
    {"too_large", "abs_mean_gt max_gt min_gt mean_gt"},
    {"too_small", "abs_mean_lt max_lt min_lt mean_lt"},
    {"all_zero", "zero_percentage_ge"},
    {"change_too_large", "abs_mean_update_ratio_gt epsilon"},
    {"change_too_small", "abs_mean_update_ratio_lt epsilon"},
    {"not_changed", "rtol atol equal_nan"},
    {"range",
     "range_start_inclusive range_end_inclusive range_percentage_lt range_percentage_gt "
     "max_min_lt max_min_gt"},
});

std::vector<std::string_view> parameter_names(Condition condition) {
  const std::string_view names = kConditions[static_cast<std::size_t>(condition)].parameters;
  return names.empty() ? std::vector<std::string_view>() : split(names, ' ');
}

struct Test {
  std::string_view quantity;
  std::string_view comparison;  // "gt", "lt" or "ge".
};

std::optional<Test> test_of(Condition condition, const Parameter& parameter) {
  const std::string_view name =
      parameter.name == "param" ? condition_name(condition) : parameter.name;
  const bool compares = name.ends_with("_gt") || name.ends_with("_lt") || name.ends_with("_ge");
  if (parameter.disabled || !compares) return std::nullopt;
  return Test{name.substr(0, name.size() - 3), name.substr(name.size() - 2)};
}

std::optional<double> setting(const Watchpoint& watchpoint, std::string_view name) {
  const auto found = std::ranges::find(watchpoint.parameters, name, &Parameter::name);
  if (found == watchpoint.parameters.end() || found->disabled) return std::nullopt;
  return found->value;
}

std::optional<Range> range_of(const Watchpoint& watchpoint) {
  const std::optional start = setting(watchpoint, "range_start_inclusive");
  const std::optional end = setting(watchpoint, "range_end_inclusive");
  if (!start && !end) return std::nullopt;
  return Range{.start = start.value_or(-HUGE_VAL), .end = end.value_or(HUGE_VAL)};
}

Tolerance tolerance_of(const Watchpoint& watchpoint) {
  return {.relative = setting(watchpoint, "rtol").value_or(1e-5),
          .absolute = setting(watchpoint, "atol").value_or(1e-8)};
}

// Rounded to a double, except for the extremes of integers. NaN if there is no such value.
long double value_of(std::string_view quantity, const Watchpoint& watchpoint,
                     const Measures& measures) {
  const Statistics& statistics = measures.statistics;
  const auto percentage = [&](std::uint64_t part) {
    return 100 * static_cast<double>(part) / static_cast<double>(statistics.count);
  };
  if (quantity == "max") return *statistics.max;
  if (quantity == "min") return *statistics.min;
  if (quantity == "max_min") {
    const long double difference = *statistics.max - *statistics.min;
    return measures.of_integers ? difference : static_cast<double>(difference);
  }
  if (quantity == "mean") return *statistics.mean;
  if (quantity == "abs_mean") return *measures.abs_mean;
  if (quantity == "sd") return *measures.deviation;
  if (quantity == "zero_percentage") return percentage(statistics.zero);
  if (quantity == "range_percentage") {
    const std::optional<Range> range = range_of(watchpoint);
    return range ? percentage(measures.in_range.at(*range)) : NAN;
  }
  const double epsilon = setting(watchpoint, "epsilon").value_or(1e-9);
  return static_cast<double>(measures.change->abs_mean /
                             (measures.change->previous_abs_mean + epsilon));
}

Result<Parameter> parse_parameter(std::string_view name, std::string_view text) {
  const std::optional value = number_in<double>(text);
  if (!value) return fail("{} is not a number", quote(text));
  return Parameter{.name = std::string(name), .value = *value};
}

Result<> check_that_it_can_hit(const Watchpoint& watchpoint) {
  const std::vector names = parameter_names(watchpoint.condition);
  if (names.empty() || watchpoint.condition == kNotChanged) return {};
  bool has_test = false;
  for (const Parameter& parameter : watchpoint.parameters) {
    const std::optional<Test> test = test_of(watchpoint.condition, parameter);
    if (test && test->quantity == "range_percentage" && !range_of(watchpoint)) {
      return fail("{} needs range_start_inclusive or range_end_inclusive", parameter.name);
    }
    has_test |= test.has_value();
  }
  if (has_test) return {};
  if (watchpoint.condition == kRange) return fail("it needs a limit, as in range:max_min_gt=1");
  return fail("it needs a limit, as in {}=1", condition_name(watchpoint.condition));
}

Result<Watchpoint> parse_condition(std::string_view text) {
  const std::vector parts = split(text, ':');
  const std::string_view name = parts[0].substr(0, parts[0].find('='));
  const auto* row = std::ranges::find(kConditions, name, &ConditionRow::name);
  if (row == kConditions.end()) {
    std::vector<std::string_view> known;
    known.reserve(kConditions.size());
    for (const ConditionRow& each : kConditions) known.push_back(each.name);
    return fail("there is no such condition{}", suggest(name, known));
  }
  Watchpoint watchpoint{.condition = static_cast<Condition>(row - kConditions.begin())};
  const std::vector names = parameter_names(watchpoint.condition);
  for (std::size_t i = name == parts[0] ? 1 : 0; i < parts.size(); ++i) {
    if (names.empty()) return fail("{} has no parameters", name);
    const std::size_t equals = parts[i].find('=');
    if (equals == std::string_view::npos) return fail("{} lacks \"=VALUE\"", quote(parts[i]));
    NPURIG_ASSIGN(Parameter parameter,
                  parse_parameter(i == 0 ? names[0] : parts[i].substr(0, equals),
                                  parts[i].substr(equals + 1)));
    watchpoint.parameters.push_back(std::move(parameter));
  }
  if (watchpoint.condition == kAllZero && watchpoint.parameters.empty()) {
    watchpoint.parameters.push_back({.name = std::string(names[0]), .value = 100});
  }
  NPURIG_TRY(validate(watchpoint));
  NPURIG_TRY(check_that_it_can_hit(watchpoint));
  return watchpoint;
}

}  // namespace

std::string_view condition_name(Condition condition) {
  return kConditions[static_cast<std::size_t>(condition)].name;
}

Result<> validate(const Watchpoint& watchpoint) {
  if (static_cast<std::size_t>(watchpoint.condition) >= kConditions.size()) {
    return fail("there is no condition {}", static_cast<int>(watchpoint.condition));
  }
  const std::vector known = parameter_names(watchpoint.condition);
  for (const Parameter& parameter : watchpoint.parameters) {
    if (std::ranges::find(known, parameter.name) == known.end()) {
      return fail("{} has no parameter {}{}", condition_name(watchpoint.condition),
                  quote(parameter.name), suggest(parameter.name, known));
    }
    if (std::ranges::count(watchpoint.parameters, parameter.name, &Parameter::name) > 1) {
      return fail("the parameter {} is given twice", parameter.name);
    }
    if (!parameter.disabled && std::isnan(parameter.value)) {
      return fail("the parameter {} is NaN", parameter.name);
    }
  }
  return {};
}

Result<std::vector<Watchpoint>> parse_conditions(std::string_view text) {
  std::vector<Watchpoint> watchpoints;
  for (const std::string_view item : split(text, ',')) {
    Result<Watchpoint> watchpoint = parse_condition(item);
    if (!watchpoint) return fail_in(quote(item), watchpoint.error());
    watchpoints.push_back(*std::move(watchpoint));
  }
  return watchpoints;
}

bool needs_previous(Condition condition) {
  return condition == kChangeTooLarge || condition == kChangeTooSmall || condition == kNotChanged;
}

void request_quantities(const Watchpoint& watchpoint, Measures& measures) {
  if (watchpoint.condition == kNotChanged) measures.all_close[tolerance_of(watchpoint)] = true;
  if (const std::optional<Range> range = range_of(watchpoint)) measures.in_range[*range] = 0;
  for (const Parameter& parameter : watchpoint.parameters) {
    const std::optional<Test> test = test_of(watchpoint.condition, parameter);
    if (test && test->quantity == "abs_mean") measures.abs_mean = 0;
    if (test && test->quantity == "sd") measures.deviation = 0;
  }
}

Verdict judge(const Watchpoint& watchpoint, const Measures& measures) {
  const Condition condition = watchpoint.condition;
  const bool has_nan = measures.statistics.nan > 0;
  const bool has_inf =
      measures.statistics.positive_infinity + measures.statistics.negative_infinity > 0;
  if (condition == kHasNan) return {.hit = has_nan};
  if (condition == kHasInf) return {.hit = has_inf};
  if (condition == kGeneralOverflow) return {.hit = has_nan || has_inf};

  Verdict verdict{.parameters = watchpoint.parameters};
  if (has_nan) verdict.error_code |= kHoldsNan;
  if (has_inf) verdict.error_code |= kHoldsInf;
  if (needs_previous(condition) && !measures.change) verdict.error_code |= kNoPrevious;
  if (verdict.error_code != 0) return verdict;

  if (condition == kNotChanged) verdict.hit = measures.all_close.at(tolerance_of(watchpoint));
  for (Parameter& parameter : verdict.parameters) {
    const std::optional<Test> test = test_of(condition, parameter);
    const long double actual = test ? value_of(test->quantity, watchpoint, measures) : NAN;
    if (std::isnan(actual)) continue;
    parameter.actual_value = static_cast<double>(actual);
    parameter.hit = test->comparison == "gt"   ? actual > parameter.value
                    : test->comparison == "lt" ? actual < parameter.value
                                               : actual >= parameter.value;
    verdict.hit |= parameter.hit;
  }
  return verdict;
}

}  // namespace npurig::debugger
