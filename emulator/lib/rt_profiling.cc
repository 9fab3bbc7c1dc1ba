// Runtime calls for profiling: commands to the modules' callbacks, and step marks on the device.
#include <algorithm>

#include "emulator/lib/layers.h"
#include "emulator/lib/stream_access.h"

namespace npurig::emulator {
namespace {

bool is_replayed(std::uint32_t command_type) {
  return command_type == PROF_COMMANDHANDLE_TYPE_INIT ||
         command_type == PROF_COMMANDHANDLE_TYPE_START ||
         command_type == PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE;
}

bool lists_valid_devices(const rtProfCommandHandle_t& command, std::uint32_t device_count) {
  return command.devNums <= device_count &&
         std::ranges::all_of(std::span(command.devIdList, command.devNums),
                             [&](std::uint32_t device) { return device < device_count; });
}

}  // namespace

rtError_t Behaviour::rtProfRegisterCtrlCallback(uint32_t module_id, rtProfCtrlHandle callback) {
  std::optional<rtProfCommandHandle_t> missed;
  {
    const std::scoped_lock lock(session_.mutex);
    if (callback == nullptr) {
      session_.profiling_callbacks.erase(module_id);
      return RT_ERROR_NONE;
    }
    session_.profiling_callbacks[module_id] = callback;
    const auto& last = session_.last_profiling_command;
    if (last && is_replayed(last->type)) missed = *last;
  }
  if (missed) callback(RT_PROF_CTRL_SWITCH, &*missed, sizeof *missed);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtProfSetProSwitch(void* command, uint32_t length) {
  if (command == nullptr || length != sizeof(rtProfCommandHandle_t))
    return ACL_ERROR_RT_PARAM_INVALID;
  const auto copy = load<rtProfCommandHandle_t>(command);
  std::map<std::uint32_t, rtProfCtrlHandle> callbacks;
  {
    const std::scoped_lock lock(session_.mutex);
    session_.last_profiling_command = std::make_unique<rtProfCommandHandle_t>(copy);
    callbacks = session_.profiling_callbacks;
  }
  // The modules hear of a command before the runtime checks it, and their answers are ignored.
  for (const auto& [module_id, callback] : callbacks)
    callback(RT_PROF_CTRL_SWITCH, command, length);
  const bool valid = lists_valid_devices(copy, client_.rig.settings().device_count);
  return valid ? RT_ERROR_NONE : ACL_ERROR_RT_PARAM_INVALID;
}

rtError_t Behaviour::rtProfilerTraceEx(uint64_t step, uint64_t model, uint16_t tag,
                                       rtStream_t stream) {
  return on_stream(client_, stream, [&](device::Txn& txn, device::Index index) {
    return submit_work(
        txn, index,
        {.kind = device::WorkKind::kStepMark, .number = step, .model = model, .value = tag});
  });
}

}  // namespace npurig::emulator
