// The calls that copy bytes into and out of a queue on the device, and that may wait.
//
// An expired time-out gives "full" or "empty". So does a wait that a reset or a destroy ends.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "emulator/device/queues.h"

namespace npurig::device {

// Requires: there is a segment, none is empty, and the context has at most 256 bytes.
struct Scattered {
  std::span<const iovec_info> segments;
  std::span<std::byte> context;
};

drvError_t enqueue_copy(Caller& caller, QueueAddress address, const Scattered& source,
                        int timeout_ms);
drvError_t dequeue_copy(Caller& caller, QueueAddress address, const Scattered& target,
                        int timeout_ms);
drvError_t peek_length(Caller& caller, QueueAddress address, std::uint64_t& length, int timeout_ms);

// ---- For actors that play a device's operators

// Waits until the device has a queue of this name, and returns the id of the oldest. From then on,
// an entry of that queue that nobody receives is a finding. Gives nothing if the program has closed
// such a queue, and has ended.
std::optional<std::uint32_t> await_channel(Caller& caller, std::uint32_t device,
                                           std::string_view name);

// If a queue of this name has been closed, makes sure that one finding tells of entries that nobody
// received from it, and returns true.
bool report_closed_channel(Caller& caller, std::uint32_t device, std::string_view name);

// Waits until all queues that actors have fed are empty, and then for up to `patience` until each
// one's receiver asks for more, which shows that it has dealt with the last entry. Returns
// false at once if no such queue is left.
bool await_drained(Caller& caller, Nanos patience);

}  // namespace npurig::device
