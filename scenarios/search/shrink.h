// Makes a failing scenario as small as it can be while it fails for the same cause.
#pragma once

#include "scenarios/search/trial.h"

namespace npurig::search {

// The rules and the seed of `order` become part of the result. Fails if the order passes or is not
// valid.
//
// A smaller scenario is kept only if it fails the same step or check with the same message, but for
// its numbers, and has no new problem. It must also still pass wherever the original does: without
// its faults, or on another seed. And what the failing step waits for must still have its producer.
Result<Finding> shrink(const engine::Order& order, const engine::BatchOptions& options,
                       const Progress& progress);

}  // namespace npurig::search
