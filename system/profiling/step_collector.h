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

  // Refused while a step is running. If its mark fails, the step is not recorded, and may be either
  // ended or begun again.
  Result<> begin_step();

  // Moves on to the next number even if its mark fails. Refused if no step has begun.
  Result<> end_step();

 private:
  enum class Phase : std::uint8_t { kBetweenSteps, kBeginFailed, kUnrecorded, kRecorded };

  Result<> mark(std::uint64_t step, std::uint16_t tag);

  Cann& cann_;
  const Control& control_;
  std::uint32_t device_;
  std::uint32_t model_;
  std::uint64_t step_ = 1;
  Phase phase_ = Phase::kBetweenSteps;
};

}  // namespace npurig::profiling
