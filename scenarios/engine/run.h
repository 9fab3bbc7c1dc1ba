// One run, from a fresh machine to its report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/engine/program.h"
#include "scenarios/engine/report.h"
#include "system/driver/cann.h"

namespace npurig::engine {

struct RunOptions {
  std::optional<std::uint64_t> seed;
  std::chrono::nanoseconds timeout = device::kNever;  // In real time.
  const lab::Install* lab = nullptr;                  // Null for the emulator.
  bool keeps_files = false;                           // Then the bundle is written beside them.
  bool keeps_failures = false;  // If not, that of a failed run still gets a temporary folder.
  bool tallies = false;         // The report gets its Activity,
  bool counts_calls = false;    // with the calls in it.

  ProgramOptions program;
  double time_scale = 1;
  bool strict = false;
};

struct RunSetting {
  const Installation& installation;
  Cann* cann;  // May be null on hardware, or if the script has no actors.
  const RunOptions& options;
  std::optional<std::uint64_t> seed;  // Before that of the options.
  std::optional<int> core;            // For a lockstep run. Default: the one on which it starts.
};

// Call it in a process of its own, with one thread and no children. SIGINT, SIGTERM and SIGHUP end
// the run early. When it returns, no process that the run started is left.
Report run_script(const Script& script, const Folder& output, const RunSetting& setting);

}  // namespace npurig::engine
