// The machine's state in words. It is read without the lock, which a stopped client may hold.
#pragma once

#include <string>

#include "emulator/device/rig.h"

namespace npurig::engine {

// All that there have been, in the order of starting.
std::vector<device::Index> tasks_of(const device::State& state);
// Those that the trace still holds, the oldest first.
std::vector<device::TraceRecord> records_of(const device::State& state, device::Index task);
// Requires: the record of a call.
std::vector<std::pair<std::string_view, std::int64_t>> traced_arguments(
    const device::TraceRecord& record);

// "halQueuePeek(device=0, qid=3, timeout_ms=800) -> 75 (DRV_ERROR_QUEUE_EMPTY)".
std::string describe_call(const device::TraceRecord& record);
// "device 0", or a group or a pool.
std::string describe_budget(const device::State& state, device::Index budget);

// One line for each task that waits, and one for each queue.
std::string describe_waits(const device::Rig& rig);

// The processes, and how full each pool is.
std::string describe_holdings(const device::Rig& rig);

// The last few calls of each task.
std::string describe_last_calls(const device::Rig& rig);

// All calls that the trace still holds, in order, and how many it has dropped.
std::string describe_trace(const device::Rig& rig);

}  // namespace npurig::engine
