#include "scenarios/engine/timeline.h"

#include "emulator/device/queues.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/scenario_text.h"
#include "scenarios/engine/step_traits.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using device::Index;
using device::TraceRecord;

// Virtual time stands still during a call. So that calls can be seen, and in their order, each
// record of a lockstep run moves all later ones by this much.
constexpr std::uint64_t kNsPerRecord = 1000;

std::string microseconds(std::uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

class Timeline {
 public:
  Timeline(const device::Rig& rig, const Script& script)
      : rig_(rig), state_(rig.state()), script_(script) {}

  std::string write(const Report& report) {
    event(R"("ph": "M", "name": "process_name", "args": {{"name": {}}})", json_string(report.name));
    std::uint64_t lost = state_.tasks_started - state_.tasks.rows_touched;
    for (const Index task : tasks_of(state_)) {
      const std::vector<TraceRecord> records = records_of(state_, task);
      lost += state_.traces[task].written - records.size();
      if (!records.empty()) add_lane(task, records);
    }
    for (const std::string& problem : report.problems) {
      event(
          R"("ph": "i", "s": "g", "tid": 0, "cat": "failure", "name": "FAILURE", "ts": {}, "args": {{"problem": {}}})",
          microseconds(end_of_run()), json_string(problem));
    }
    return fmt::format(
        R"({{"otherData": {{"npurig_trace": 1, "target": {}, "seed": {}, "is_whole": {}, "has_data": {}}}, "traceEvents": [{}]}})"
        "\n",
        json_string(report.target), report.seed, lost == 0, state_.settings.hashes_data, events_);
  }

 private:
  template <class... Args>
  void event(fmt::format_string<Args...> format, Args&&... args) {
    events_ += fmt::format("{}\n{{\"pid\": 1, {}}}", events_.empty() ? "" : ",",
                           fmt::format(format, std::forward<Args>(args)...));
  }

  [[nodiscard]] std::uint64_t end_of_run() const {
    return rig_.now().count() + ((state_.trace_order + 1) * kNsPerRecord);
  }

  void add_lane(Index task, const std::vector<TraceRecord>& records) {
    const device::Task& owner = state_.tasks[task];
    const std::uint32_t lane = owner.number;
    event(R"("ph": "M", "tid": {}, "name": "thread_name", "args": {{"name": {}, "side": "{}"}})",
          lane, json_string(task_label(state_, task)),
          owner.side == device::Side::kHost ? "host" : "device");
    for (std::size_t i = 0; i < records.size(); ++i) {
      const TraceRecord& record = records[i];
      const auto next =
          std::find_if(records.begin() + static_cast<std::ptrdiff_t>(i) + 1, records.end(),
                       [&](const TraceRecord& later) { return later.depth <= record.depth; });
      const std::uint64_t begin = record.begin.count() + (record.order * kNsPerRecord);
      const std::uint64_t next_order = next == records.end() ? state_.trace_order + 1 : next->order;
      const bool has_returned = (record.flags & TraceRecord::kReturned) != 0;
      const std::uint64_t end =
          has_returned
              ? record.end.count() + (record.order == 0 ? 0 : (next_order * kNsPerRecord) - 1)
              : end_of_run();
      add_record(lane, record, begin, std::max(begin, end));
      if (record.function == abi::Function::kNone && record.point == device::Point::kNone)
        add_step(owner, record, begin);
    }
  }

  void add_record(std::uint32_t lane, const TraceRecord& record, std::uint64_t begin,
                  std::uint64_t end) {
    const bool is_call = record.function != abi::Function::kNone;
    const bool is_fault = (record.flags & (TraceRecord::kInjected | TraceRecord::kStalled)) != 0;
    if (is_call) {
      event(
          R"("ph": "X", "tid": {}, "cat": "call", "name": "{}", "ts": {}, "dur": {}, "args": {{{}}})",
          lane, abi::info(record.function).name, microseconds(begin), microseconds(end - begin),
          arguments_of(record));
    } else if (record.point == device::Point::kOp && !is_fault) {
      const auto& op = script_.scenario.model(static_cast<int>(record.values[0]))
                           .op(static_cast<int>(record.values[1]));
      event(
          R"("ph": "X", "tid": {}, "cat": "op", "name": {}, "ts": {}, "dur": {}, "args": {{"step": {}}})",
          lane, json_string(op.name()), microseconds(begin), microseconds(end - begin),
          record.values[2]);
    }
    if (is_fault ||
        (!is_call && record.point > device::Point::kNone && record.point != device::Point::kOp)) {
      add_mark(lane, is_fault, describe_call(record), rule_of(record), begin);
    }
    if (record.queue != 0)
      add_counter(describe(state_.queues[record.queue]), "entries", record.queue_entries, end);
    if (record.budget != 0)
      add_counter(describe_budget(state_, record.budget), "bytes", record.budget_bytes, end);
  }

  void add_step(const device::Task& owner, const TraceRecord& record, std::uint64_t time) {
    const auto [line, index, unused] = record.values;
    const scenario::Step& step = script_.scenario.actor(script_.actor_named(owner.actor.view()))
                                     .step(static_cast<int>(index));
    add_mark(owner.number, !traits_of(step).fault_kind.empty(),
             fmt::format("step {} ({})", index + 1, chosen_field(step)),
             fmt::format("line {}", line), time);
  }

  [[nodiscard]] std::string rule_of(const TraceRecord& record) const {
    if (record.rule == 0) return "";
    // The fixture adds rules that the script does not have.
    return record.rule > script_.faults.size()
               ? std::string(state_.fault_rules[record.rule - 1].origin.view())
               : to_line(script_.faults[record.rule - 1].rule);
  }

  void add_mark(std::uint32_t lane, bool is_fault, const std::string& name,
                const std::string& origin, std::uint64_t time) {
    event(
        R"("ph": "i", "s": "t", "tid": {}, "cat": "{}", "name": {}, "ts": {}, "args": {{"from": {}}})",
        lane, is_fault ? "fault" : "step", json_string((is_fault ? "FAULT: " : "") + name),
        microseconds(time), json_string(origin));
  }

  void add_counter(const std::string& name, std::string_view unit, std::uint64_t value,
                   std::uint64_t time) {
    event(R"("ph": "C", "name": {}, "ts": {}, "args": {{"{}": {}}})", json_string(name),
          microseconds(time), unit, value);
  }

  static std::string arguments_of(const TraceRecord& record) {
    std::string text = fmt::format(R"("depth": {})", record.depth);
    for (const auto& [name, value] : traced_arguments(record))
      text += fmt::format(R"(, "{}": {})", name, value);
    if ((record.flags & TraceRecord::kReturned) != 0)
      text += fmt::format(R"(, "result": {})", record.result);
    if ((record.flags & TraceRecord::kInjected) != 0) text += R"(, "injected": true)";
    if (record.data != 0) text += fmt::format(R"(, "data": "{:016x}")", record.data);
    return text;
  }

  const device::Rig& rig_;
  const device::State& state_;
  const Script& script_;
  std::string events_;
};

}  // namespace

std::string to_timeline(const device::Rig& rig, const Script& script, const Report& report) {
  return Timeline(rig, script).write(report);
}

}  // namespace npurig::engine
