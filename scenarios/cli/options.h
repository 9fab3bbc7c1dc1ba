// From the arguments to the options of a batch.
#pragma once

#include "scenarios/cli/commands.h"
#include "scenarios/engine/batch.h"

namespace npurig::cli {

// For the emulator. The runs keep no files.
engine::BatchOptions batch_options(const Arguments& arguments);

// Makes the runs keep their files as the arguments say. If those ask for hardware, opens it and
// points `options` to the result, which must then outlive them. It never falls back to the
// emulator.
Result<std::unique_ptr<lab::Install>> open_target(const Arguments& arguments,
                                                  engine::BatchOptions& options);

}  // namespace npurig::cli
