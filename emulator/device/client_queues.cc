#include "emulator/device/client_queues.h"

#include <algorithm>

#include "emulator/device/call.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"
#include "system/base/text.h"

namespace npurig::device {
namespace {

// Copying this much takes less time than releasing the lock and taking it again.
constexpr std::uint64_t kCopyUnderLockBytes = 2048;

std::uint64_t total_bytes(const Scattered& scattered) {
  std::uint64_t total = 0;
  for (const iovec_info& segment : scattered.segments) {
    if (__builtin_add_overflow(total, segment.len, &total)) return UINT64_MAX;
  }
  return total;
}

// One call's waits on one queue.
class QueueWait {
 public:
  QueueWait(Txn& txn, Index index, int timeout_ms)
      : txn_(txn),
        ref_(txn.state().queues.ref(index)),
        resets_(txn.state().queues[index].resets),
        timeout_ms_(timeout_ms) {}

  [[nodiscard]] bool queue_exists() const { return txn_.state().queues.holds(ref_); }

  // Each returns false if the time-out expired, or the queue was reset or destroyed, first.
  bool for_room() {
    Queue& queue = txn_.state().queues[ref_.index];
    while (is_full(queue)) {
      if (!wait_once(QUEUE_F2NF_EVENT)) return false;
    }
    return true;
  }

  bool for_entry() {
    Queue& queue = txn_.state().queues[ref_.index];
    while (queue.entries.size == 0) {
      if (queue.fed_by_scenario && !queue.asked_when_empty) {
        txn_.set(queue.asked_when_empty, true);
        txn_.notify(queue.drained);
      }
      note_found_empty(txn_, ref_.index);
      if (!wait_once(QUEUE_ENQUE_EVENT)) return false;
    }
    drop_expired(txn_, ref_.index);
    return true;
  }

 private:
  bool wait_once(QUEUE_EVENT_TYPE awaited) {
    State& state = txn_.state();
    Queue& queue = state.queues[ref_.index];
    const bool for_room = awaited == QUEUE_F2NF_EVENT;
    // The driver waits by subscribing, which it cannot do if the process already has.
    const bool may_wait =
        timeout_ms_ != 0 &&
        state.subscriptions[queue.subscriptions[awaited]].process != txn_.caller().process;
    if (may_wait && !deadline_) deadline_ = txn_.rig().deadline_after(timeout_ms_);
    if (!may_wait || !wait(txn_, for_room ? queue.drained : queue.filled, *deadline_,
                           {.reason = for_room ? "room in" : "an entry in", .queue = ref_.index})) {
      txn_.add(for_room ? queue.counters.refused_full : queue.counters.refused_empty, 1);
      return false;
    }
    return queue_exists() && txn_.state().queues[ref_.index].resets == resets_;
  }

  Txn& txn_;
  Ref ref_;
  std::uint32_t resets_;
  int timeout_ms_;
  std::optional<Nanos> deadline_;
};

// Runs `copy` on an entry that is in no list. For a large one the lock is released, and the caller
// owns the entry meanwhile.
template <class Copy>
void copy_entry(Txn& txn, Index entry, Copy copy) {
  const std::span<std::byte> payload = payload_of(txn.rig(), txn.state().mbufs[entry]);
  if (payload.size() <= kCopyUnderLockBytes) return copy(payload);
  take_ownership(txn, entry);
  txn.without_lock([&] { copy(payload); });
  disown(txn, entry);
}

// Asks for the first and the last cache line of `size` bytes, to write them.
void prefetch(const void* start, std::size_t size) {
  for (const std::size_t offset : {std::size_t{0}, size - 1}) {
    const char* byte = static_cast<const char*>(start) + offset;
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(byte));
#else
    __builtin_prefetch(byte, 1);
#endif
  }
}

template <class Row>
void prefetch(const Row& row) {
  prefetch(&row, sizeof(row));
}

void prefetch_payload(const Rig& rig, const Block& block) {
  prefetch(payload_of(rig, block).data(), std::clamp<std::uint64_t>(block.size_bytes, 1, 128));
}

// What the next calls of a stream need lies in the other core's cache. Each of these goes one link
// further than the call before it has, so that it reads only what has arrived.
void prefetch_free_rows(const Txn& txn, std::uint32_t size_class) {
  const State& state = txn.state();
  const Block& block = state.blocks[state.free_blocks[size_class]];
  prefetch_payload(txn.rig(), block);
  prefetch(state.blocks[block.next]);
  prefetch(state.mbufs[state.mbufs[state.mbufs.reusable].next]);
}

void prefetch_entries(const Txn& txn, const Queue& queue) {
  const State& state = txn.state();
  const MbufRecord& first = state.mbufs[queue.entries.head];
  const MbufRecord& second = state.mbufs[first.next];
  prefetch_payload(txn.rig(), state.blocks[first.block]);
  prefetch(state.blocks[second.block]);
  prefetch(state.mbufs[second.next]);
}

void empty_trash_if_any(Txn& txn) {
  if (txn.process().trash.size != 0) empty_trash(txn, txn.caller().process);
}

// A queue that an actor has fed and that satisfies `matches`, or 0.
template <class Predicate>
Index find_fed_queue(const State& state, Predicate matches) {
  for (Index index = 1; index <= state.queues.rows_touched; ++index) {
    const Queue& queue = state.queues[index];
    if (queue.in_use() && queue.fed_by_scenario && matches(queue)) return index;
  }
  return 0;
}

Index find_closed_channel(const State& state, std::uint32_t device, std::string_view name) {
  for (Index index = state.queues.rows_touched; index > 0; --index) {
    const Queue& queue = state.queues[index];
    if (!queue.in_use() && !queue.local && queue.device == device && queue.name.view() == name)
      return index;
  }
  return 0;
}

}  // namespace

