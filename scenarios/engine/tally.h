// Sums up what a run did.
#pragma once

#include "emulator/device/rig.h"
#include "scenarios/engine/board.h"
#include "scenarios/engine/report.h"

namespace npurig::engine {

// Requires: the run has ended.
Activity tally(const device::State& state, const Script& script, const Board& board,
               const Folder& output);

}  // namespace npurig::engine
