#include "emulator/device/local_queues.h"

#include <bit>

#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/mbufs.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

// The local queue at `address`, if it has an entry that is not too old.
FoundQueue find_filled(Txn& txn, QueueAddress address) {
  const FoundQueue found = find_queue(txn, address, Deployment::kLocal);
  if (found.index == 0) return found;
  if (txn.state().queues[found.index].entries.size == 0) {
    txn.add(txn.state().queues[found.index].counters.refused_empty, 1);
    note_found_empty(txn, found.index);
    return {.error = DRV_ERROR_QUEUE_EMPTY};
  }
  drop_expired(txn, found.index);
  return found;
}

// Null if there are too many.
Grant* grant_for(Txn& txn, Queue& queue, std::int32_t pid) {
  State& state = txn.state();
  Index index =
      find_in(state.grants, queue.grants, [&](const Grant& grant) { return grant.pid == pid; });
  // The row of a process that has attached and died is free for another.
  if (index == 0) {
    index = find_in(state.grants, queue.grants, [&](const Grant& grant) {
      return grant.attached.get().index != 0 && !state.processes.holds(grant.attached);
    });
    if (index == 0) {
      index = acquire(txn, state.grants);
      if (index == 0) return nullptr;
      push_back(txn, state.grants, queue.grants, index);
    }
    txn.set(state.grants[index].pid, pid);
    txn.set(state.grants[index].attached, {});
    txn.set(state.grants[index].rights, 0);
  }
  return &state.grants[index];
}

}  // namespace

drvError_t enqueue_mbuf(Caller& caller, QueueAddress address, Mbuf* mbuf) {
  Txn txn(caller);
  State& state = txn.state();
  const auto [index, error] = find_queue(txn, address, Deployment::kLocal);
  if (index == 0) return error;
  const Index head = resolve_head(txn, mbuf);
  if (head == 0) return DRV_ERROR_INVALID_VALUE;
  Queue& queue = state.queues[index];
  if (is_full(queue)) {
    txn.add(queue.counters.refused_full, 1);
    return DRV_ERROR_QUEUE_FULL;
  }
  const Faults faults = strike(txn, Point::kQueueEntry, {.device = address.device, .queue = index});
  if (faults.code() != 0) return static_cast<drvError_t>(faults.code());
  if (!queue.in_use()) return DRV_ERROR_NOT_EXIST;
  hand_over(txn, head);
  txn.set(queue.last_enqueue, caller.rig.time_since_1970());
  admit_entry(txn, index, head, faults);
  empty_trash(txn, caller.process);
  return DRV_ERROR_NONE;
}

drvError_t dequeue_mbuf(Caller& caller, QueueAddress address, Mbuf** mbuf) {
  Txn txn(caller);
  State& state = txn.state();
  FoundQueue found = find_filled(txn, address);
  if (found.index == 0) return found.error;
  if (const Faults faults =
          strike(txn, Point::kQueueReceive, {.device = address.device, .queue = found.index})) {
    if (faults.code() != 0) return static_cast<drvError_t>(faults.code());
    if (faults.with(kLoseDevice) != nullptr) return DRV_ERROR_INNER_ERR;
    found = find_filled(txn, address);
  }
  const auto [index, error] = found;
  if (index == 0) return error;
  txn.set(state.queues[index].last_dequeue, caller.rig.time_since_1970());
  const Index head = pop_entry(txn, index);
  const Block& block = state.blocks[state.mbufs[head].block];
  const bool survives =
      state.processes.holds(block.allocator) && !state.processes[block.allocator.get().index].dying;
  if (survives) {
    *mbuf = take_over(txn, head);
  } else {
    report(txn, Severity::kWarning, "allocator gone",
           fmt::format("this entry, from {}, was lost when its process ended",
                       describe(state, block.made)));
    discard(txn, head);
  }
  empty_trash(txn, caller.process);
  return survives ? DRV_ERROR_NONE : DRV_ERROR_NO_RESOURCES;
}

drvError_t peek_mbuf(Caller& caller, QueueAddress address, Mbuf** mbuf) {
  Txn txn(caller);
  const auto [index, error] = find_filled(txn, address);
  if (index == 0) return error;
  const Index copy = copy_chain(txn, txn.state().queues[index].entries.head);
  if (copy != 0) *mbuf = handle_of(txn.state(), copy);
  empty_trash(txn, caller.process);
  return copy == 0 ? DRV_ERROR_INVALID_VALUE : DRV_ERROR_NONE;
}

bool await_change(Caller& caller, QueueAddress address, bool for_room, Nanos deadline) {
  Txn txn(caller);
  const Index index = find_queue(txn, address).index;
  Queue& queue = txn.state().queues[index];
  // The refusal may have come from a fault rule, and then no change would end a longer wait.
  const bool is_ready = index == 0 || (for_room ? !is_full(queue) : queue.entries.size != 0);
  if (caller.rig.now() >= deadline) return false;
  wait(txn, for_room ? queue.drained : queue.filled,
       is_ready ? std::min(deadline, caller.rig.deadline_after(1)) : deadline,
       {.reason = for_room ? "room in" : "an entry in", .queue = index});
  return true;
}

drvError_t grant_queue(Caller& caller, QueueAddress address, std::int32_t pid,
                       QueueShareAttr rights) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (index == 0) return error;
  Grant* grant = grant_for(txn, txn.state().queues[index], pid);
  if (grant == nullptr) return DRV_ERROR_OUT_OF_MEMORY;
  txn.set(grant->rights, std::bit_cast<std::uint32_t>(rights));
  return DRV_ERROR_NONE;
}

drvError_t attach_queue(Caller& caller, QueueAddress address) {
  Txn txn(caller);
  State& state = txn.state();
  const auto [own, error] = find_queue(txn, address);
  if (error != DRV_ERROR_NOT_EXIST) return error;
  Queue& queue = state.queues[queue_at(state, address)];
  if (!queue.in_use() || !queue.local ||
      state.processes[queue.owner].memory != txn.process().memory.get()) {
    return DRV_ERROR_INNER_ERR;
  }
  Grant* grant = grant_for(txn, queue, txn.process().pid);
  if (grant == nullptr) return DRV_ERROR_OUT_OF_MEMORY;
  txn.set(grant->attached, state.processes.ref(caller.process));
  return DRV_ERROR_NONE;
}

}  // namespace npurig::device