drvError_t enqueue_copy(Caller& caller, QueueAddress address, const Scattered& source,
                        int timeout_ms) {
  const std::uint64_t size_bytes = total_bytes(source);
  Txn txn(caller);
  State& state = txn.state();
  const auto [index, error] = find_queue(txn, address, Deployment::kClient);
  if (index == 0) return error;
  Queue& queue = state.queues[index];
  QueueWait waiting(txn, index, timeout_ms);
  if (!waiting.for_room()) return DRV_ERROR_QUEUE_FULL;
  const Faults faults = strike(txn, Point::kQueueEntry, {.device = address.device, .queue = index});
  if (faults) [[unlikely]] {
    if (faults.code() != 0) return static_cast<drvError_t>(faults.code());
    if (!waiting.queue_exists()) return DRV_ERROR_NOT_EXIST;
  }

  const Index entry =
      allocate_record(txn, MbufKind::kEntry,
                      {.budget = device_memory(txn, address.device), .size_bytes = size_bytes});
  if (entry == 0) return DRV_ERROR_OUT_OF_MEMORY;
  if (is_streaming(caller))
    prefetch_free_rows(txn, state.blocks[state.mbufs[entry].block].size_class);
  state.mbufs[entry].context_bytes.initialize(static_cast<std::uint16_t>(source.context.size()));
  if (queue.drops_old) state.mbufs[entry].stamp.initialize(caller.rig.now());
  copy_entry(txn, entry, [&](std::span<std::byte> payload) {
    std::byte* next = payload.data();
    for (const iovec_info& segment : source.segments) {
      next = copy_bytes({static_cast<const std::byte*>(segment.iovec_base), segment.len}, next);
    }
    copy_bytes(source.context, private_info_of(caller.rig, entry).data());
    digest_payload(caller.rig, payload);
  });

  // While the lock was released, the queue may have gone or another sender may have filled it.
  bool has_room = waiting.queue_exists();
  if (has_room && is_full(queue)) {
    take_ownership(txn, entry);
    has_room = waiting.for_room();
    disown(txn, entry);
  }
  if (!has_room) {
    const bool exists = waiting.queue_exists();
    free_entry(txn, entry);
    return exists ? DRV_ERROR_QUEUE_FULL : DRV_ERROR_NOT_EXIST;
  }
  if (queue.asked_when_empty) txn.set(queue.asked_when_empty, false);
  admit_entry(txn, index, entry, faults);
  empty_trash_if_any(txn);
  return DRV_ERROR_NONE;
}

