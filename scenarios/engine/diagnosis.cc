#include "scenarios/engine/diagnosis.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "emulator/device/findings.h"
#include "emulator/device/queues.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/deadlock.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using device::Index;
using device::State;
using device::TraceRecord;

constexpr std::size_t kLastCalls = 5;
constexpr std::size_t kMostListed = 24;

bool is_service(const State& state, Index task) {
  return state.processes[state.tasks[task].process].role == device::Role::kDaemon;
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{}:\n", title);
  for (std::size_t i = 0; i < std::min(lines.size(), kMostListed); ++i)
    text += fmt::format("  {}\n", lines[i]);
  if (lines.size() > kMostListed)
    text += fmt::format("  and {} more\n", lines.size() - kMostListed);
  return text;
}

std::string describe_wait(const device::Rig& rig, Index task) {
  const State& state = rig.state();
  const device::Wait wait = state.tasks[task].wait;
  std::string text = task_label(state, task) + " waits";
  if (wait.call.function != abi::Function::kNone)
    text += fmt::format(" in {}", abi::info(wait.call.function).name);
  text += fmt::format(" for {}", wait.reason.view());
  if (wait.queue.index != 0) text += " " + describe(state.queues[wait.queue.index]);
  if (wait.deadline != device::kNever) {
    text += fmt::format(", for up to {} more",
                        describe_duration(std::max(wait.deadline - rig.now(), {})));
  }
  return text;
}

std::string describe_counters(const device::Queue& queue) {
  const device::QueueCounters& counters = queue.counters;
  return fmt::format("{} holds {} of {}: {} in, {} out, {} refused as full, {} as empty",
                     describe(queue), queue.entries.size.get(), queue.capacity.get(),
                     counters.enqueued.get(), counters.dequeued.get(), counters.refused_full.get(),
                     counters.refused_empty.get());
}

// The outermost calls and those that a fault touched, with repeats folded.
std::string last_calls_of(const State& state, Index task) {
  const std::vector<TraceRecord> records = records_of(state, task);
  std::vector<std::pair<std::string, std::size_t>> calls;
  for (std::size_t left = records.size(); left > 0; --left) {
    const TraceRecord* record = &records[left - 1];
    const bool touched = (record->flags & (TraceRecord::kInjected | TraceRecord::kStalled)) != 0;
    if (!touched && (record->function == abi::Function::kNone || record->depth != 0)) continue;
    std::string call = std::string(record->depth == 0 ? "" : "  ") + describe_call(*record);
    if (calls.empty() || calls.back().first != call) {
      if (calls.size() == kLastCalls) break;
      calls.emplace_back(std::move(call), 0);
    }
    ++calls.back().second;
  }
  std::string text;
  std::ranges::reverse(calls);
  for (const auto& [call, count] : calls) {
    text += fmt::format("\n    {}{}", call, count == 1 ? "" : fmt::format(", {} times", count));
  }
  return text;
}

std::string describe_process(const device::Process& process) {
  return fmt::format("{} (pid {})", printable(process.name.view()), process.pid.get());
}

std::string describe_lock(const State& state) {
  const Index holder = state.lock_holder;
  if (holder == 0 || holder > device::kMaxProcesses || !is_stopped(state.processes[holder].pid))
    return "";
  return fmt::format(
      "{} is stopped while it holds the device's lock, so no other process can make a call.\n",
      describe_process(state.processes[holder]));
}

}  // namespace

std::vector<Index> tasks_of(const State& state) {
  // Rows are scanned, since lists may change under our feet.
  std::vector<Index> tasks(state.tasks.rows_touched);
  std::iota(tasks.begin(), tasks.end(), 1);
  std::ranges::sort(tasks, {}, [&](Index task) { return state.tasks[task].number.get(); });
  return tasks;
}

std::vector<TraceRecord> records_of(const State& state, Index task) {
  const device::TraceRing& ring = state.traces[task];
  const std::uint64_t end = ring.written;
  std::vector<TraceRecord> records;
  for (std::uint64_t at = end - std::min<std::uint64_t>(end, ring.records.size()); at < end; ++at) {
    records.push_back(ring.records[at % ring.records.size()]);
  }
  return records;
}

std::vector<std::pair<std::string_view, std::int64_t>> traced_arguments(const TraceRecord& record) {
  const std::vector<std::string_view> names = abi::parameter_names(abi::info(record.function));
  std::vector<std::pair<std::string_view, std::int64_t>> arguments;
  for (std::size_t position = 0; position < names.size(); ++position) {
    if ((record.value_positions >> position & 1) != 0)
      arguments.emplace_back(names[position], record.values[arguments.size()]);
  }
  return arguments;
}

