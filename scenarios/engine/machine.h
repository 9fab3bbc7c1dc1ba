// A fresh emulated machine, with its npurigd, for one run. On hardware it has no clients but
// keeps the tasks, the fault rules and the trace.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "emulator/device/link.h"
#include "scenarios/engine/children.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

// Where this build's parts are.
struct Installation {
  std::string daemon;
  std::string cann;
  std::string lab;  // The pass-through libraries.

  static Result<Installation> find();  // From the place of the running program.
};

struct Machine {
  std::unique_ptr<device::Rig> rig;
  std::string socket;
  pid_t daemon = 0;  // A child of the caller.

  // Fault rules are in the order of the script's.
  static Result<Machine> start(const Installation& installation, const device::Settings& settings,
                               const Script& script, const Folder& output,
                               device::Placement placement = device::Placement::kCommonAddress);

  // Ends the daemon, which first kills and reaps its clients, so that all findings are in
  // afterwards. It may kill the caller's other children.
  Ending stop();
};

}  // namespace npurig::engine
