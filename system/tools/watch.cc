// npudump watch: one line for each tensor that meets a condition.
#include <cstdio>
#include <map>

#include "system/base/text.h"
#include "system/debugger/search.h"
#include "system/tools/tensor_report.h"

namespace npurig::tools {
namespace {

using debugger::Hit;

Row row_of(const Hit& hit) {
  Row values;
  for (const debugger::Parameter& parameter : hit.parameters) {
    if (parameter.actual_value) values.number(parameter.name, parameter.actual_value);
  }
  Row row;
  row.tensor(hit.tensor, hit.path).text("condition", debugger::condition_name(hit.condition));
  return row.number("error_code", hit.error_code).nested("values", values);
}

Result<> write_survey(const Arguments& arguments, const debugger::SurveyOptions& options,
                      const debugger::Report& report, const std::string& summary) {
  using Key = std::tuple<std::string_view, bool, std::uint32_t>;
  std::map<Key, std::string> findings;
  for (const Hit& hit : report.hits) {
    std::string& text = findings[{hit.path, hit.tensor.is_output, hit.tensor.slot}];
    text += (text.empty() ? "" : "; ") + describe_condition(hit);
  }
  NPURIG_ASSIGN(const debugger::Survey survey, debugger::survey(arguments.at("PATH"), options));
  Row heading;
  heading.text("title", arguments.at("PATH"))
      .text("summary", with_errors(summary, report.errors.empty() ? survey.errors : report.errors))
      .text("kind", "watch");
  return write_page(arguments.at("--html"), heading, survey.tensors.size(), [&](std::size_t i) {
    const debugger::Description& tensor = survey.tensors[i];
    const auto found = findings.find({tensor.path, tensor.id.is_output, tensor.id.slot});
    Row row;
    row.tensor(tensor.id, tensor.path).description(&tensor);
    return row.text("finding", found == findings.end() ? "" : found->second);
  });
}

Result<int> watch(const Arguments& arguments) {
  NPURIG_ASSIGN(const debugger::SurveyOptions options, survey_options(arguments));
  const debugger::Search search{.conditions = value_of(arguments, "--when"),
                                .first = arguments.contains("--first"),
                                .selection = options.selection};
  if (arguments.contains("--when")) {
    const auto parsed = debugger::parse_conditions(search.conditions);
    if (!parsed) return fail_in("--when", parsed.error());
  }
  if (search.first && (arguments.contains("--when") || arguments.contains("--node"))) {
    return fail("--first takes neither --when nor --node");
  }
  NPURIG_ASSIGN(auto result, debugger::search(arguments.at("PATH"), search, options.threads));
  const std::vector<Hit>& hits = result.hits;
  if (wants_rows(arguments)) {
    print_rows(arguments, hits.size(), [&](std::size_t i) { return row_of(hits[i]); }, row_of({}));
  } else {
    for (const Hit& hit : hits) {
      const std::string lines = fmt::format("{}: {}\n  {}\n", describe(hit.tensor),
                                            describe_condition(hit), printable(hit.path));
      std::fputs(lines.c_str(), stdout);
    }
  }
  const std::string summary = fmt::format(
      "{} in {}{}", count_of(hits.size(), "hit"), count_of(result.watched_tensors, "tensor"),
      result.unjudged == 0
          ? ""
          : fmt::format("; {} lacked a previous tensor", count_of(result.unjudged, "check")));
  if (options.histograms) {
    const Result<> written = write_survey(arguments, options, result, summary);
    if (!written) result.errors.push_back(written.error().message);
  }
  return conclude(result.errors, summary, !hits.empty());
}

}  // namespace

Subcommand watch_subcommand() {
  return {
      .name = "watch",
      .summary = "List the tensors that meet a condition, and exit with 1 if any does",
      .options = with_report_options(
          {path_option(),
           {.name = "--when", .value_name = "LIST", .help = "Conditions (default: any NaN or Inf)"},
           {.name = "--first",
            .help = "Name the earliest op that turns finite inputs into NaN or Inf"}}),
      .examples = {"npudump watch dump --first",
                   "npudump watch dump --when has_nan,max_gt=1e4 --html report.html"},
      .run = watch};
}

}  // namespace npurig::tools
