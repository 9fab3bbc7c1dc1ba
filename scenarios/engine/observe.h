// Reaches machines that other runs have started, without becoming their client.
#pragma once

#include <string>

#include "system/base/result.h"

namespace npurig::engine {

// The machine of this process's run, or outside one, all of this user's. Fails if there is none.
Result<std::string> describe_live_machines();

// Adds the text of a fault block to the machine of this process's run. The rule can name no mark.
Result<> add_fault_to_own_machine(const std::string& rule);

}  // namespace npurig::engine
