// The trace as a timeline in Chrome's JSON format, which Perfetto opens and `npurig diff` reads.
#pragma once

#include <string>

#include "emulator/device/rig.h"
#include "scenarios/engine/report.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

// A lane for each task, counters for queues and pools, and marks for faults and for the failure.
std::string to_timeline(const device::Rig& rig, const Script& script, const Report& report);

}  // namespace npurig::engine
