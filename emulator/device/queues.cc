#include "emulator/device/queues.h"

#include <algorithm>
#include <cstring>

#include "emulator/device/faults.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/routes.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"
#include "system/base/text.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kSmallestDepth = 2;
constexpr std::uint32_t kLargestDepth = 8192;

std::uint64_t device_bit(std::uint32_t device) { return std::uint64_t{1} << device; }

// Ids are tried in rotation, so that a stale one does not soon name another queue.
std::optional<std::uint32_t> take_free_id(Txn& txn, Device& device, std::uint32_t range) {
  for (std::uint32_t step = 0; step < kQueuesPerDevice; ++step) {
    const std::uint32_t number = (device.next_queue_id[range] + step) % kQueuesPerDevice;
    if (device.queues[(range * kQueuesPerDevice) + number] != 0) continue;
    txn.set(device.next_queue_id[range], number + 1);
    return (range * kQueuesPerDevice) + number;
  }
  return std::nullopt;
}

void configure(Queue& queue, const QueueAttr& attributes, bool uses_last_slot) {
  std::memset(static_cast<void*>(&queue.counters), 0, sizeof queue.counters);
  queue.name.assign(attributes.name);
  queue.depth.initialize(attributes.depth);
  queue.capacity.initialize(attributes.overWriteFlag ? std::max(attributes.depth - 2, 1U)
                                                     : attributes.depth - (uses_last_slot ? 0 : 1));
  queue.work_mode.initialize(std::max<std::uint32_t>(attributes.workMode, QUEUE_MODE_PUSH));
  queue.overwrites.initialize(attributes.overWriteFlag);
  queue.drops_old.initialize(attributes.flowCtrlFlag);
  queue.max_age.initialize(std::chrono::milliseconds(attributes.flowCtrlDropTime));
  queue.last_enqueue.initialize({});
  queue.last_dequeue.initialize({});
  queue.fed_by_scenario.initialize(false);
  queue.asked_when_empty.initialize(false);
}

void trace_depth(const Txn& txn, Index queue) {
  TraceRecord* record = txn.caller().newest_record;
  if (record == nullptr) return;
  record->queue = queue;
  record->queue_entries = txn.state().queues[queue].entries.size;
}

// Moves all entries to the trash of `cleaner`, and ends all waits.
void drop_entries(Txn& txn, Queue& queue, Index cleaner) {
  State& state = txn.state();
  if (queue.fed_by_scenario && queue.entries.size != 0) {
    txn.set(queue.has_reported_loss, true);
    report(txn, Severity::kError, "unreceived entries", queue.made,
           fmt::format("nobody received the last {} emitted to {}",
                       count_of(queue.entries.size, "entry", "entries"), describe(queue)));
  }
  splice(txn, state.mbufs, state.processes[cleaner].trash, queue.entries);
  splice(txn, state.mbufs, state.processes[cleaner].trash, queue.overtaken);
  txn.add(queue.resets, 1);
  txn.notify(queue.filled);
  txn.notify(queue.drained);
  if (queue.route_count != 0) txn.notify(state.routing_bell);
}

// On hardware such a call goes on using a handle that is being freed.
void report_waiters(Txn& txn, Index queue) {
  const State& state = txn.state();
  const Ref ref = state.queues.ref(queue);
  const Index waiter = find_in(state.tasks, state.live_tasks, [&](const Task& task) {
    return task.wait.point_offset != 0 && task.wait.queue == ref && task.side == Side::kHost &&
           task.wait.call.function != abi::Function::kNone;
  });
  if (waiter == 0) return;
  report(txn, Severity::kError, "destroy under a waiter",
         fmt::format("{} is still waiting on {}, from {}",
                     describe(state, state.tasks[waiter].wait.call), describe(state.queues[queue]),
                     describe(state, state.queues[queue].made)));
}

}  // namespace

drvError_t check_ready(Txn& txn, std::uint32_t device, bool local) {
  const Process& process = txn.process();
  if (device >= txn.rig().settings().device_count) return DRV_ERROR_INVALID_VALUE;
  if (!local && process.schedulers[device] == 0) return DRV_ERROR_INNER_ERR;
  return (process.queue_devices & device_bit(device)) == 0 ? DRV_ERROR_UNINIT : DRV_ERROR_NONE;
}

