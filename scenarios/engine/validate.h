// Finds the mistakes in a script that need no run to show.
#pragma once

#include <optional>

#include "scenarios/engine/script.h"

namespace npurig::engine {

// Fails with the first mistake and its place.
Result<> validate(const Script& script, Use use);

// Whether the scenario states something that could turn out false.
bool checks_something(const scenario::Scenario& scenario);

// Whether it signals the program of `npurig exec`, or checks its status or output.
bool is_about_program(const scenario::Scenario& scenario);

// Finds the mistakes in one expect block, which is at `block`.
Result<> validate_check(const scenario::Check& check, const Script& script, Use use,
                        const Place& block);

}  // namespace npurig::engine
