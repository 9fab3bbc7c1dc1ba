#include "scenarios/engine/tally.h"

#include <filesystem>

#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/step_traits.h"

namespace npurig::engine {
namespace {

namespace fs = std::filesystem;

}  // namespace

Activity tally(const device::State& state, const Script& script, const Board& board,
               const Folder& output) {
  Activity activity;
  for (const abi::FunctionInfo& function : abi::functions()) {
    const device::CallCount& count = state.call_counts[device::site_of(function.id)];
    if (count.all != 0) activity.calls.emplace(function.name, count.all);
    if (count.was_outermost) activity.outermost_calls.emplace(function.name);
  }
  for (const device::FaultRule& rule :
       std::span(state.fault_rules.data(), state.fault_rule_count)) {
    for (const std::string_view kind : kinds_of(rule.firings == 0 ? 0 : rule.effects))
      activity.fault_kinds.emplace(kind);
  }
  for (int actor = 0; actor < script.scenario.actor_size(); ++actor) {
    const auto& steps = script.scenario.actor(actor).step();
    for (int at = 0; at < std::min<int>(board.actors()[actor].step + 1, steps.size()); ++at)
      activity.fault_kinds.emplace(traits_of(steps[at]).fault_kind);
  }
  activity.fault_kinds.erase("");
  for (const device::Index task : tasks_of(state)) {
    for (const device::TraceRecord& record : records_of(state, task)) {
      if (record.function != abi::Function::kNone && record.result > 0)
        activity.codes.insert(record.result);
    }
  }
  for (device::Index row = 1; row <= state.queues.rows_touched; ++row) {
    activity.entries_sent += state.queues[row].counters.enqueued;
    activity.entries_received += state.queues[row].counters.dequeued;
  }
  std::error_code error;
  for (fs::recursive_directory_iterator entry(output.path(), error), end;
       state.settings.counts_calls && !error && entry != end; entry.increment(error)) {
    activity.files_written += entry->is_directory(error) ? 0 : 1;
  }
  return activity;
}

}  // namespace npurig::engine