drvError_t init_queues(Caller& caller, std::uint32_t device) {
  Txn txn(caller);
  Process& process = txn.process();
  switch (check_ready(txn, device, caller.side == Side::kDevice || process.local_queues)) {
    case DRV_ERROR_NONE: return DRV_ERROR_REPEATED_INIT;
    case DRV_ERROR_INVALID_VALUE: return DRV_ERROR_INVALID_DEVICE;
    case DRV_ERROR_UNINIT: break;
    default: return DRV_ERROR_INNER_ERR;
  }
  txn.set(process.queue_devices, process.queue_devices | device_bit(device));
  return DRV_ERROR_NONE;
}

drvError_t create_queue(Caller& caller, std::uint32_t device, const QueueAttr& attributes,
                        std::uint32_t& id) {
  if (attributes.depth < kSmallestDepth || attributes.depth > kLargestDepth ||
      attributes.workMode > QUEUE_MODE_PULL ||
      strnlen(attributes.name, sizeof attributes.name) == sizeof attributes.name) {
    return DRV_ERROR_INVALID_VALUE;
  }
  Txn txn(caller);
  State& state = txn.state();
  const bool host_local = caller.side == Side::kHost && txn.process().local_queues &&
                          attributes.deploy_type == LOCAL_QUEUE_DEPLOY;
  const bool local = host_local || caller.side == Side::kDevice;
  if (const drvError_t error = check_ready(txn, device, local)) return error;
  if (local && txn.process().memory == 0) return DRV_ERROR_OUT_OF_MEMORY;
  const std::optional<std::uint32_t> free_id =
      take_free_id(txn, state.devices[device], host_local ? 1 : 0);
  if (!free_id) return DRV_ERROR_OVER_LIMIT;
  const Index index = acquire(txn, state.queues);
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;

  Queue& queue = state.queues[index];
  configure(queue, attributes, !local && state.settings.queues_use_last_slot);
  queue.local.initialize(local);
  queue.device.initialize(device);
  queue.id.initialize(*free_id);
  queue.owner.initialize(local ? caller.process : txn.process().schedulers[device].get());
  queue.made.initialize(caller.origin);
  push_back(txn, state.queues, state.processes[queue.owner].queues, index);
  txn.set(state.devices[device].queues[*free_id], index);
  txn.notify(state.topology);
  id = *free_id;
  return DRV_ERROR_NONE;
}

drvError_t destroy_queue(Caller& caller, QueueAddress address) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (error == DRV_ERROR_NOT_EXIST) {
    const bool is_anothers = queue_at(txn.state(), address) != 0 && is_local_id(txn, address.id);
    return is_anothers ? DRV_ERROR_INNER_ERR : DRV_ERROR_NONE;
  }
  if (index == 0) return error;
  report_waiters(txn, index);
  remove_queue(txn, index, caller.process);
  empty_trash(txn, caller.process);
  return DRV_ERROR_NONE;
}

drvError_t reset_queue(Caller& caller, QueueAddress address) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (index == 0) return error == DRV_ERROR_INVALID_VALUE ? DRV_ERROR_INVALID_DEVICE : error;
  drop_entries(txn, txn.state().queues[index], caller.process);
  announce_room(txn, index);
  empty_trash(txn, caller.process);
  return DRV_ERROR_NONE;
}

Index queue_at(const State& state, QueueAddress address) {
  if (address.device >= state.settings.device_count || address.id >= 2 * kQueuesPerDevice) return 0;
  return state.devices[address.device].queues[address.id];
}

Index attachment_to(const Txn& txn, const Queue& queue) {
  const Ref self = txn.state().processes.ref(txn.caller().process);
  return find_in(txn.state().grants, queue.grants,
                 [&](const Grant& grant) { return grant.attached == self; });
}

