#include "system/debugger/search.h"

#include <algorithm>
#include "system/base/text.h"
#include "system/debugger/catalog.h"
#include "system/debugger/judge.h"
#include "system/format/dump_folder.h"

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

std::string why_nothing_is_watched(const std::string& root, const std::string& node) {
  const Result<Catalog> catalog = Catalog::list(root, "", [](const Place&) { return true; });
  if (!catalog || catalog->files.empty()) return "it holds no tensor to watch";
  std::set<std::string_view> names;
  for (const ListedFile& file : catalog->files) names.insert(file.name.node);
  const auto is_node = [&](std::string_view name) { return is_same_node(name, node); };
  if (node.empty() || node == "*" || std::ranges::any_of(names, is_node))
    return "it holds no tensor to watch in these steps";
  // A converted file has its op's scopes in its name, with underscores between them.
  const std::string flat = dump::flatten(node);
  const auto scoped = std::ranges::find_if(
      names, [&](std::string_view name) { return name == flat || name.ends_with('_' + flat); });
  return fmt::format("no op that it holds for these steps is named {}{}", quote(node),
                     scoped != names.end()
                         ? fmt::format("; did you mean {}?", quote(*scoped))
                         : suggest(node, std::vector(names.begin(), names.end())));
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
    return fail("{}: {}", printable(root), why_nothing_is_watched(root, search.selection.node));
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
  if (hit.nan_count != 0) text += fmt::format(", {} NaN", hit.nan_count);
  if (hit.inf_count != 0) text += fmt::format(", {} Inf", hit.inf_count);
  for (const Parameter& parameter : hit.parameters) {
    if (!parameter.hit) continue;
    text += fmt::format(", {}{} against {}", parameter.name == "param" ? "" : parameter.name + ' ',
                        *parameter.actual_value, parameter.value);
  }
  if (hit.error_code != 0) text += ": it cannot be judged with NaN or Inf";
  return text;
}

}  // namespace npurig::debugger
