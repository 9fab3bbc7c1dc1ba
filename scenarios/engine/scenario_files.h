// Finds scenario files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "system/base/result.h"

namespace npurig::engine {

// Whether it ends in .txtpb or .textproto, in either case.
bool is_scenario_name(const std::string& path);

// The files that `paths` name, and the scenario files at any depth in the folders that they name,
// in a fixed order. A path with no scenario is an error. The folder `ignored` is not entered.
Result<std::vector<std::string>> find_scenarios(std::span<const std::string> paths,
                                                const std::string& ignored = "");

}  // namespace npurig::engine