FoundQueue find_queue(Txn& txn, QueueAddress address, Deployment needed) {
  const Process& process = txn.process();
  const Index index = queue_at(txn.state(), address);
  const Queue& queue = txn.state().queues[index];
  const bool local =
      index != 0 && process.plays_device ? queue.local.get() : is_local_id(txn, address.id);
  if (needed != Deployment::kAny && local != (needed == Deployment::kLocal))
    return {.error = DRV_ERROR_NOT_SUPPORT};
  if (index != 0 && queue.local == local &&
      (local ? queue.owner == txn.caller().process || attachment_to(txn, queue) != 0
             : process.plays_device || queue.owner == process.schedulers[address.device])) {
    return {.index = index};
  }
  const drvError_t error =
      process.plays_device ? DRV_ERROR_NONE : check_ready(txn, address.device, local);
  return {.error = error != DRV_ERROR_NONE ? error : DRV_ERROR_NOT_EXIST};
}

void push_entry(Txn& txn, Index queue, Index mbuf) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  if (record.entries.size >= record.capacity) {
    discard(txn, pop_front(txn, state.mbufs, record.entries));
    txn.add(record.counters.overwritten, 1);
  }
  push_back(txn, state.mbufs, record.entries, mbuf);
  txn.add(record.counters.enqueued, 1);
  trace_depth(txn, queue);
  txn.notify(record.filled);
  if (record.route_count != 0) txn.notify(state.routing_bell);
  if (record.subscriptions[0] != 0 || record.subscriptions[1] != 0) announce_entry(txn, queue);
}

void drop_expired(Txn& txn, Index queue) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  if (!record.drops_old) return;
  const Nanos now = txn.rig().now();
  while (record.entries.size > 1 &&
         now - state.mbufs[record.entries.head].stamp.get() >= record.max_age.get()) {
    discard(txn, pop_front(txn, state.mbufs, record.entries));
    txn.add(record.counters.expired, 1);
    txn.notify(record.drained);
    txn.commit();
  }
}

void admit_entry(Txn& txn, Index queue, Index mbuf, const Faults& faults) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  if (faults) [[unlikely]] {
    if (faults.with(kDrop) != nullptr) return discard(txn, mbuf);
    MbufRecord& entry = state.mbufs[mbuf];
    const std::span payload = payload_of(txn.rig(), entry);
    if (const std::size_t kept = faults.corrupt(payload); kept < payload.size()) {
      txn.set(entry.length, std::min<std::uint64_t>(entry.length, kept));
      if (!record.local) txn.set(entry.built_bytes, kept);
    }
    if (faults.with(kReorder) != nullptr)
      return push_back(txn, state.mbufs, record.overtaken, mbuf);
  }
  push_entry(txn, queue, mbuf);
  if (record.overtaken.size == 0) [[likely]]
    return;
  // They have had their turn to wait for room, so they may overfill the queue.
  txn.add(record.counters.enqueued, record.overtaken.size);
  splice(txn, state.mbufs, record.entries, record.overtaken);
}

Index pop_entry(Txn& txn, Index queue) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  const Index entry = pop_front(txn, state.mbufs, record.entries);
  txn.add(record.counters.dequeued, 1);
  trace_depth(txn, queue);
  txn.notify(record.drained);
  if (record.route_count != 0) txn.notify(state.routing_bell);
  if (record.subscriptions[QUEUE_F2NF_EVENT] != 0) announce_room(txn, queue);
  return entry;
}

void remove_queue(Txn& txn, Index queue, Index cleaner) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  remove_routes_of(txn, queue);
  while (record.grants.size != 0) {
    release(txn, state.grants, pop_front(txn, state.grants, record.grants));
    txn.commit();
  }
  for (const Index subscription : record.subscriptions) {
    if (subscription != 0) remove_subscription(txn, subscription);
  }
  drop_entries(txn, record, cleaner);
  txn.set(state.devices[record.device].queues[record.id], 0);
  unlink(txn, state.queues, state.processes[record.owner].queues, queue);
  // Its counters stay readable for a scenario's checks.
  release(txn, state.queues, queue, Reuse::kLate);
  txn.notify(state.topology);
  txn.commit();
}

std::string describe(const Queue& queue) {
  return fmt::format("queue {} (id {} on device {})", quote(queue.name.view()), queue.id.get(),
                     queue.device.get());
}

}  // namespace npurig::device
