// Runs a program, and makes a scenario that does what it did.
#pragma once

#include "scenarios/engine/batch.h"

namespace npurig::replay {

struct Recorded {
  engine::Report report;  // Of the program's run.
  std::string text;       // Empty if the program made no call.
  std::size_t calls = 0;
  std::string departure;  // How the replay differs from the run, if it does.
};

// `path` only names the scenario in messages. The replay is tried on the emulator.
Result<Recorded> record(const engine::Order& order, engine::BatchOptions options,
                        const std::string& path);

}  // namespace npurig::replay