drvError_t dequeue_copy(Caller& caller, QueueAddress address, const Scattered& target,
                        int timeout_ms) {
  const std::uint64_t room_bytes = total_bytes(target);
  Txn txn(caller);
  State& state = txn.state();
  const auto [index, error] = find_queue(txn, address, Deployment::kClient);
  if (index == 0) return error;
  QueueWait waiting(txn, index, timeout_ms);
  if (!waiting.for_entry()) return DRV_ERROR_QUEUE_EMPTY;
  if (const Faults faults = strike(txn, Point::kQueueReceive,
                                   {.device = address.device, .queue = index})) [[unlikely]] {
    if (faults.code() != 0) return static_cast<drvError_t>(faults.code());
    if (faults.with(kLoseDevice) != nullptr) return DRV_ERROR_INNER_ERR;
    if (!waiting.queue_exists()) return DRV_ERROR_NOT_EXIST;
    if (!waiting.for_entry()) return DRV_ERROR_QUEUE_EMPTY;
  }
  const Queue& queue = state.queues[index];
  const std::uint64_t size_bytes = payload_of(caller.rig, state.mbufs[queue.entries.head]).size();
  if (size_bytes > room_bytes) {
    report(txn, Severity::kError, "short buffer",
           fmt::format("the next entry of {} has {} bytes, and the buffer only {}", describe(queue),
                       size_bytes, room_bytes));
    empty_trash_if_any(txn);
    return DRV_ERROR_INVALID_VALUE;
  }
  const Index entry = pop_entry(txn, index);
  if (is_streaming(caller)) prefetch_entries(txn, queue);
  admit_payload(caller.rig, state.blocks[state.mbufs[entry].block]);
  const ByteView context =
      private_info_of(caller.rig, entry)
          .first(std::min<std::size_t>(state.mbufs[entry].context_bytes, target.context.size()));
  copy_entry(txn, entry, [&](ByteView payload) {
    for (const iovec_info& segment : target.segments) {
      const std::size_t count = std::min<std::size_t>(segment.len, payload.size());
      copy_bytes(payload.first(count), static_cast<std::byte*>(segment.iovec_base));
      payload = payload.subspan(count);
    }
    std::ranges::fill(target.context, std::byte{0});
    copy_bytes(context, target.context.data());
  });
  free_entry(txn, entry);
  empty_trash_if_any(txn);
  return DRV_ERROR_NONE;
}

drvError_t peek_length(Caller& caller, QueueAddress address, std::uint64_t& length,
                       int timeout_ms) {
  Txn txn(caller);
  const State& state = txn.state();
  const auto [index, error] = find_queue(txn, address, Deployment::kClient);
  if (index == 0) return error;
  if (!QueueWait(txn, index, timeout_ms).for_entry()) return DRV_ERROR_QUEUE_EMPTY;
  length = payload_of(caller.rig, state.mbufs[state.queues[index].entries.head]).size();
  empty_trash_if_any(txn);
  return DRV_ERROR_NONE;
}

std::optional<std::uint32_t> await_channel(Caller& caller, std::uint32_t device,
                                           std::string_view name) {
  Txn txn(caller);
  State& state = txn.state();
  while (true) {
    for (Index process = state.live_processes.head; process != 0;
         process = state.processes[process].next) {
      if (state.processes[process].dying) continue;
      const Index index =
          find_in(state.queues, state.processes[process].queues, [&](const Queue& queue) {
            return !queue.local && queue.device == device && queue.name.view() == name;
          });
      if (index == 0) continue;
      txn.set(state.queues[index].fed_by_scenario, true);
      return state.queues[index].id;
    }
    if (state.program_has_ended && find_closed_channel(state, device, name) != 0)
      return std::nullopt;
    const std::string reason = fmt::format("a channel named {} on device {}", quote(name), device);
    wait(txn, state.topology, kNever, {.reason = reason});
  }
}

bool report_closed_channel(Caller& caller, std::uint32_t device, std::string_view name) {
  Txn txn(caller);
  const Index index = find_closed_channel(txn.state(), device, name);
  if (index == 0) return false;
  Queue& queue = txn.state().queues[index];
  if (queue.has_reported_loss) return true;
  txn.set(queue.has_reported_loss, true);
  report(txn, Severity::kError, "unreceived entries", queue.made,
         fmt::format("nobody received the last entries emitted to {}, which was closed before them",
                     describe(queue)));
  return true;
}

bool await_drained(Caller& caller, Nanos patience) {
  Txn txn(caller);
  State& state = txn.state();
  const auto holds_entries = [](const Queue& queue) { return queue.entries.size != 0; };
  while (const Index index = find_fed_queue(state, holds_entries)) {
    wait(txn, state.queues[index].drained, kNever, {.reason = "the draining of", .queue = index});
  }
  const Nanos deadline = caller.rig.now() + patience;
  const auto is_in_hand = [](const Queue& queue) { return !queue.asked_when_empty; };
  while (const Index index = find_fed_queue(state, is_in_hand)) {
    const Awaited awaited{.reason = "the receiver to come back to", .queue = index};
    if (!wait(txn, state.queues[index].drained, deadline, awaited)) return true;
  }
  return find_fed_queue(state, [](const Queue&) { return true; }) != 0;
}

}  // namespace npurig::device
