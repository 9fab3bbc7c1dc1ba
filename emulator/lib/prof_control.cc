// The aclprof calls that start and stop a collection.
#include <unistd.h>

#include <filesystem>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

using Mode = Profiler::Mode;

constexpr std::size_t kLongestPath = 4095;
constexpr std::size_t kLongestSetting = 256;
constexpr std::uint64_t kUserSwitches =
    0x100FBFFULL | ACL_PROF_API_STATS | ACL_PROF_AICORE_SHAPE | PROF_AICPU_MODEL_MASK;

std::uint64_t with_implied_switches(std::uint64_t switches) {
  if ((switches & ACL_PROF_API_STATS) != 0) switches = ACL_PROF_API_STATS | ACL_PROF_ACL_API;
  if ((switches & ACL_PROF_TASK_TIME_L3) != 0) switches |= ACL_PROF_TASK_TIME_L2;
  if ((switches & (ACL_PROF_TASK_TIME_L2 | ACL_PROF_OP_ATTR)) != 0) switches |= ACL_PROF_TASK_TIME;
  if ((switches & ACL_PROF_TASK_TIME) != 0) switches |= ACL_PROF_TASK_TIME_L0;
  if ((switches & ACL_PROF_TASK_TIME_L0) != 0) switches |= ACL_PROF_TRAINING_TRACE;
  return switches | PROF_AICPU_MODEL_MASK;
}

DeviceSet open_devices(Session& session) {
  const std::scoped_lock lock(session.mutex);
  DeviceSet open;
  for (std::size_t device = 0; device < open.size(); ++device)
    open[device] = session.devices[device].context_count != 0;
  return open;
}

// Requires: the profiler's mutex is held, and `running` is set.
Result<> begin_collection(Client& client, Profiler& profiler) {
  prof::Collection collection{
      .sequence = ++profiler.collections,
      .pid = static_cast<std::uint32_t>(getpid()),
      .begin_us_since_1970 = static_cast<std::uint64_t>(client.rig.time_since_1970().count()),
      .begin_ns = device::profile_time(client.rig.now())};
  for (std::uint32_t device = 0; device < device::kMaxDevices; ++device) {
    if (profiler.running->devices[device]) collection.devices.push_back(device);
  }
  // The program may change its working folder before the collection ends.
  std::error_code ignored;
  NPURIG_TRY(
      profiler.recorder.begin(std::filesystem::absolute(profiler.folder, ignored), collection));
  profiler.started.reset();
  profiler.step_marks_seen = device::Txn(client).state().step_mark_count;
  profiler.takes_stamps |= (profiler.running->switches & ACL_PROF_MSPROFTX) != 0;
  update_device_switches(client, profiler);
  if ((profiler.running->switches & ACL_PROF_ACL_API) == 0) return {};
  for (const abi::FunctionInfo& function : abi::functions()) {
    if (function.name.starts_with("acl"))
      profiler.recorder.name_type(prof::kAclLevel, acl_call_type(function.id), function.name);
  }
  profiler.records_acl_calls = true;
  return {};
}

}  // namespace

aclError Behaviour::aclprofInit(const char* path, size_t length) {
  if (path == nullptr || length == 0 || length > kLongestPath ||
      strnlen(path, length + 1) != length)
    return ACL_ERROR_INVALID_PARAM;
  // A scenario writes only below its output folder.
  const bool leaves_output =
      device::Txn(client_).process().role == device::Role::kActor && !Folder::check_name(path);
  if (leaves_output || std::strpbrk(path, "\"'\\%<>&$;|`\x7F\b\t\n\v\f\r") != nullptr)
    return ACL_ERROR_INVALID_FILE;
  Profiler& profiler = session_.profiler;
  const std::scoped_lock lock(profiler.mutex);
  if (profiler.mode != Mode::kOff)
    return profiler.mode == Mode::kApi ? ACL_ERROR_REPEAT_INITIALIZE : ACL_ERROR_PROF_API_CONFLICT;
  profiler.mode = Mode::kApi;
  profiler.folder = path;
  return ACL_SUCCESS;
}

aclprofConfig* Behaviour::aclprofCreateConfig(uint32_t* devices, uint32_t count,
                                              aclprofAicoreMetrics /*metrics*/,
                                              const aclprofAicoreEvents* events,
                                              uint64_t switches) {
  const std::uint32_t device_count = client_.rig.settings().device_count;
  if (events != nullptr || count > device_count ||
      (count == 0 ? (switches & ACL_PROF_MSPROFTX) == 0 : devices == nullptr))
    return nullptr;
  ProfileConfig wanted{.switches = with_implied_switches(switches)};
  for (const std::uint32_t device : std::span(devices, count)) {
    if (device >= device_count || wanted.devices[device]) return nullptr;
    wanted.devices.set(device);
  }
  const auto [handle, config] = session_.profiler.configs.make(client_);
  config = wanted;
  return handle;
}

