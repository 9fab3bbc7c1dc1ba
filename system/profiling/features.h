// What the switches of a device ask of a graph engine.
#pragma once

#include <cstdint>

#include "proto/abi/include/profiling/aprof_pub.h"

namespace npurig::profiling {

class Features {
 public:
  explicit constexpr Features(std::uint64_t switches) : switches_(switches) {}

  [[nodiscard]] constexpr bool task_time() const {
    return any(PROF_TASK_TIME_MASK | PROF_TASK_TIME_L1_MASK);
  }
  [[nodiscard]] constexpr bool task_details() const { return any(PROF_TASK_TIME_L1_MASK); }
  [[nodiscard]] constexpr bool memory() const { return any(PROF_TASK_MEMORY_MASK); }
  [[nodiscard]] constexpr bool training_trace() const { return any(PROF_TRAINING_TRACE_MASK); }
  [[nodiscard]] constexpr bool host_calls() const {
    return any(PROF_GE_API_L0_MASK | PROF_GE_API_L1_MASK);
  }
  [[nodiscard]] constexpr bool model_execute() const { return any(PROF_MODEL_EXECUTE_MASK); }
  [[nodiscard]] constexpr bool model_load() const { return any(PROF_MODEL_LOAD_MASK); }
  [[nodiscard]] constexpr bool op_detail() const { return any(PROF_OP_DETAIL_MASK); }
  [[nodiscard]] constexpr bool task_events() const { return any(PROF_TASK_FRAMEWORK_MASK); }

  [[nodiscard]] constexpr bool step_trace() const {
    return task_time() || memory() || training_trace() || host_calls();
  }

 private:
  [[nodiscard]] constexpr bool any(std::uint64_t mask) const { return (switches_ & mask) != 0; }

  std::uint64_t switches_;
};

}  // namespace npurig::profiling
