#include "scenarios/engine/profiling_steps.h"

#include <algorithm>
#include <mutex>

namespace npurig::engine {

class ProcessProfiling {
 public:
  std::unique_ptr<profiling::Control> control;
};

namespace {

// What the vendor's collector sends when a user asks for API calls and task times.
constexpr std::uint64_t kDefaultSwitches = 0xC000'0000'8400'0843;

// The callback runs on the thread that sent the command.
thread_local std::optional<Error> refusal;

}  // namespace

Result<ProcessProfiling*> ProfilingSteps::attach() {
  NPURIG_TRY(actor_.open_device());
  ActorProcess& process = actor_.process();
  const std::scoped_lock lock(process.setting_up);
  if (!process.profiling) {
    NPURIG_ASSIGN(auto control,
                  profiling::Control::attach(actor_.cann(), actor_.scheduler(),
                                             [](const Error& error) { refusal = error; }));
    process.profiling = std::make_shared<ProcessProfiling>(ProcessProfiling{std::move(control)});
  }
  return process.profiling.get();
}

Result<> ProfilingSteps::send(const scenario::Profiling& step) {
  NPURIG_TRY(attach());
  rtProfCommandHandle_t command{};
  command.type = step.command() - scenario::Profiling::INIT + PROF_COMMANDHANDLE_TYPE_INIT;
  command.modelId = PROF_INVALID_MODE_ID;
  const bool takes_devices =
      step.command() == scenario::Profiling::START || step.command() == scenario::Profiling::STOP;
  command.profSwitch = step.has_switches() || !takes_devices ? step.switches() : kDefaultSwitches;
  command.devNums = step.devices_size();
  std::ranges::copy(step.devices(), command.devIdList);
  if (takes_devices && step.devices().empty())
    command.devIdList[command.devNums++] = actor_.device();

  refusal.reset();
  Result<> sent = NPURIG_CALL(actor_.cann(), rtProfSetProSwitch, &command, sizeof command);
  if (!refusal) return sent;
  return Failure(Error{.message = fmt::format("the command was refused: {}", refusal->message),
                       .code = sent ? refusal->code : sent.error().code});
}

Result<> ProfilingSteps::run_model_step(const scenario::ModelStep& step) {
  NPURIG_ASSIGN(const ProcessProfiling* shared, attach());
  profiling::StepCollector& collector =
      collectors_
          .try_emplace(step.model(), actor_.cann(), *shared->control, actor_.device(), step.model())
          .first->second;
  // A step runs and ends even if its start could not be marked.
  const Result<> begun = collector.begin_step();
  actor_.scheduler().sleep(std::chrono::milliseconds(step.duration_ms()));
  const Result<> ended = collector.end_step();
  return begun ? ended : begun;
}

}  // namespace npurig::engine
