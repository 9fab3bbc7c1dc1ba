#include "system/profiling/step_collector.h"

#include <utility>
#include <vector>

namespace npurig::profiling {
namespace {

constexpr std::uint16_t kBeginTag = 0;
constexpr std::uint16_t kEndTag = 1;

thread_local std::vector<RunningStep> running;  // One model can run another.

}  // namespace

StepCollector::StepCollector(Cann& cann, const Control& control, std::uint32_t device,
                             std::uint32_t model, StepOptions options)
    : cann_(cann), control_(control), device_(device), model_(model), options_(options) {}

StepCollector::~StepCollector() {
  if (phase_ == Phase::kRunning && timed_) std::erase(running, RunningStep{model_, step_});
}

Result<> StepCollector::begin_step() {
  if (phase_ == Phase::kRunning) return fail("step {} of model {} has not ended", step_, model_);
  const Features features = control_.features(device_);
  Reporter* const reporter = features.task_time() ? control_.reporter() : nullptr;
  // The event is dated before the mark but sent after it, so that a failed mark leaves none.
  const std::uint64_t time = reporter == nullptr ? 0 : reporter->now();
  phase_ = Phase::kBeginFailed;
  marked_ = features.step_trace() && !options_.on_host_cpu;
  if (marked_) NPURIG_TRY(mark(step_, kBeginTag));

  phase_ = Phase::kRunning;
  timed_ = features.task_time();
  if (timed_) running.push_back({model_, step_});
  event_sent_ = reporter != nullptr && control_.report(prof::Content::kCalls, event(step_, time));
  return {};
}

Result<> StepCollector::end_step() {
  const Phase phase = std::exchange(phase_, Phase::kBetweenSteps);
  if (phase == Phase::kBetweenSteps) {
    return fail("step {} of model {} has not begun", step_, model_);
  }
  const std::uint64_t step = step_++;
  if (phase == Phase::kBeginFailed) return {};
  Result<> marked = marked_ ? mark(step, kEndTag) : Result<>();
  if (timed_) std::erase(running, RunningStep{model_, step});
  if (event_sent_) {
    const std::uint64_t time = control_.reporter()->now();
    control_.report(prof::Content::kCalls, event(step, time));
    control_.report(
        prof::Content::kGraphIds,
        prof::GraphIdMap{.time = time, .graph = options_.graph.value_or(model_), .model = model_});
  }
  return marked;
}

std::optional<RunningStep> StepCollector::running_step() {
  if (running.empty()) return std::nullopt;
  return running.back();
}

Result<> StepCollector::mark(std::uint64_t step, std::uint16_t tag) {
  Result<> marked = control_.mark_step(cann_, step, model_, tag, options_.stream);
  if (marked) return marked;
  return fail_in(fmt::format("cannot mark the {} of step {} of model {}",
                             tag == kBeginTag ? "beginning" : "end", step, model_),
                 marked.error());
}

prof::Call StepCollector::event(std::uint64_t step, std::uint64_t time) const {
  return {.head = {.level = prof::kModelLevel, .type = kModelExecuteType},
          .request = static_cast<std::uint32_t>(step),
          .begin = time,
          .end = prof::Call::kEvent,
          .item = model_};
}

}  // namespace npurig::profiling
