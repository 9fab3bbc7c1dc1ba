// The machine's state in words. It is read without the lock, which a stopped client may hold.
#pragma once

#include <string>

#include "emulator/device/rig.h"

namespace npurig::engine {

// One line for each task that waits, and one for each queue.
std::string describe_waits(const device::Rig& rig);

// The processes, and how full each pool is.
std::string describe_holdings(const device::Rig& rig);

// The last few calls of each task.
std::string describe_last_calls(const device::Rig& rig);

// All calls that the trace still holds, in order, and how many it has dropped.
std::string describe_trace(const device::Rig& rig);

}  // namespace npurig::engine
