// Marks the steps of one model on the device's timeline.
#pragma once

#include <cstdint>

#include "system/base/result.h"
#include "system/profiling/control.h"

namespace npurig::profiling {

// Steps are numbered from 1, whether or not they are profiled. A step is recorded if profiling is
// on when it begins, and then its end is recorded too. Use it from one thread whose context is on
// `device`. Must not outlive its Control.
class StepCollector {
 public:
  StepCollector(Cann& cann, const Control& control, std::uint32_t device, std::uint32_t model);

  Result<> begin_step();
  Result<> end_step();  // Moves on to the next number even if it fails.

 private:
};

}  // namespace npurig::profiling
