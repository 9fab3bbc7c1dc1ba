// The checks of a scenario, made on what a run has done so far.
#pragma once

#include <optional>

#include "emulator/device/rig.h"
#include "scenarios/engine/children.h"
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
  bool ran_to_the_end = true;    // Otherwise only what did happen is judged, not what is missing.
  bool counts_may_pass = false;  // For a wait, which may look only after a count has risen further.
};

// One result for each. The output folder is listed at most once.
std::vector<Result<>> run_checks(std::span<const scenario::Check* const> checks,
                                 const Evidence& evidence);

std::span<const device::Finding> findings_of(const device::State& state);
// Whether its kind and its text, as a report shows them, hold `text`.
bool mentions(const device::Finding& finding, std::string_view text);

}  // namespace npurig::engine
