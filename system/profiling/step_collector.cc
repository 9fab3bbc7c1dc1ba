#include "system/profiling/step_collector.h"

#include <utility>

#include "system/driver/cann.h"

namespace npurig::profiling {
namespace {

constexpr std::uint16_t kBeginTag = 0;
constexpr std::uint16_t kEndTag = 1;

}  // namespace

StepCollector::StepCollector(Cann& cann, const Control& control, std::uint32_t device,
                             std::uint32_t model)
    : cann_(cann), control_(control), device_(device), model_(model) {}

Result<> StepCollector::begin_step() {
  if (phase_ == Phase::kUnrecorded || phase_ == Phase::kRecorded) {
    return fail("step {} of model {} has not ended", step_, model_);
  }
  if (control_.switches(device_) == 0) {
    phase_ = Phase::kUnrecorded;
    return {};
  }
  Result<> marked = mark(step_, kBeginTag);
  phase_ = marked ? Phase::kRecorded : Phase::kBeginFailed;
  return marked;
}

Result<> StepCollector::end_step() {
  const Phase phase = std::exchange(phase_, Phase::kBetweenSteps);
  if (phase == Phase::kBetweenSteps)
    return fail("step {} of model {} has not begun", step_, model_);
  const std::uint64_t step = step_++;
  return phase == Phase::kRecorded ? mark(step, kEndTag) : Result<>();
}

Result<> StepCollector::mark(std::uint64_t step, std::uint16_t tag) {
  Result<> marked = NPURIG_CALL(cann_, rtProfilerTraceEx, step, model_, tag, nullptr);
  if (marked) return marked;
  return fail_in(fmt::format("cannot mark the {} of step {} of model {}",
                             tag == kBeginTag ? "beginning" : "end", step, model_),
                 marked.error());
}

}  // namespace npurig::profiling
