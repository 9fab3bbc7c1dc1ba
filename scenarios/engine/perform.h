// The life of a process of actors: their steps, the wait for all others, and the clean-up.
#pragma once

#include <span>

#include "scenarios/engine/actor.h"

namespace npurig::engine {

struct Part {
  int actor = 0;  // An index into the scenario's actors.
  device::Index task = 0;
};

// Plays the first part on this thread and each other on a thread of its own, and exits. An actor
// that fails says so on the board and then waits to be killed, so that the report finds all as it
// was.
[[noreturn]] void perform(Stage stage, std::span<const Part> parts);

}  // namespace npurig::engine
