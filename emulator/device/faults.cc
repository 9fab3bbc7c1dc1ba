#include "emulator/device/faults.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "emulator/device/call.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/mix.h"
#include "emulator/device/queues.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

bool is_in_scope(const Caller& caller, const FaultRule& rule, const Scope& scope) {
  const State& state = caller.rig.state();
  const std::string_view actor = rule.actor.view();
  // The services make calls of their own, which a rule counts only if it names them.
  const bool is_service_call =
      state.processes[caller.process].role == Role::kDaemon && rule.site <= abi::functions().size();
  if (actor.empty() ? is_service_call : actor != state.tasks[caller.task].actor.view())
    return false;
  const std::string_view channel =
      scope.channel.empty() ? state.queues[scope.queue].name.view() : scope.channel;
  return (rule.devices == 0 || (scope.device < kMaxDevices && scope.device &&
                                (rule.devices >> *scope.device & 1) != 0)) &&
         (rule.channel.view().empty() || rule.channel.view() == channel) &&
         scope.about.find(rule.about.view()) != std::string_view::npos &&
         (rule.not_before == Nanos{} || caller.rig.now() >= rule.not_before) &&
         (rule.after == 0 || state.marks[rule.after]) &&
         (rule.until == 0 || !state.marks[rule.until]);
}

// A function of the seed, the rule and the count alone, so that other rules do not move it.
bool is_lucky(const State& state, const FaultRule& rule, std::uint64_t count) {
  const std::uint64_t random =
      mix(mix(state.settings.seed, &rule - state.fault_rules.data()), count);
  return static_cast<double>(random >> 11) * 0x1p-53 < rule.chance;
}

void lose_queue(Txn& txn, Index queue, const FaultRule& rule) {
  if (queue == 0) --rule.firings;
  if (queue == 0 || !txn.state().queues[queue].in_use()) return;
  txn.set(txn.state().queues[queue].fed_by_scenario, false);
  remove_queue(txn, queue, txn.caller().process);
  empty_trash(txn, txn.caller().process);
}

// Ends the waits on its queues. Later calls find it lost.
void lose_device(Txn& txn, std::uint32_t device) {
  State& state = txn.state();
  state.lost_devices |= std::uint64_t{1} << device;
  for (Index row = 1; row <= state.queues.rows_touched; ++row) {
    Queue& queue = state.queues[row];
    if (!queue.in_use() || queue.device != device) continue;
    txn.set(queue.fed_by_scenario, false);
    txn.add(queue.resets, 1);
    txn.notify(queue.filled);
    txn.notify(queue.drained);
    txn.commit();
  }
}

}  // namespace

const FaultRule* Faults::with(std::uint32_t effects) const {
  const auto found = std::ranges::find_if(
      rules_, [&](const FaultRule* rule) { return (rule->effects & effects) != 0; });
  return found == rules_.end() ? nullptr : *found;
}

int Faults::code() const {
  const FaultRule* rule = with(kFail | kAbsent | kFileError);
  return rule == nullptr ? 0 : rule->code;
}

std::size_t Faults::corrupt(std::span<std::byte> data) const {
  for (const FaultRule* rule : rules_) {
    if ((rule->effects & kCorrupt) == 0) continue;
    const std::span target = data.subspan(std::min<std::uint64_t>(rule->patch_offset, data.size()));
    if ((target.empty() || rule->patch.view().empty()) && rule->kept_bytes >= data.size())
      --rule->firings;
    copy_bytes(bytes_of(rule->patch.view().substr(0, target.size())), target.data());
    data = data.first(std::min<std::uint64_t>(rule->kept_bytes, data.size()));
  }
  return data.size();
}

Faults Faults::match(const Caller& caller, Site site, const Scope& scope) {
  State& state = caller.rig.state();
  Faults faults;
  for (FaultRule& rule : std::span(state.fault_rules.data(), state.fault_rule_count)) {
    if (rule.site != site || !is_in_scope(caller, rule, scope)) continue;
    const std::uint64_t count = ++rule.occasions;
    if (count < rule.first || count > rule.last || !is_lucky(state, rule, count)) continue;
    // Of two rules that fail one call, the first does.
    if (rule.code != 0 && faults.code() != 0) continue;
    ++rule.firings;
    faults.rules_.push_back(&rule);
  }
  return faults;
}

void Faults::carry_out(Txn& txn, const Scope& scope, TraceRecord& record) const {
  State& state = txn.state();
  Nanos stall{};
  for (const FaultRule* rule : rules_) {
    stall += rule->stall;
    if ((rule->effects & (kStall | kHold)) != 0) record.flags |= TraceRecord::kStalled;
    if ((rule->effects & ~kPauses) != 0) record.flags |= TraceRecord::kInjected;
    record.rule = static_cast<std::uint16_t>(rule - state.fault_rules.data() + 1);
    if (rule->mark != 0) set_mark(txn, rule->mark);
  }
  const Nanos end = txn.rig().now() + stall;
  while (wait(txn, state.tasks[txn.caller().task].bell, end, {"the end of an injected stall"})) {
  }
  for (const FaultRule* rule : rules_) {
    while (rule->hold_until != 0 && !state.marks[rule->hold_until]) {
      wait(txn, state.topology, kNever, {"the mark that ends an injected hold"});
    }
  }
  if (const FaultRule* rule = with(kLoseQueue)) lose_queue(txn, scope.queue, *rule);
  if (with(kLoseDevice) != nullptr) lose_device(txn, scope.device.value_or(0) % kMaxDevices);
  if (const FaultRule* rule = with(kSignal)) {
    expect_death(txn, txn.caller().process);
    // A handler may make calls, so the lock is free while it runs.
    txn.without_lock([&] { raise(rule->signal); });
  }
}

Faults strike_now(Txn& txn, Point point, const Scope& scope) {
  if (txn.caller().task == 0) return {};
  Faults faults = Faults::match(txn.caller(), site_of(point), scope);
  if (!faults) return faults;
  TraceRecord& record = trace_point(txn.caller(), point);
  record.result = faults.code();
  faults.carry_out(txn, scope, record);
  if (record.point == point) record.end = txn.rig().now();
  return faults;
}

Faults strike(Caller& caller, Point point, const Scope& scope) {
  if (!has_rule(caller.rig.state(), point)) return {};
  Txn txn(caller);
  return strike_now(txn, point, scope);
}

void set_mark(Txn& txn, Mark mark) {
  txn.state().marks.at(mark) = true;
  txn.notify(txn.state().topology);
}

void apply_rules_to_files(Caller* (*caller)()) {
  static std::atomic<Caller* (*)()> current_caller;
  current_caller = caller;
  NewFile::error_for = [](std::string_view path) {
    Caller* writer = current_caller.load()();
    return writer == nullptr ? 0 : strike(*writer, Point::kFileWrite, {.about = path}).code();
  };
}

}  // namespace npurig::device
