// Judges a run that has ended: its expect blocks, its findings and its fault rules.
#pragma once

#include <optional>

#include "emulator/device/rig.h"
#include "scenarios/engine/children.h"
#include "scenarios/engine/report.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

struct ProgramResult {
  std::optional<Ending> ending;  // Empty if the rig had to kill it.
  std::string output;            // These are captured only if a check looks at them.
  std::string error_output;
  bool truncated = false;
};

struct Evidence {
  const Script& script;
  const device::State& state;
  const Folder& files;
  const ProgramResult* program = nullptr;  // Null if there was none.
  bool leaks_fail = true;
  bool ran_to_the_end = true;  // Otherwise only what did happen is judged, not what is missing.
};

// One check, which may be made while the run goes on.
Result<> run_check(const scenario::Check& check, const Evidence& evidence);

void judge(const Evidence& evidence, Report& report);

}  // namespace npurig::engine