std::string describe_call(const TraceRecord& record) {
  const std::string faults =
      fmt::format("{}{}", (record.flags & TraceRecord::kStalled) != 0 ? " [injected stall]" : "",
                  (record.flags & TraceRecord::kInjected) != 0 ? " [injected]" : "");
  if (record.point == device::Point::kOp && faults.empty())
    return fmt::format("op {} of step {}", record.values[1] + 1, record.values[2]);
  if (record.point != device::Point::kNone)
    return fmt::format("at {}{}", info(record.point).name, faults);
  if (record.function == abi::Function::kNone)
    return fmt::format("the step on line {} begins", record.values[0]);
  std::string arguments;
  for (const auto& [name, value] : traced_arguments(record))
    arguments += fmt::format("{}{}={}", arguments.empty() ? "" : ", ", name, value);
  const abi::FunctionInfo& function = abi::info(record.function);
  std::string result = abi::describe_code(record.result);
  if (function.returns == abi::Returns::kPointer) result = record.result == 0 ? "ok" : "null";
  return fmt::format(
      "{}({}) {}{}", function.name, arguments,
      (record.flags & TraceRecord::kReturned) != 0 ? "-> " + result : "has not returned", faults);
}

std::string describe_budget(const State& state, Index budget) {
  for (std::uint32_t id = 0; id < state.settings.device_count; ++id) {
    if (state.devices[id].memory == budget) return fmt::format("device {}", id);
  }
  for (Index row = 1; row <= state.groups.rows_touched; ++row) {
    if (state.groups[row].budget == budget) return "group " + quote(state.groups[row].name.view());
  }
  return budget == state.host_memory
             ? "the host"
             : "the pool from " + describe(state, state.budgets[budget].made);
}

std::string describe_holdings(const device::Rig& rig) {
  const State& state = rig.state();
  std::vector<std::string> processes;
  for (Index row = 1; row <= state.processes.rows_touched; ++row) {
    const device::Process& process = state.processes[row];
    if (!process.in_use() || process.role > device::Role::kActor) continue;
    processes.push_back(fmt::format("{} on the {} holds {}", describe_process(process),
                                    process.side == device::Side::kHost ? "host" : "device",
                                    count_of(process.mbufs.size, "buffer")));
  }
  std::vector<std::string> pools;
  for (Index row = 1; row <= state.budgets.rows_touched; ++row) {
    const device::Budget& budget = state.budgets[row];
    if (!budget.in_use() || row == state.host_memory) continue;
    pools.push_back(fmt::format("{}: {} of {} bytes in use", describe_budget(state, row),
                                budget.used_bytes.get(), budget.limit_bytes.get()));
  }
  return section("Processes", processes) + section("Pools", pools);
}

std::string describe_waits(const device::Rig& rig) {
  const State& state = rig.state();
  std::vector<std::string> waits;
  for (const Index task : tasks_of(state)) {
    const device::Task& record = state.tasks[task];
    // The emulator's own threads wait with no call under way whenever they have no work.
    const bool is_idle_service = is_service(state, task) &&
                                 record.wait.deadline == device::kNever &&
                                 record.wait.queue.index == 0;
    if (record.in_use() && record.wait.point_offset != 0 && !is_idle_service) {
      waits.push_back(describe_wait(rig, task));
    }
  }
  std::vector<std::string> queues;
  for (Index queue = 1; queue <= state.queues.rows_touched; ++queue) {
    if (state.queues[queue].in_use()) queues.push_back(describe_counters(state.queues[queue]));
  }
  return describe_lock(state) +
         section(fmt::format("Who waits for what, at {}", describe_duration(rig.now())), waits) +
         section("Queues", queues);
}

std::string describe_last_calls(const device::Rig& rig) {
  std::vector<std::string> tasks;
  for (const Index task : tasks_of(rig.state())) {
    const std::string calls = last_calls_of(rig.state(), task);
    if (!calls.empty()) tasks.push_back(task_label(rig.state(), task) + calls);
  }
  return section("Last calls", tasks);
}

std::string describe_trace(const device::Rig& rig) {
  const State& state = rig.state();
  std::multimap<std::pair<device::Nanos, std::uint64_t>, std::string> lines;
  std::string text;
  for (const Index task : tasks_of(state)) {
    const std::vector<TraceRecord> records = records_of(state, task);
    for (const TraceRecord& record : records) {
      lines.emplace(
          std::pair(record.begin, record.order),
          fmt::format("{:12.6f} {:<24} {:{}}{}\n",
                      std::chrono::duration<double>(record.begin).count(), task_label(state, task),
                      "", 2 * record.depth, describe_call(record)));
    }
    if (const std::uint64_t dropped = state.traces[task].written - records.size()) {
      text += fmt::format("# The first {} of {} are no longer held.\n", count_of(dropped, "record"),
                          task_label(state, task));
    }
  }
  if (const std::size_t dropped = state.tasks_started - state.tasks.rows_touched) {
    text += fmt::format("# The records of {} are no longer held.\n",
                        count_of(dropped, "earlier thread"));
  }
  for (const auto& [when, line] : lines) text += line;
  return text;
}

}  // namespace npurig::engine
