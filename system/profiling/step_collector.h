// Marks the steps of one model on the device's timeline, and on the host's.
#pragma once

#include <cstdint>
#include <optional>

#include "system/base/result.h"
#include "system/profiling/control.h"

namespace npurig::profiling {

struct StepOptions {
  std::optional<std::uint32_t> graph;  // An offline model has none, and stands for itself.
  void* stream = nullptr;
  bool on_host_cpu = false;  // Then there is no device to mark.
};

struct RunningStep {
  std::uint32_t model;
  std::uint64_t step;

  bool operator==(const RunningStep&) const = default;
};

// Steps are numbered from 1, whether or not they are profiled. What is recorded of a step is
// decided when it begins, so that whatever has a beginning also has an end. Use it from one thread
// whose context is on `device`. Must not outlive its Control.
class StepCollector {
 public:
  StepCollector(Cann& cann, const Control& control, std::uint32_t device, std::uint32_t model,
                StepOptions options = {});
  StepCollector(const StepCollector&) = delete;
  StepCollector& operator=(const StepCollector&) = delete;
  ~StepCollector();  // Records nothing, even in the middle of a step.

  // Refused while a step is running. If its mark fails, the step is not recorded, and may be either
  // ended or begun again.
  Result<> begin_step();

  // Moves on to the next number even if its mark fails. Refused if no step has begun.
  Result<> end_step();

  // The calling thread's latest step that began with task times on and has not ended.
  static std::optional<RunningStep> running_step();

 private:
  enum class Phase : std::uint8_t { kBetweenSteps, kBeginFailed, kRunning };

  Result<> mark(std::uint64_t step, std::uint16_t tag);
  [[nodiscard]] prof::Call event(std::uint64_t step, std::uint64_t time) const;

  Cann& cann_;
  const Control& control_;
  std::uint32_t device_;
  std::uint32_t model_;
  StepOptions options_;
  std::uint64_t step_ = 1;
  Phase phase_ = Phase::kBetweenSteps;
  bool marked_ = false;
  bool timed_ = false;
  bool event_sent_ = false;
};

}  // namespace npurig::profiling
