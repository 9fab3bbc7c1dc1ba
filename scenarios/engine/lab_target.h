// Gets a real install ready for runs.
#pragma once

#include "scenarios/engine/machine.h"
#include "scenarios/lab/install.h"

namespace npurig::engine {

// Finds the install, and opens and closes a device in another process to see that it works.
// `devices` is a list such as "2,3", which scenarios then know as 0 and 1, or empty for all.
Result<lab::Install> open_hardware(const Installation& installation, const std::string& root,
                                   const std::string& devices);

}  // namespace npurig::engine
