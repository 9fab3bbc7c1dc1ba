// Turns the logged calls of a program into a scenario.
#pragma once

#include "scenarios/replay/call_logs.h"

namespace npurig::replay {

struct Outcome {
  int exit_status = 0;
  bool has_hung = false;  // Then the calls that never returned are made too.
  bool leaks_fail = false;
};

// Each thread becomes an actor. A call that began after another had ended waits for that one. A
// call that the device failed is not made, but one with a bad handle is, so that it is found again.
scenario::Scenario to_scenario(std::vector<LoggedStep> steps, const Outcome& outcome);

}  // namespace npurig::replay
