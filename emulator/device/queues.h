// The life of a queue, and what all kinds of queue do with their entries.
#pragma once

#include <string>
#include <string_view>

#include "driver/ascend_hal.h"
#include "emulator/device/txn.h"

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
drvError_t query_queue(Caller& caller, QueueAddress address, QueueInfo& info);

// ---- For the rest of the model

struct FoundQueue {
  Index index = 0;
  drvError_t error = DRV_ERROR_NONE;  // Why the index is 0.
};

// The queue at `address`, if the caller may use it.
FoundQueue find_queue(Txn& txn, QueueAddress address);

inline bool is_full(const Queue& queue) {
  return !queue.overwrites && queue.entries.size >= queue.capacity;
}

// Requires: the queue is not full, and the record is in no list. An entry that this overwrites goes
// to the caller's trash.
void push_entry(Txn& txn, Index queue, Index mbuf);

// Moves entries that are too old to the caller's trash, except the newest. It commits.
void drop_expired(Txn& txn, Index queue);

// Requires: the queue is not empty. The record is then in no list.
Index pop_entry(Txn& txn, Index queue);

// Destroys a queue, and leaves its entries in the trash of `cleaner`.
void remove_queue(Txn& txn, Index queue, Index cleaner);

// `queue "name" (id 3 on device 0)`.
std::string describe(const Queue& queue);

}  // namespace npurig::device
