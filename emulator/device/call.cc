#include "emulator/device/call.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <span>

#include "emulator/device/mix.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

// Requires: lockstep. Only the running task gets here, so no lock is needed.
void digest(State& state, std::initializer_list<std::int64_t> words) {
  for (const std::int64_t word : words) state.digest = mix(state.digest, word);
}

TraceRecord& append(Caller& caller, TraceRecord record) {
  State& state = caller.rig.state();
  TraceRing& ring = state.traces[caller.task];
  const std::uint64_t written = ring.written.load(std::memory_order_relaxed);
  // Reading the real clock costs as much as a small call, so inner calls share their caller's time.
  const bool shares_time = record.depth > 0 && written > 0 && !state.settings.lockstep;
  record.begin =
      shares_time ? ring.records[(written - 1) % kTraceRecordsPerTask].begin : caller.rig.now();
  record.end = record.begin;
  if (state.settings.lockstep) {
    record.order = ++state.trace_order;
    digest(state, {state.tasks[caller.task].number, static_cast<std::int64_t>(record.function),
                   record.values[0], record.values[1], record.values[2], record.begin.count()});
  }
  TraceRecord& stored = ring.records[written % kTraceRecordsPerTask];
  stored = record;
  ring.written.store(written + 1, std::memory_order_release);
  return stored;
}

}  // namespace

void Call::begin(abi::Reach reach) {
  try {
    if (reach == abi::Reach::kShared) yield(caller_);
    if (reach != abi::Reach::kLocal) open_record();
    if (has_fault_rule()) apply_fault_rules();
  } catch (...) {
    --caller_.depth;  // The destructor does not run.
    throw;
  }
}

void Call::open_record() {
  record_ = &append(caller_, {.values = values_.values,
                              .call = caller_.origin.call,
                              .function = function_,
                              .value_positions = values_.positions,
                              .depth = static_cast<std::uint8_t>(caller_.depth - 1)});
}

void Call::apply_fault_rules() {
  State& state = caller_.rig.state();
  const std::string_view actor = state.tasks[caller_.task].actor.view();
  const bool is_service = state.processes[caller_.process].role == Role::kDaemon;
  Nanos stall{};
  for (FaultRule& rule : std::span(state.fault_rules.data(), state.fault_rule_count)) {
    if (rule.function != function_) continue;
    // The services make calls of their own, which a rule counts only if it names them.
    if (rule.actor.view().empty() ? is_service : rule.actor.view() != actor) continue;
    const std::uint64_t count = ++rule.calls;
    if (rule.nth != 0 && count != rule.nth) continue;
    // Of two rules that fail one call, the first does.
    if (rule.code != 0 && injected_code_ != 0) continue;
    ++rule.firings;
    stall += rule.stall;
    if (rule.code != 0) injected_code_ = rule.code;
  }
  if (injected_code_ == 0 && stall == Nanos{}) return;
  if (record_ == nullptr) open_record();
  if (injected_code_ != 0) record_->flags |= TraceRecord::kInjected;
  if (stall != Nanos{}) {
    record_->flags |= TraceRecord::kStalled;
    sleep_until(caller_, caller_.rig.now() + stall, "the end of an injected stall");
  }
}

void Call::end(int result) {
  if (record_ == nullptr) open_record();
  // A call with thousands of calls inside it has lost its place in the ring.
  if (record_->function != function_ || record_->call != caller_.origin.call) return;
  State& state = caller_.rig.state();
  record_->result = result;
  record_->flags |= TraceRecord::kReturned;
  if (record_->depth == 0 || state.settings.lockstep) record_->end = caller_.rig.now();
  if (state.settings.lockstep) {
    digest(state, {state.tasks[caller_.task].number, result, record_->end.count()});
  }
}

void trace_step(Caller& caller, int line) {
  // The line is left out of the digest, which a comment in a scenario must not change.
  append(caller, {.flags = TraceRecord::kReturned}).values[0] = line;
}

void digest_payload(Rig& rig, ByteView payload) {
  if (!rig.settings().lockstep) return;
  digest(rig.state(), {static_cast<std::int64_t>(XXH3_64bits(payload.data(), payload.size()))});
}

}  // namespace npurig::device
