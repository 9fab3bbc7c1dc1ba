// Finds the mistakes in a script that need no run to show.
#pragma once

#include <optional>

#include "scenarios/engine/script.h"

namespace npurig::engine {

constexpr int kMostActors = 256;

// Fails with the first mistake and its place.
Result<> validate(const Script& script, Use use);

// Whether the scenario states something that could turn out false.
bool checks_something(const scenario::Scenario& scenario);

// Whether it has a step or a check that is about the program of `npurig exec`.
bool needs_program(const scenario::Scenario& scenario);

// Finds the mistakes in one expect block, which is at `block`.
Result<> validate_check(const scenario::Check& check, const Script& script, Use use,
                        const Place& block);

}  // namespace npurig::engine