aclError Behaviour::aclprofDestroyConfig(const aclprofConfig* config) {
  return session_.profiler.configs.destroy(client_, config);
}

aclError Behaviour::aclprofSetConfig(aclprofConfigType type, const char* text, size_t length) {
  if (type <= ACL_PROF_ARGS_MIN || type >= ACL_PROF_ARGS_MAX || text == nullptr ||
      length > kLongestSetting || strnlen(text, length + 1) != length) {
    return ACL_ERROR_INVALID_PARAM;
  }
  if (type == ACL_PROF_PATH || type == ACL_PROF_OPTYPE || type == ACL_PROF_STORAGE_LIMIT) {
    report(client_, device::Severity::kWarning, "not modelled", "this setting has no effect here");
  }
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofStart(const aclprofConfig* config) {
  Profiler& profiler = session_.profiler;
  const DeviceSet open = open_devices(session_);
  const ProfileConfig defaults{open, with_implied_switches(ACL_PROF_ACL_API | ACL_PROF_TASK_TIME)};
  const ProfileConfig* wanted =
      config == nullptr ? &defaults : profiler.configs.find(client_, config);
  if (wanted == nullptr) return ACL_ERROR_INVALID_PARAM;
  if ((wanted->switches & ~kUserSwitches) != 0) return ACL_ERROR_PROF_MODULES_UNSUPPORTED;
  {
    const std::scoped_lock lock(profiler.mutex);
    if (profiler.mode == Mode::kSubscribe) return ACL_ERROR_PROF_API_CONFLICT;
    profiler.mode = Mode::kApi;
    if (profiler.running) {
      if ((profiler.running->devices & wanted->devices).any() &&
          profiler.running->switches != wanted->switches) {
        return ACL_ERROR_INVALID_PROFILING_CONFIG;
      }
      warn_of_order(client_, "it starts nothing, since no aclprofStop has followed the last start");
      return ACL_SUCCESS;
    }
    profiler.running = *wanted;
    if (const Result<> begun = begin_collection(client_, profiler); !begun) {
      client_.failure_cause = begun.error().message;
      return ACL_ERROR_INVALID_FILE;
    }
  }
  for (std::uint32_t device = 0; device < open.size(); ++device) {
    if (open[device]) announce_device(client_, device);
  }
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofStop(const aclprofConfig* config) {
  Profiler& profiler = session_.profiler;
  std::unique_lock lock(profiler.mutex);
  const ProfileConfig* wanted = profiler.configs.find(client_, config);
  if (profiler.mode != Mode::kOff) {
    if (config != nullptr && wanted == nullptr) return ACL_ERROR_INVALID_PARAM;
    if (wanted != nullptr && (wanted->switches & ~kUserSwitches) != 0)
      return ACL_ERROR_PROF_MODULES_UNSUPPORTED;
    if (profiler.mode == Mode::kSubscribe) return ACL_ERROR_PROF_API_CONFLICT;
  }
  if (profiler.mode == Mode::kOff || !profiler.running) {
    warn_of_order(client_, "it has no effect, since profiling has not been started");
    return ACL_SUCCESS;
  }
  const std::uint64_t switches = profiler.running->switches;
  if (wanted != nullptr && wanted->switches != switches) return ACL_ERROR_INVALID_PROFILING_CONFIG;
  const DeviceSet started = profiler.started;
  lock.unlock();
  // The modules may still report when they hear of it.
  if (started.any())
    send_command(client_, make_command(PROF_COMMANDHANDLE_TYPE_STOP, switches, started));
  const bool is_whole = end_collection(client_, profiler);
  lock.lock();
  if (!profiler.recorder.is_on()) profiler.running.reset();
  return is_whole ? ACL_SUCCESS : ACL_ERROR_PROFILING_FAILURE;
}

aclError Behaviour::aclprofFinalize() {
  Profiler& profiler = session_.profiler;
  {
    const std::scoped_lock lock(profiler.mutex);
    if (profiler.mode == Mode::kSubscribe) return ACL_ERROR_PROF_API_CONFLICT;
    if (std::exchange(profiler.mode, Mode::kOff) == Mode::kOff) {
      warn_of_order(client_, "it has no effect, since profiling has not been initialised");
      return ACL_SUCCESS;
    }
    if (profiler.running)
      warn_of_order(client_, "no aclprofStop came before it, so the modules hear of no STOP");
    profiler.takes_stamps = false;
    profiler.started.reset();
  }
  send_command(client_, make_command(PROF_COMMANDHANDLE_TYPE_FINALIZE));
  return end_collection(client_, profiler) ? ACL_SUCCESS : ACL_ERROR_PROFILING_FAILURE;
}

}  // namespace npurig::emulator
