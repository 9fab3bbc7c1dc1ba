// The files that describe a run for a bug report: its scenario, its report and its trace.
#pragma once

#include "emulator/device/rig.h"
#include "scenarios/engine/report.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

// No step may write these.
constexpr auto kBundleFiles =
    std::to_array<std::string_view>({"scenario.txtpb", "report.txt", "trace.txt", "trace.json"});

// All but the report, which is not whole until the command that repeats the run is known. The
// scenario gets the run's seed and the rules from the command line, and its .npy files beside it.
Result<> write_bundle(const Folder& folder, const device::Rig& rig, const Script& script,
                      const Report& report);
Result<> add_report_to_bundle(const Report& report);

// The .npy files that the script reads. Fails if another file has the name of one.
Result<> copy_inputs(const Script& script, const Folder& folder);

// Replaces a file of that name.
Result<> write_text(const Folder& folder, std::string_view name, std::string_view text);

}  // namespace npurig::engine
