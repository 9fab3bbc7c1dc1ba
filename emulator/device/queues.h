// The life of a queue, and what all kinds of queue do with their entries.
//
// A client queue lies on the device and belongs to its host's scheduler; calls copy into and out of
// it. A local queue lies in its creator's memory group, and calls pass mbufs through it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "driver/ascend_hal.h"
#include "emulator/device/faults.h"

namespace npurig::device {

// Device and queue ids have been checked against the driver's ranges, but need not exist.
struct QueueAddress {
  std::uint32_t device = 0;
  std::uint32_t id = 0;
};

drvError_t init_queues(Caller& caller, std::uint32_t device);
drvError_t create_queue(Caller& caller, std::uint32_t device, const QueueAttr& attributes,
                        std::uint32_t& id);
drvError_t destroy_queue(Caller& caller, QueueAddress address);
drvError_t reset_queue(Caller& caller, QueueAddress address);

// ---- For the rest of the model

// Whether the caller means a local queue by this id.
inline bool is_local_id(const Txn& txn, std::uint32_t id) {
  return txn.caller().side == Side::kHost ? id >= kQueuesPerDevice : !txn.process().plays_device;
}

// Why the caller cannot use local, or client, queues of a device, if it cannot.
drvError_t check_ready(Txn& txn, std::uint32_t device, bool local);

// The queue at `address`, whoever may use it, or 0.
Index queue_at(const State& state, QueueAddress address);

// The caller's grant on a queue that it has attached to, or 0.
Index attachment_to(const Txn& txn, const Queue& queue);

enum class Deployment : std::uint8_t { kAny, kClient, kLocal };

struct FoundQueue {
  Index index = 0;
  drvError_t error = DRV_ERROR_NONE;  // Why the index is 0.
};

// The queue at `address`, if the caller may use it. The wrong deployment is "not supported".
FoundQueue find_queue(Txn& txn, QueueAddress address, Deployment needed = Deployment::kAny);

inline bool is_full(const Queue& queue) {
  return !queue.overwrites && queue.entries.size >= queue.capacity;
}

// Requires: the queue is not full, and the record is in no list. An entry that this overwrites goes
// to the caller's trash.
void push_entry(Txn& txn, Index queue, Index mbuf);

// The same for an entry from a client, which the rules that fired at Point::kQueueEntry may spoil.
void admit_entry(Txn& txn, Index queue, Index mbuf, const Faults& faults);

// Moves entries that are too old to the caller's trash, except the newest. It commits.
void drop_expired(Txn& txn, Index queue);

// Requires: the queue is not empty. The record is then in no list.
Index pop_entry(Txn& txn, Index queue);

// Destroys a queue, and leaves its entries in the trash of `cleaner`. It commits.
void remove_queue(Txn& txn, Index queue, Index cleaner);

// `queue "name" (id 3 on device 0)`.
std::string describe(const Queue& queue);

}  // namespace npurig::device
