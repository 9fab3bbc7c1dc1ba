// npudump compare: how far each tensor of one dump is from its counterpart in another.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "system/base/text.h"
#include "system/debugger/search.h"
#include "system/tools/tensor_report.h"

namespace npurig::tools {
namespace {

using debugger::Metrics;
using debugger::Outcome;
using debugger::Pair;

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 7> kNames = {
      "ok",           "only tested",  "only in reference", "shape differs", "NaN or Inf differs",
      "bytes differ", "values differ"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

Row row_of(const Pair& pair) {
  Row row;
  row.tensor(pair.either().id, pair.tested ? pair.tested->path : "");
  row.text("reference_file", pair.reference ? pair.reference->path : "");
  row.text("result", name_of(pair.outcome));
  const auto add = [&](std::string_view name, auto member) {
    row.number(name, pair.metrics ? std::optional<double>((*pair.metrics).*member) : std::nullopt);
  };
  add("cosine", &Metrics::cosine);
  add("euclidean_distance", &Metrics::euclidean_distance);
  add("max_abs_error", &Metrics::max_abs_error);
  add("mean_abs_error", &Metrics::mean_abs_error);
  add("rms_error", &Metrics::rms_error);
  add("relative_norm", &Metrics::relative_norm);
  add("max_relative_error", &Metrics::max_relative_error);
  add("mean_relative_error", &Metrics::mean_relative_error);
  add("within_one_thousandth", &Metrics::within_one_thousandth);
  add("within_five_thousandths", &Metrics::within_five_thousandths);
  add("kl_divergence", &Metrics::kl_divergence);
  row.description(pair.tested ? &*pair.tested : nullptr);
  return row.description(pair.reference ? &*pair.reference : nullptr, true);
}

void print_table(const std::vector<Pair>& pairs, bool all, bool with_divergence) {
  const auto print = [&](std::string_view result, const std::array<std::string, 5>& numbers,
                         std::string_view tensor) {
    const std::string line = fmt::format(
        "{:<18} {:>9} {:>11} {:>11} {:>9}{}  {}\n", result, numbers[0], numbers[1], numbers[2],
        numbers[3], with_divergence ? fmt::format(" {:>10}", numbers[4]) : "", tensor);
    std::fputs(line.c_str(), stdout);
  };
  const auto brief = [](std::optional<double> value, int digits) {
    return value ? fmt::format("{:.{}g}", *value, digits) : "-";
  };
  bool has_heading = false;
  for (const Pair& pair : pairs) {
    if (!all && !pair.departs()) continue;
    if (!std::exchange(has_heading, true)) {
      print("result", {"cosine", "max abs err", "max rel err", "in 0.1%", "KL"}, "tensor");
    }
    std::array<std::string, 5> numbers = {"-", "-", "-", "-", "-"};
    if (const std::optional<Metrics>& metrics = pair.metrics) {
      numbers = {brief(metrics->cosine, 6), brief(metrics->max_abs_error, 4),
                 brief(metrics->max_relative_error, 4),
                 brief(100 * metrics->within_one_thousandth, 4) + '%',
                 brief(metrics->kl_divergence, 4)};
    }
    const auto form = [](const debugger::Description& one) {
      return describe(one.type, one.shape);
    };
    std::string tensor = fmt::format("{}, {}", describe(pair.either().id), form(pair.either()));
    if (pair.reference && form(*pair.reference) != form(pair.either())) {
      tensor += " against " + form(*pair.reference);
    }
    print(name_of(pair.outcome), numbers, tensor);
  }
}

Result<double> limit_of(const Arguments& arguments, const char* name, double fallback) {
  if (!arguments.contains(name)) return fallback;
  const std::string& text = arguments.at(name);
  if (const std::optional value = number_in<double>(text); value && !std::isnan(*value))
    return *value;
  return fail("{}: {} is not a number", name, quote(text));
}

std::string summary_of(const std::vector<Pair>& pairs) {
  const auto extra = std::ranges::count(pairs, Outcome::kOnlyTested, &Pair::outcome);
  const auto departures = std::ranges::count_if(pairs, &Pair::departs);
  std::string summary =
      fmt::format("{} of {} {}", departures, count_of(pairs.size() - extra, "tensor"),
                  departures == 1 ? "departs" : "depart");
  if (departures > 0) {
    const Pair& first = *std::ranges::find_if(pairs, &Pair::departs);
    summary +=
        fmt::format(", first at {} ({})", describe(first.either().id), name_of(first.outcome));
  }
  if (extra > 0) summary += fmt::format("; the reference lacks {} more", extra);
  return summary;
}

Result<int> compare(const Arguments& arguments) {
  NPURIG_ASSIGN(debugger::SurveyOptions options, survey_options(arguments));
  options.divergence = arguments.contains("--kl");
  debugger::Limits limits;
  NPURIG_ASSIGN(limits.min_cosine, limit_of(arguments, "--min-cosine", limits.min_cosine));
  NPURIG_ASSIGN(limits.max_abs_error, limit_of(arguments, "--max-abs-error", limits.max_abs_error));
  const std::string& tested = arguments.at("TESTED");
  const std::string& reference = arguments.at("REFERENCE");
  NPURIG_ASSIGN(auto comparison, debugger::compare(tested, reference, options, limits));
  std::vector<Pair>& pairs = comparison.pairs;
  const auto is_whole = [](const Pair& pair) { return pair.tested && pair.reference; };
  // A gate that compared nothing must not pass.
  if (comparison.errors.empty() && std::ranges::none_of(pairs, is_whole)) {
    return fail("{} and {} have no tensor in common", printable(tested), printable(reference));
  }
  if (arguments.contains("--common")) std::erase_if(pairs, std::not_fn(is_whole));

  const auto row_at = [&](std::size_t i) { return row_of(pairs[i]); };
  if (wants_rows(arguments)) {
    print_rows(arguments, pairs.size(), row_at, row_of({.tested = debugger::Description()}));
  } else {
    print_table(pairs, arguments.contains("--all"), options.divergence);
  }
  const std::string summary = summary_of(pairs);
  if (options.histograms) {
    Row heading;
    heading.text("title", fmt::format("{} against {}", tested, reference));
    heading.text("summary", with_errors(summary, comparison.errors)).text("kind", "compare");
    const Result<> written = write_page(arguments.at("--html"), heading, pairs.size(), row_at);
    if (!written) comparison.errors.push_back(written.error().message);
  }
  return conclude(comparison.errors, summary, std::ranges::any_of(pairs, &Pair::departs));
}

}  // namespace

Subcommand compare_subcommand() {
  return {.name = "compare",
          .summary = "Name the first tensor that departs from a reference dump, and exit with 1",
          .options = with_report_options(
              {{.name = "TESTED", .help = "A dump folder or file", .required = true},
               {.name = "REFERENCE", .help = "The one that it should match", .required = true},
               {.name = "--min-cosine",
                .value_name = "X",
                .help = "The least to accept (default 0.99)"},
               {.name = "--max-abs-error",
                .value_name = "X",
                .help = "The most to accept (default 0.001)"},
               {.name = "--common", .help = "Pass over tensors that only one dump has"},
               {.name = "--all", .help = "Also list the tensors that match"},
               {.name = "--kl", .help = "Also work out the KL divergence, which is slower"}}),
          .examples = {"npudump compare new_dump good_dump",
                       "npudump compare npu cpu --common --max-abs-error 0.05 --html report.html"},
          .run = compare};
}

}  // namespace npurig::tools
