// Which scenarios can run on hardware, where only host processes are ours, and how.
#pragma once

#include <optional>
#include <string>

#include "scenarios/engine/script.h"

namespace npurig::engine {

// What the script needs that hardware cannot give, if anything.
std::optional<std::string> why_not_on_hardware(const Script& script, bool has_program);

// The same for a choice of devices such as "2,3", which the runtime follows and the driver does
// not.
std::optional<std::string> why_not_on_devices(const Script& script, std::string_view chosen);

// Makes each device actor a thread of the host actor that owns its channels, since only the owner
// can feed them. Requires: the script can run on hardware.
void move_device_actors_to_hosts(Script& script);

}  // namespace npurig::engine
