#include "emulator/lib/profiler.h"

#include <algorithm>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr std::uint32_t kRuntimeModule = 7;
constexpr std::array<std::uint32_t, 3> kStartingOrder{kRuntimeModule, 48, 45};

void drain_step_marks(device::Caller& caller, Profiler& profiler) {
  std::vector<device::StepMark> marks;
  {
    device::Txn txn(caller);
    const device::State& state = txn.state();
    std::uint64_t& seen = profiler.step_marks_seen;
    if (state.step_mark_count - seen > device::kMaxStepMarks) {
      report(txn, device::Severity::kError, "profile incomplete",
             "more step marks were made between two waits than the device keeps");
      seen = state.step_mark_count - device::kMaxStepMarks;
    }
    for (; seen < state.step_mark_count; ++seen) {
      const device::StepMark& mark = state.step_marks[seen % device::kMaxStepMarks];
      if (mark.host == state.processes.ref(caller.process) &&
          profiler.running->devices[mark.device])
        marks.push_back(mark);
    }
  }
  for (const device::StepMark& mark : marks) {
    profiler.recorder.add_step_mark(
        caller, mark.device,
        prof::StepMark{.counter = prof::counter_at(device::profile_time(mark.time)),
                       .step = mark.step,
                       .model = mark.model,
                       .stream = mark.stream,
                       .tag = mark.tag});
  }
}

void tell_subscriber(device::Caller& caller, Profiler& profiler, const device::OpRun& run) {
  const auto found = profiler.subscriptions.find(run.facts.model);
  if (found == profiler.subscriptions.end()) return;
  const OpDescription op{.model = run.facts.model,
                         .name = profiler.recorder.hash(run.name),
                         .type = profiler.recorder.hash(run.type),
                         .begin_ns = run.facts.begin_ns,
                         .end_ns = run.facts.end_ns};
  if (const Result<> written =
          write_all(found->second.config.descriptor, object_bytes(op), "the subscriber's pipe");
      !written) {
    report(caller, device::Severity::kError, "profile incomplete", written.error().message);
  }
}

}  // namespace

MsprofCommandHandle make_command(MsprofCommandHandleType type, std::uint64_t switches,
                                 DeviceSet devices) {
  MsprofCommandHandle command{
      .profSwitch = switches, .modelId = PROF_INVALID_MODE_ID, .type = type};
  if (type == PROF_COMMANDHANDLE_TYPE_START || type == PROF_COMMANDHANDLE_TYPE_STOP) {
    command.profSwitch |= PROF_MODEL_LOAD_MASK | PROF_OP_DETAIL_MASK;
    if ((switches & PROF_TASK_TIME_MASK) != 0) command.profSwitch |= PROF_RUNTIME_TRACE_MASK;
  }
  for (std::uint32_t device = 0; device < devices.size(); ++device) {
    if (devices[device]) command.devIdList[command.devNums++] = device;
  }
  return command;
}

void send_command(Client& client, const MsprofCommandHandle& command) {
  Profiler& profiler = client.session.profiler;
  std::unique_lock lock(profiler.mutex);
  profiler.last_command = std::make_unique<MsprofCommandHandle>(command);
  auto callbacks = profiler.callbacks;
  lock.unlock();

  std::vector modules(kStartingOrder.begin(), kStartingOrder.end());
  const bool starts = command.type <= PROF_COMMANDHANDLE_TYPE_START ||
                      command.type == PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE;
  if (!starts) std::ranges::reverse(modules);
  for (const auto& [module_id, ignored] : callbacks) {
    if (std::ranges::count(kStartingOrder, module_id) == 0) modules.push_back(module_id);
  }
  for (const std::uint32_t module_id : modules) {
    MsprofCommandHandle copy = command;
    copy.profSwitch &= ~PROF_AICORE_SHAPE_MASK;
    if (module_id == kRuntimeModule) Gate(client).rtProfSetProSwitch(&copy, sizeof copy);
    for (const ProfCommandHandle callback : callbacks[module_id])
      callback(PROF_CTRL_SWITCH, &copy, sizeof copy);
  }
}

void announce_device(Client& client, std::uint32_t device) {
  Profiler& profiler = client.session.profiler;
  if (!profiler.recorder.is_on()) return;
  std::unique_lock lock(profiler.mutex);
  if (!profiler.running || !profiler.running->devices[device] || profiler.started[device]) return;
  profiler.started.set(device);
  const std::uint64_t switches = profiler.running->switches;
  lock.unlock();
  send_command(client, make_command(PROF_COMMANDHANDLE_TYPE_INIT));
  send_command(client,
               make_command(PROF_COMMANDHANDLE_TYPE_START, switches, DeviceSet().set(device)));
}

void drain_devices(device::Caller& caller, Profiler& profiler) {
  while (const std::optional<device::OpRun> run = take_op_run(caller)) {
    if (profiler.recorder.is_on()) profiler.recorder.add_op(caller, *run);
    tell_subscriber(caller, profiler, *run);
  }
  if (profiler.recorder.is_on()) drain_step_marks(caller, profiler);
}

void update_device_switches(device::Caller& caller, Profiler& profiler) {
  DeviceSet devices;
  if (profiler.recorder.is_on() && (profiler.running->switches & PROF_TASK_TIME_MASK) != 0)
    devices = profiler.running->devices;
  for (const auto& [model, subscription] : profiler.subscriptions) devices.set(subscription.device);
  profiler.hears_devices = devices.any() || profiler.recorder.is_on();
  device::Txn txn(caller);
  txn.set(txn.process().profiled_devices, devices.to_ullong());
}

void drain_after_wait(Client& client) {
  Profiler& profiler = client.session.profiler;
  if (!profiler.hears_devices) return;
  const std::scoped_lock lock(profiler.mutex);
  drain_devices(client, profiler);
}

bool end_collection(device::Caller& caller, Profiler& profiler) {
  if (!profiler.recorder.is_on()) return true;
  const std::scoped_lock lock(profiler.mutex);
  profiler.records_acl_calls = false;
  drain_devices(caller, profiler);
  const Result<> written = profiler.recorder.end(device::profile_time(caller.rig.now()));
  update_device_switches(caller, profiler);
  // Ops that ended meanwhile belong to no collection.
  drain_devices(caller, profiler);
  if (!written)
    report(caller, device::Severity::kError, "profile incomplete", written.error().message);
  return written.has_value();
}

void record_acl_call(Client& client, abi::Function function, std::uint64_t begin_ns) {
  const prof::Call call{.head = {.level = prof::kAclLevel,
                                 .type = acl_call_type(function),
                                 .thread = client.thread_id},
                        .begin = begin_ns,
                        .end = device::profile_time(client.rig.now())};
  client.session.profiler.recorder.add_call(client.profiled_calls, call, prof::Lifetime::kAging);
}

void warn_of_order(Client& client, std::string_view text) {
  report(client, device::Severity::kWarning, "call order", text);
}

}  // namespace npurig::emulator
