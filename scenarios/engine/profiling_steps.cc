#include "scenarios/engine/profiling_steps.h"

#include <algorithm>
#include <mutex>

#include "system/profiling/cann_reporter.h"

namespace npurig::engine {

class ProcessProfiling {
 public:
  explicit ProcessProfiling(Cann& cann) : reporter(cann) {}

  profiling::CannReporter reporter;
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
    auto made = std::make_shared<ProcessProfiling>(actor_.cann());
    NPURIG_ASSIGN(made->control, profiling::Control::attach(
                                     actor_.cann(), actor_.scheduler(),
                                     [](const Error& error) { refusal = error; }, &made->reporter));
    process.profiling = std::move(made);
  }
  return process.profiling.get();
}

Result<> ProfilingSteps::send(const scenario::Profiling& step) {
  NPURIG_TRY(attach());
  rtProfCommandHandle_t command{};
  command.type = step.command() - scenario::Profiling::INIT + PROF_COMMANDHANDLE_TYPE_INIT;
  const bool names_model = step.command() >= scenario::Profiling::MODEL_SUBSCRIBE;
  command.modelId = names_model ? step.model() : PROF_INVALID_MODE_ID;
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

Result<> ProfilingSteps::collect(const scenario::AclProfiling& step) {
  NPURIG_TRY(attach());
  Cann& cann = actor_.cann();
  if (step.has_stop()) {
    NPURIG_TRY(NPURIG_CALL(cann, aclprofStop, nullptr));
    return check_code(abi::Function::aclprofFinalize, cann.aclprofFinalize());
  }
  const std::string folder = step.start().has_folder() ? step.start().folder() : "profile";
  NPURIG_TRY(NPURIG_CALL(cann, aclprofInit, folder.c_str(), folder.size()));
  std::vector<std::uint32_t> devices(step.start().devices().begin(), step.start().devices().end());
  if (devices.empty()) devices.push_back(actor_.device());
  const aclprofConfig* config = cann.aclprofCreateConfig(
      devices.data(), static_cast<std::uint32_t>(devices.size()), ACL_AICORE_NONE, nullptr,
      step.start().has_switches() ? step.start().switches()
                                  : ACL_PROF_ACL_API | ACL_PROF_TASK_TIME);
  if (config == nullptr) return fail("aclprofCreateConfig returned null");
  Result<> started = NPURIG_CALL(cann, aclprofStart, config);
  cann.aclprofDestroyConfig(config);
  return started;
}

Result<> ProfilingSteps::load_model(const scenario::LoadModel& step) {
  NPURIG_ASSIGN(ProcessProfiling * shared, attach());
  const std::uint64_t now = shared->reporter.now();
  profiling::ModelDescription model{
      .id = step.model(), .device = actor_.device(), .thread = shared->reporter.thread()};
  for (const std::string& op : step.op())
    model.ops.push_back({.name = op, .type = op, .launch_begin = now, .launch_end = now + 1});
  return shared->control->load_model(std::move(model));
}

Result<> ProfilingSteps::unload_model(std::uint32_t model) {
  NPURIG_ASSIGN(const ProcessProfiling* shared, attach());
  return shared->control->unload_model(model);
}

Result<> ProfilingSteps::expect(const scenario::ExpectProfiling& step) {
  NPURIG_ASSIGN(const ProcessProfiling* shared, attach());
  const std::uint64_t switches = shared->control->switches(actor_.device());
  if ((switches & step.switches_on()) == step.switches_on() &&
      (switches & step.switches_off()) == 0)
    return {};
  return fail("expected {:#x} on and {:#x} off, but the switches are {:#x}", step.switches_on(),
              step.switches_off(), switches);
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
