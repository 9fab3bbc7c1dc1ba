#include "emulator/device/call.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <span>

#include "emulator/device/faults.h"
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
    digest(state, {state.tasks[caller.task].number,
                   static_cast<std::int64_t>(record.function) +
                       (static_cast<std::int64_t>(record.point) << 16),
                   record.values[0], record.values[1], record.values[2], record.begin.count()});
  }
  TraceRecord& stored = ring.records[written % kTraceRecordsPerTask];
  stored = record;
  caller.newest_record = &stored;
  ring.written.store(written + 1, std::memory_order_release);
  return stored;
}

}  // namespace

void Call::begin(abi::Reach reach) {
  try {
    if (reach == abi::Reach::kShared) yield(caller_);
    if (reach >= abi::Reach::kForwards) open_record();
    if (has_fault_rule()) apply_fault_rules(reach);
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

Scope Call::scope() const {
  Scope scope;
  std::optional<std::uint32_t> queue;
  const std::vector<std::string_view> names = abi::parameter_names(abi::info(function_));
  for (std::size_t position = 0, next = 0; position < names.size(); ++position) {
    if ((values_.positions >> position & 1) == 0) continue;
    const auto value = static_cast<std::uint32_t>(values_.values[next++]);
    if (names[position] == "device") scope.device = value;
    if (names[position] == "qid") queue = value;
  }
  if (function_ == abi::Function::acltdtCreateChannelWithCapacity && values_.text != nullptr) {
    scope.channel = values_.text;
  }
  if (caller_.complete_scope != nullptr) caller_.complete_scope(caller_, values_.channel, scope);
  if (queue && scope.device && *scope.device < kMaxDevices && *queue < 2 * kQueuesPerDevice) {
    const Txn txn(caller_);
    scope.queue = txn.state().devices[*scope.device].queues[*queue];
  }
  return scope;
}

void Call::apply_fault_rules(abi::Reach reach) {
  State& state = caller_.rig.state();
  const bool is_service = state.processes[caller_.process].role == Role::kDaemon;
  // Beside a program, the actors that play its device are not the subject.
  const bool is_scenery = state.processes[caller_.process].plays_device && !state.settings.lockstep;
  if (state.settings.counts_calls && !is_service && !is_scenery) {
    CallCount& count = state.call_counts[site_of(function_)];
    ++count.all;
    if (caller_.depth == 1) count.was_outermost = true;
  }
  const Site site = site_of(function_);
  const std::span rules(state.fault_rules.data(), state.fault_rule_count);
  const bool needs_scope =
      state.lost_devices != 0 || std::ranges::any_of(rules, [&](const FaultRule& rule) {
        return rule.site == site && (rule.devices != 0 || !rule.channel.view().empty() ||
                                     (rule.effects & (kLoseQueue | kLoseDevice)) != 0);
      });
  const Scope where = needs_scope ? scope() : Scope();
  if (const Faults faults = Faults::match(caller_, site, where)) {
    if (record_ == nullptr) open_record();
    injected_code_ = faults.code();
    Txn txn(caller_);
    faults.carry_out(txn, where, *record_);
  }
  // What is held on a lost device can still be given back.
  const abi::FunctionInfo& function = abi::info(function_);
  if (injected_code_ == 0 && reach == abi::Reach::kShared && !is_service && where.device &&
      (state.lost_devices >> (*where.device % kMaxDevices) & 1) != 0 && !abi::releases(function)) {
    injected_code_ = abi::is_driver_function(function.name) ? DRV_ERROR_INNER_ERR
                                                            : ACL_ERROR_RT_DRV_INTERNAL_ERROR;
    record_->flags |= TraceRecord::kInjected;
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

void trace_step(Caller& caller, int index, int line) {
  // The line is left out of the digest, which a comment in a scenario must not change.
  append(caller, {.flags = TraceRecord::kReturned}).values = {line, index};
}

TraceRecord& trace_point(Caller& caller, Point point, std::array<std::int64_t, 3> values) {
  return append(caller, {.values = values,
                         .call = caller.origin.call,
                         .point = point,
                         .depth = caller.depth,
                         .flags = TraceRecord::kReturned});
}

void trace_injected(Caller& caller, abi::Function function, int code) {
  append(caller, {.result = code,
                  .call = ++caller.origin.call,
                  .function = function,
                  .flags = TraceRecord::kReturned | TraceRecord::kInjected});
}

void trace_data(Caller& caller, std::uint64_t hash) {
  TraceRing& ring = caller.rig.state().traces[caller.task];
  for (std::uint64_t at = ring.written; at > 0 && ring.written - at < kTraceRecordsPerTask; --at) {
    TraceRecord& record = ring.records[(at - 1) % kTraceRecordsPerTask];
    if (record.depth != 0) continue;
    record.data = hash;
    return;
  }
}

std::uint64_t hash_bytes(std::uint64_t seed, ByteView bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void digest_payload(Rig& rig, ByteView payload) {
  if (!rig.settings().lockstep) return;
  digest(rig.state(), {static_cast<std::int64_t>(XXH3_64bits(payload.data(), payload.size()))});
}

}  // namespace npurig::device
