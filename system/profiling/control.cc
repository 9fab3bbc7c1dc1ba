#include "system/profiling/control.h"

#include <algorithm>
#include <utility>

#include "system/base/text.h"
#include "system/driver/cann.h"

namespace npurig::profiling {
namespace {

constexpr std::uint32_t kGraphEngineModule = 45;
constexpr std::int32_t kRefused = -1;

// The vendor's ProfStepInfoCmd_t.
struct StepInfo {
  std::uint64_t index;
  std::uint16_t tag;
  void* stream;
};

std::mutex attach_mutex;
Control* attached = nullptr;

}  // namespace

Control::Control(Cann& cann, Scheduler& scheduler, RefusalHandler on_refusal, Reporter* reporter)
    : cann_(cann), scheduler_(scheduler), on_refusal_(std::move(on_refusal)), reporter_(reporter) {}

Result<std::unique_ptr<Control>> Control::attach(Cann& cann, Scheduler& scheduler,
                                                 RefusalHandler on_refusal, Reporter* reporter) {
  std::unique_ptr<Control> control(new Control(cann, scheduler, std::move(on_refusal), reporter));
  {
    // This comes first because the runtime repeats its last command during the registration.
    const std::scoped_lock lock(attach_mutex);
    if (attached != nullptr) return fail("this process already has a profiling callback");
    attached = control.get();
  }
  NPURIG_TRY(NPURIG_CALL(cann, rtProfRegisterCtrlCallback, kGraphEngineModule, &callback));
  control->registered_ = true;
  return control;
}

Control::~Control() {
  // If the removal fails, the callback stays registered and refuses every call.
  if (registered_) cann_.rtProfRegisterCtrlCallback(kGraphEngineModule, nullptr);
  {
    const std::scoped_lock lock(attach_mutex);
    if (attached == this) attached = nullptr;
  }
  while (const std::uint32_t running = running_calls_.load()) {
    scheduler_.wait(running_calls_, running, kNever, "the end of a profiling callback");
  }
}

std::int32_t Control::callback(std::uint32_t kind, void* data, std::uint32_t length) {
  Control* control = nullptr;
  {
    const std::scoped_lock lock(attach_mutex);
    if (attached == nullptr) return kRefused;
    control = attached;
    ++control->running_calls_;
  }
  const Result<> result = control->handle(kind, data, length);
  if (!result && control->on_refusal_) control->on_refusal_(result.error());

  // The Control may be gone as soon as the count falls; wake() only uses the address.
  Scheduler& scheduler = control->scheduler_;
  std::atomic<std::uint32_t>& running = control->running_calls_;
  --running;
  scheduler.wake(running);
  return result ? 0 : kRefused;
}

Result<> Control::handle(std::uint32_t kind, void* data, std::uint32_t length) {
  switch (kind) {
    case PROF_CTRL_SWITCH: {
      NPURIG_ASSIGN(const Command command, parse_binary_command(data, length));
      return apply(command);
    }
    case PROF_CTRL_REPORTER:
      if (data == nullptr) return fail("profiling reporter: it is null");
      report_function_ = reinterpret_cast<ReportFunction>(data);
      return {};
    case PROF_CTRL_STEPINFO: {
      const Result<> handled = handle_step(data, length);
      return handled ? handled : fail_in("profiling step", handled.error());
    }
    default: return fail("profiling callback: the kind {} is unknown", kind);
  }
}

Result<> Control::handle_step(const void* data, std::uint32_t length) {
  if (data == nullptr) return fail("it is null");
  if (length < sizeof(StepInfo)) {
    return fail("it has {} instead of {}", count_of(length, "byte"), sizeof(StepInfo));
  }
  const auto step = load<StepInfo>(data);
  std::int32_t device = 0;
  NPURIG_TRY(NPURIG_CALL(cann_, rtGetDevice, &device));
  if (features(device).step_trace()) {
    NPURIG_TRY(mark_step(cann_, step.index, prof::kNoModel, step.tag, step.stream));
  }
  step_index_ = step.index;
  return {};
}

Result<> Control::apply(const Command& command) {
  scheduler_.hold_point("profiling.command", name_of(command.type));
  const Result<> done = carry_out(command);
  if (done) return {};
  return fail_in(fmt::format("profiling command {}", name_of(command.type)), done.error());
}

// All that can fail comes before the state changes.
Result<> Control::carry_out(const Command& command) {
  const bool starts = command.type == CommandType::kStart;
  if ((starts || command.type == CommandType::kStop) &&
      !(command.whole_process && command.devices.empty())) {
    std::int32_t count = 0;
    NPURIG_TRY(NPURIG_CALL(cann_, rtGetDeviceCount, &count));
    NPURIG_TRY(check_devices(command.devices, std::max(count, 0)));
  }
  if (starts && reporter_ != nullptr) NPURIG_TRY(name_types(*reporter_));
  NPURIG_TRY(change([&] { return state_.apply(command); }));
  if (command.type == CommandType::kFinalize) step_index_ = kNoStep;
  if (starts && reporter_ != nullptr && Features(command.switches).task_events()) {
    elements_.hash_all(*reporter_);
  }
  return {};
}

Result<> Control::change(const std::function<Result<DueReports>()>& change_state) {
  DueReports due;
  {
    const std::scoped_lock lock(mutex_);
    NPURIG_ASSIGN(due, change_state());
    const State::Switches switches = state_.switches();
    for (std::size_t device = 0; device < switches.size(); ++device) {
      // Most changes leave most words alone, and a store would take their lines from the readers.
      if (switches_[device] != switches[device]) switches_[device] = switches[device];
    }
    init_switches_ = state_.init_switches().value_or(0);
    initialised_ = state_.init_switches().has_value();
  }
  if (reporter_ == nullptr) return {};
  for (const auto& model : due) lost_records_ += report_model(*reporter_, *model);
  return {};
}

void Control::set_training(bool training) {
  const std::scoped_lock lock(mutex_);
  state_.set_training(training);
}

Result<> Control::add_graph(std::uint32_t graph, std::uint32_t device) {
  const std::scoped_lock lock(mutex_);
  return state_.add_graph(graph, device);
}

Result<> Control::load_model(ModelDescription model) {
  return change([&] { return state_.load_model(std::move(model)); });
}

Result<> Control::unload_model(std::uint32_t model) {
  return change([&] { return state_.unload_model(model).map([] { return DueReports(); }); });
}

Result<> Control::prepare_model_run(std::uint32_t model) {
  return change([&] { return state_.prepare_model_run(model); });
}

Result<> Control::prepare_graph_run(std::uint32_t graph) {
  return change([&] { return state_.prepare_graph_run(graph); });
}

void Control::add_element(std::string_view name) {
  // In this order, a START at the same time either sees the name or is seen here.
  elements_.add(name);
  const bool by_hash = std::ranges::any_of(switches_, [](const auto& switches) {
    const Features features(switches.load());
    return features.task_events() && features.model_load();
  });
  if (by_hash && reporter_ != nullptr) elements_.hash(name, *reporter_);
}

Result<std::uint32_t> Control::model_of_graph(std::uint32_t graph) const {
  const std::scoped_lock lock(mutex_);
  return state_.model_of_graph(graph);
}

Result<std::uint32_t> Control::device_of_graph(std::uint32_t graph) const {
  const std::scoped_lock lock(mutex_);
  return state_.device_of_graph(graph);
}

Subscriptions Control::subscriptions() const {
  const std::scoped_lock lock(mutex_);
  return state_.subscriptions();
}

bool Control::profiles_runs() const {
  std::int32_t device = 0;
  if (cann_.rtGetDevice(&device) != 0) return false;
  const Features on = features(device);
  return on.model_execute() || on.task_time();
}

bool Control::wants_training_trace(std::uint32_t device) const {
  return Features(init_switches_ | switches(device)).training_trace();
}

Result<> Control::mark_step(Cann& cann, std::uint64_t step, std::uint64_t model, std::uint16_t tag,
                            void* stream) const {
  const std::uint64_t begin = reporter_ == nullptr ? 0 : reporter_->now();
  NPURIG_TRY(NPURIG_CALL(cann, rtProfilerTraceEx, step, model, tag, stream));
  if (reporter_ == nullptr) return {};
  report(prof::Content::kCalls,
         prof::Call{.head = {.level = prof::kNodeLevel, .type = kStepInfoType},
                    .begin = begin,
                    .end = reporter_->now(),
                    .item = tag});
  return {};
}

}  // namespace npurig::profiling
