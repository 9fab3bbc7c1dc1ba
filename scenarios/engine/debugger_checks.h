// Checks that run the debugger on a dump in the output folder.
#pragma once

#include "scenarios/engine/script.h"

namespace npurig::engine {

// Finds the mistakes in the block itself.
Result<> validate_watch(const scenario::Watch& check, const Place& place);

Result<> check_watch(const scenario::Watch& check, const Folder& output);
Result<> check_dumped_tensor(const scenario::DumpedTensor& check, const Script& script,
                             const Folder& output);

}  // namespace npurig::engine
