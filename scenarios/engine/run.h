// One run, from a fresh machine to its report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/engine/machine.h"
#include "scenarios/engine/report.h"
#include "system/driver/cann.h"

namespace npurig::engine {

struct RunOptions {
  std::optional<std::uint64_t> seed;
  std::chrono::nanoseconds timeout = device::kNever;  // In real time.
  bool keeps_files = false;                           // Then the trace is written beside them.

  std::vector<std::string> program;  // Empty for `npurig run`.
  device::Side program_side = device::Side::kHost;
  double time_scale = 1;
  bool strict = false;
  bool diverts_output = false;  // The program's standard output goes to our standard error.
};

struct RunSetting {
  const Installation& installation;
  Cann* cann;  // May be null if the script has no actors.
  const RunOptions& options;
};

// Call it in a process of its own, with one thread and no children. SIGINT, SIGTERM and SIGHUP end
// the run early. When it returns, no process that the run started is left.
Report run_script(const Script& script, const Folder& output, const RunSetting& setting);

}  // namespace npurig::engine
