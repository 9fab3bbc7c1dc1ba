// npudump watch: one line for each tensor that meets a condition.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "system/base/text.h"
#include "system/debugger/debugger.h"
#include "system/format/step_list.h"
#include "system/tools/batch.h"

namespace npurig::tools {
namespace {

using debugger::Hit;

std::string value_of(const Arguments& arguments, const char* name, const char* fallback) {
  const auto found = arguments.find(name);
  return found == arguments.end() ? fallback : found->second;
}

Result<debugger::Report> search(const Arguments& arguments) {
  NPURIG_ASSIGN(const std::size_t threads, thread_count(arguments));
  const Result<StepList> steps = StepList::parse(value_of(arguments, "--steps", ""));
  if (!steps) return fail_in("--steps", steps.error());
  const auto wanted = [&](std::uint32_t step) { return steps->contains(step); };
  NPURIG_ASSIGN(auto session, debugger::Debugger::open(arguments.at("PATH"),
                                                       {.threads = threads, .every_run = true}));
  if (arguments.contains("--first")) {
    if (arguments.contains("--when") || arguments.contains("--node")) {
      return fail("--first takes neither --when nor --node");
    }
    return session.first_non_finite(wanted);
  }
  auto watchpoints = debugger::parse_conditions(value_of(arguments, "--when", "general_overflow"));
  if (!watchpoints) return fail_in("--when", watchpoints.error());
  const std::string node = value_of(arguments, "--node", "*");
  std::uint32_t id = 0;
  for (debugger::Watchpoint& watchpoint : *watchpoints) {
    watchpoint.nodes = {{.name = node, .is_output = false}, {.name = node}};
    NPURIG_TRY(session.add_watchpoint(id++, std::move(watchpoint)));
  }
  return session.check_all(wanted);
}

const char* role_of(const Hit& hit) { return hit.tensor.is_output ? "output" : "input"; }

std::string as_text(const Hit& hit) {
  const debugger::TensorId& id = hit.tensor;
  std::string text = fmt::format(
      "step {}, rank {}: {} {} {}: {}",
      id.iteration == debugger::kInitIteration ? "init" : std::to_string(id.iteration), id.rank_id,
      printable(id.node_name), role_of(hit), id.slot, debugger::condition_name(hit.condition));
  for (const debugger::Parameter& parameter : hit.parameters) {
    if (!parameter.hit) continue;
    text += fmt::format(", {}{} against {}", parameter.name == "param" ? "" : parameter.name + ' ',
                        *parameter.actual_value, parameter.value);
  }
  if (hit.error_code != 0) text += " cannot be judged, since the tensor holds NaN or Inf";
  return fmt::format("{}\n  {}\n", text, printable(hit.path));
}

std::string as_json(const Hit& hit) {
  std::string values;
  for (const debugger::Parameter& parameter : hit.parameters) {
    if (!parameter.actual_value) continue;
    const double value = *parameter.actual_value;
    values += fmt::format("{}{}: {}", values.empty() ? "" : ", ", json_text(parameter.name),
                          std::isfinite(value) ? fmt::format("{}", value) : "null");
  }
  const debugger::TensorId& id = hit.tensor;
  return fmt::format(R"({{"file": {}, "op": {}, "role": "{}", "index": {}, "step": {}, )"
                     R"("rank": {}, "graph": {}, "condition": "{}", "error_code": {}, )"
                     "\"values\": {{{}}}}}\n",
                     json_text(hit.path), json_text(id.node_name), role_of(hit), id.slot,
                     id.iteration, id.rank_id, id.graph_id, debugger::condition_name(hit.condition),
                     hit.error_code, values);
}

int run(const Arguments& arguments) {
  exit_on_lost_mapping();
  Result<debugger::Report> report = search(arguments);
  if (!report) return refuse(report.error());
  // The first step never has a previous tensor, so that is no failure. NaN and Inf are one.
  const std::size_t unjudged = std::erase_if(report->hits, [](const Hit& hit) {
    return hit.error_code == debugger::kNoPrevious || hit.error_code == debugger::kNoHistory;
  });
  for (const Hit& hit : report->hits) {
    const std::string line = arguments.contains("--json") ? as_json(hit) : as_text(hit);
    std::fwrite(line.data(), 1, line.size(), stdout);
  }
  if (std::fflush(stdout) != 0) report->errors.emplace_back("cannot write to standard output");
  for (const std::string& error : report->errors) fmt::print(stderr, "npudump: {}\n", error);
  // A gate that looked at nothing must not pass.
  if (report->watched_tensors == 0 && report->errors.empty()) {
    return refuse({.message = printable(arguments.at("PATH")) + ": it holds no tensor to watch"});
  }
  fmt::print(stderr, "npudump: {} in {}{}\n", count_of(report->hits.size(), "hit"),
             count_of(report->watched_tensors, "tensor"),
             unjudged == 0 ? "" : fmt::format("; {} had no previous tensor", unjudged));
  return report->hits.empty() && report->errors.empty() ? 0 : kBadFile;
}

}  // namespace

Subcommand watch_subcommand() {
  return {
      .name = "watch",
      .summary = "List the tensors that meet a condition, and exit with 1 if any does",
      .options =
          {path_option(),
           {.name = "--when", .value_name = "LIST", .help = "Conditions (default: any NaN or Inf)"},
           {.name = "--node", .value_name = "NAME", .help = "Watch this op alone"},
           {.name = "--steps", .value_name = "LIST", .help = "Watch these steps, as in 0|5|10-20"},
           {.name = "--first",
            .help = "Name the earliest op that turns finite inputs into NaN or Inf"},
           {.name = "--json", .help = "Print one JSON object a line instead of text"},
           jobs_option()},
      .examples = {"npudump watch dump --first", "npudump watch dump --when has_nan,max_gt=1e4"},
      .run = run};
}

}  // namespace npurig::tools
