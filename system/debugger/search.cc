#include "system/debugger/search.h"

#include "system/base/text.h"
#include "system/debugger/judge.h"

namespace npurig::debugger {
namespace {

std::string_view conditions_of(const Search& search) {
  return search.conditions.empty() ? "general_overflow" : std::string_view(search.conditions);
}

// Requires: one valid condition.
std::string_view what_it_needs(std::string_view text) {
  const Condition condition = parse_conditions(text)->front().condition;
  if (condition == Condition::kIsOverflow) return "a task in the name of its file";
  if (condition == Condition::kInit) return "numbers in a folder named init";
  return needs_previous(condition) ? "a like one in the step before" : "numbers";
}

Result<Report> run(const std::string& root, const Search& search, std::size_t threads) {
  NPURIG_ASSIGN(Debugger session, Debugger::open(root, {.threads = threads, .every_run = true}));
  if (search.first) return session.first_non_finite(search.selection.iterations);
  NPURIG_ASSIGN(auto watchpoints, parse_conditions(conditions_of(search)));
  std::uint32_t id = 0;
  for (Watchpoint& watchpoint : watchpoints) {
    const std::string& node = search.selection.node;
    watchpoint.nodes = {{.name = node, .is_output = false}, {.name = node}};
    NPURIG_TRY(session.add_watchpoint(id++, std::move(watchpoint)));
  }
  return session.check_all(search.selection.iterations);
}

}  // namespace

Result<SearchResult> search(const std::string& root, const Search& search, std::size_t threads) {
  NPURIG_ASSIGN(Report report, run(root, search, threads));
  if (report.watched_tensors == 0 && report.errors.empty()) {
    return fail("{}: it holds no tensor to watch", printable(root));
  }
  const std::vector conditions = split(conditions_of(search), ',');
  for (std::uint32_t id = 0; id < conditions.size() && report.errors.empty(); ++id) {
    if (report.judging_watchpoints.contains(id)) continue;
    report.errors.push_back(fmt::format("{} could be held against no tensor, since none has {}",
                                        conditions[id], what_it_needs(conditions[id])));
  }
  const std::size_t unjudged =
      std::erase_if(report.hits, [](const Hit& hit) { return lacks_previous(hit.error_code); });
  return SearchResult{std::move(report), unjudged};
}

std::string describe(const TensorId& id) {
  return fmt::format("step {}, rank {}: {} {} {}",
                     id.iteration == kInitIteration ? "init" : std::to_string(id.iteration),
                     id.rank_id, printable(id.node_name), id.is_output ? "output" : "input",
                     id.slot);
}

std::string describe_condition(const Hit& hit) {
  std::string text(condition_name(hit.condition));
  for (const Parameter& parameter : hit.parameters) {
    if (!parameter.hit) continue;
    text += fmt::format(", {}{} against {}", parameter.name == "param" ? "" : parameter.name + ' ',
                        *parameter.actual_value, parameter.value);
  }
  if (hit.error_code != 0) text += " cannot be judged, since the tensor holds NaN or Inf";
  return text;
}

}  // namespace npurig::debugger
