// Looks at machines that other runs have started, and changes nothing in them.
#pragma once

#include <string>

#include "system/base/result.h"

namespace npurig::engine {

// The machine of this process's run, or outside one, all of this user's. Fails if there is none.
Result<std::string> describe_live_machines();

}  // namespace npurig::engine
