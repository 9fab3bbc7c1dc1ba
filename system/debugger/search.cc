#include "system/debugger/search.h"

#include "system/base/text.h"

namespace npurig::debugger {
namespace {

Result<Report> run(const std::string& root, const Search& search, std::size_t threads) {
  NPURIG_ASSIGN(Debugger session, Debugger::open(root, {.threads = threads, .every_run = true}));
  if (search.first) return session.first_non_finite(search.selection.iterations);
  NPURIG_ASSIGN(auto watchpoints, parse_conditions(search.conditions.empty() ? "general_overflow"
                                                                             : search.conditions));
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
  const std::size_t unjudged = std::erase_if(report.hits, [](const Hit& hit) {
    return hit.error_code == kNoPrevious || hit.error_code == kNoHistory;
  });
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
