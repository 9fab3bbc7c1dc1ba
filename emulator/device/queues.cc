#include "emulator/device/queues.h"

#include <algorithm>
#include <cstring>

#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/tables.h"
#include "system/base/text.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kSmallestDepth = 2;
constexpr std::uint32_t kLargestDepth = 8192;

std::uint64_t device_bit(std::uint32_t device) { return std::uint64_t{1} << device; }

// Why the caller cannot use the queues of a device, if it cannot.
drvError_t check_ready(Txn& txn, std::uint32_t device) {
  const Process& process = txn.process();
  if (device >= txn.rig().settings().device_count) return DRV_ERROR_INVALID_VALUE;
  if (process.schedulers[device] == 0) return DRV_ERROR_INNER_ERR;
  return (process.queue_devices & device_bit(device)) == 0 ? DRV_ERROR_UNINIT : DRV_ERROR_NONE;
}

// Ids are tried in rotation, so that a stale one does not soon name another queue.
std::optional<std::uint32_t> take_free_id(Txn& txn, Device& device) {
  for (std::uint32_t step = 0; step < kQueuesPerDevice; ++step) {
    const std::uint32_t id = (device.next_queue_id + step) % kQueuesPerDevice;
    if (device.queues[id] != 0) continue;
    txn.set(device.next_queue_id, id + 1);
    return id;
  }
  return std::nullopt;
}

void configure(Queue& queue, const QueueAttr& attributes, const Settings& settings) {
  for (auto* counter :
       {&queue.counters.enqueued, &queue.counters.dequeued, &queue.counters.refused_full,
        &queue.counters.refused_empty, &queue.counters.overwritten, &queue.counters.expired}) {
    counter->initialize(0);
  }
  queue.name.assign(attributes.name);
  queue.depth.initialize(attributes.depth);
  queue.capacity.initialize(attributes.overWriteFlag
                                ? std::max(attributes.depth - 2, 1U)
                                : attributes.depth - (settings.queues_use_last_slot ? 0 : 1));
  queue.work_mode.initialize(std::max<std::uint32_t>(attributes.workMode, QUEUE_MODE_PUSH));
  queue.overwrites.initialize(attributes.overWriteFlag);
  queue.drops_old.initialize(attributes.flowCtrlFlag);
  queue.max_age.initialize(std::chrono::milliseconds(attributes.flowCtrlDropTime));
  queue.fed_by_scenario.initialize(false);
  queue.asked_when_empty.initialize(false);
}

// Moves all entries to the trash of `cleaner`, and ends all waits.
void drop_entries(Txn& txn, Queue& queue, Index cleaner) {
  State& state = txn.state();
  if (queue.fed_by_scenario && queue.entries.size != 0) {
    report(txn, Severity::kError, "unreceived entries", queue.made,
           fmt::format("nobody received the last {} emitted to {}",
                       count_of(queue.entries.size, "entry", "entries"), describe(queue)));
  }
  splice(txn, state.mbufs, state.processes[cleaner].trash, queue.entries);
  txn.add(queue.resets, 1);
  txn.notify(queue.filled);
  txn.notify(queue.drained);
}

}  // namespace

drvError_t init_queues(Caller& caller, std::uint32_t device) {
  Txn txn(caller);
  switch (check_ready(txn, device)) {
    case DRV_ERROR_NONE: return DRV_ERROR_REPEATED_INIT;
    case DRV_ERROR_INVALID_VALUE: return DRV_ERROR_INVALID_DEVICE;
    case DRV_ERROR_UNINIT: break;
    default: return DRV_ERROR_INNER_ERR;
  }
  txn.set(txn.process().queue_devices, txn.process().queue_devices | device_bit(device));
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
  if (const drvError_t error = check_ready(txn, device)) return error;
  const std::optional<std::uint32_t> free_id = take_free_id(txn, state.devices[device]);
  if (!free_id) return DRV_ERROR_OVER_LIMIT;
  const Index index = acquire(txn, state.queues);
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;

  Queue& queue = state.queues[index];
  configure(queue, attributes, state.settings);
  queue.device.initialize(device);
  queue.id.initialize(*free_id);
  queue.owner.initialize(txn.process().schedulers[device]);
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
  if (index == 0) return error == DRV_ERROR_NOT_EXIST ? DRV_ERROR_NONE : error;
  remove_queue(txn, index, caller.process);
  empty_trash(txn, caller.process);
  return DRV_ERROR_NONE;
}

drvError_t reset_queue(Caller& caller, QueueAddress address) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (index == 0) return error == DRV_ERROR_INVALID_VALUE ? DRV_ERROR_INVALID_DEVICE : error;
  drop_entries(txn, txn.state().queues[index], caller.process);
  empty_trash(txn, caller.process);
  return DRV_ERROR_NONE;
}

drvError_t query_queue(Caller& caller, QueueAddress address, QueueInfo& info) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (index != 0) info.size = static_cast<int>(txn.state().queues[index].entries.size);
  return error;
}

FoundQueue find_queue(Txn& txn, QueueAddress address) {
  const State& state = txn.state();
  const Process& process = txn.process();
  const bool exists = address.device < state.settings.device_count && address.id < kQueuesPerDevice;
  const Index index = exists ? state.devices[address.device].queues[address.id].get() : 0;
  if (index != 0 &&
      (process.plays_device || state.queues[index].owner == process.schedulers[address.device])) {
    return {.index = index};
  }
  const drvError_t error = process.plays_device ? DRV_ERROR_NONE : check_ready(txn, address.device);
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
  txn.notify(record.filled);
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

Index pop_entry(Txn& txn, Index queue) {
  Queue& record = txn.state().queues[queue];
  txn.add(record.counters.dequeued, 1);
  txn.notify(record.drained);
  return pop_front(txn, txn.state().mbufs, record.entries);
}

void remove_queue(Txn& txn, Index queue, Index cleaner) {
  State& state = txn.state();
  Queue& record = state.queues[queue];
  drop_entries(txn, record, cleaner);
  txn.set(state.devices[record.device].queues[record.id], 0);
  unlink(txn, state.queues, state.processes[record.owner].queues, queue);
  release(txn, state.queues, queue);
  txn.notify(state.topology);
}

std::string describe(const Queue& queue) {
  return fmt::format("queue {} (id {} on device {})", quote(queue.name.view()), queue.id.get(),
                     queue.device.get());
}

}  // namespace npurig::device
