#include "emulator/device/findings.h"

#include <algorithm>
#include <span>

#include "emulator/device/tasks.h"

namespace npurig::device {

void report(Txn& txn, Severity severity, std::string_view kind, Origin origin,
            std::string_view text) {
  State& state = txn.state();
  const std::span known(state.findings.data(), state.finding_count);
  const auto same = std::ranges::find_if(known, [&](const Finding& finding) {
    return finding.kind.view() == kind && finding.origin.task == origin.task &&
           finding.origin.function == origin.function;
  });
  if (same != known.end()) {
    ++same->repeats;
    return;
  }
  // A quarter of the room is kept for leaks and one for errors, so that a flood cannot hide worse.
  if (known.size() >= kMaxFindings / 4 * (2 + static_cast<std::size_t>(severity))) {
    ++state.findings_dropped;
    return;
  }
  Finding& finding = state.findings[known.size()];
  finding.severity = severity;
  finding.kind.assign(kind);
  finding.origin = origin;
  finding.text.assign(fmt::format("{}: {}", describe(state, origin), text));
  std::atomic_signal_fence(std::memory_order_seq_cst);
  ++state.finding_count;
}

void report(Txn& txn, Severity severity, std::string_view kind, std::string_view text) {
  report(txn, severity, kind, txn.caller().origin, text);
}

void report(Caller& caller, Severity severity, std::string_view kind, std::string_view text) {
  Txn txn(caller);
  report(txn, severity, kind, text);
}

std::string describe(const State& state, Origin origin) {
  if (origin.task == 0) return "npurigd";
  std::string task = task_label(state, origin.task);
  if (origin.function == abi::Function::kNone) return task;
  return fmt::format("{} (call {} of {})", abi::info(origin.function).name, origin.call, task);
}

}  // namespace npurig::device
