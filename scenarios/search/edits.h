// The ways in which a scenario can be made smaller.
#pragma once

#include <functional>
#include <vector>

#include "proto/scenario.pb.h"

namespace npurig::search {

// Applies to a copy of the scenario that it was made for. The result need not be valid.
using Edit = std::function<void(scenario::Scenario&)>;

// Those that remove most come first.
std::vector<Edit> edits_of(const scenario::Scenario& scenario);

}  // namespace npurig::search
