// Driver calls about devices and processes.
#include "emulator/device/processes.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {

drvError_t Behaviour::halGetAPIVersion(int* version) {
  if (version == nullptr) return DRV_ERROR_INVALID_VALUE;
  const std::int32_t chosen = client_.rig.settings().driver_version;
  *version = chosen == 0 ? __HAL_API_VERSION : chosen;
  return DRV_ERROR_NONE;
}

drvError_t Behaviour::drvGetDevNum(uint32_t* count) {
  if (count == nullptr) return DRV_ERROR_INVALID_VALUE;
  *count = client_.rig.settings().device_count;
  return DRV_ERROR_NONE;
}

drvError_t Behaviour::halQueryDevpid(halQueryDevpidInfo info, pid_t* device_pid) {
  if (device_pid == nullptr || info.proc_type >= DEVDRV_PROCESS_CPTYPE_MAX) {
    return DRV_ERROR_INVALID_VALUE;
  }
  if (info.devid >= client_.rig.settings().device_count) return DRV_ERROR_INVALID_DEVICE;
  const device::Txn txn(client_);
  const device::State& state = txn.state();
  const device::Index scheduler =
      state.processes[find_process(state, info.hostpid)].schedulers[info.devid];
  if (scheduler == 0 || info.proc_type != DEVDRV_PROCESS_CP1 || info.vfid != 0) {
    return DRV_ERROR_NO_PROCESS;
  }
  *device_pid = state.processes[scheduler].pid;
  return DRV_ERROR_NONE;
}

drvError_t Behaviour::drvQueryProcessHostPid(int pid, unsigned int* device, unsigned int* vfid,
                                             unsigned int* host_pid, unsigned int* process_type) {
  const device::Txn txn(client_);
  const device::State& state = txn.state();
  const device::Process& process = state.processes[find_process(state, pid)];
  if (process.host == 0) return DRV_ERROR_NO_PROCESS;
  if (device != nullptr) *device = process.device;
  if (vfid != nullptr) *vfid = 0;
  if (host_pid != nullptr)
    *host_pid = static_cast<unsigned>(state.processes[process.host].pid.get());
  if (process_type != nullptr) {
    *process_type = process.role == device::Role::kAicpu ? DEVDRV_PROCESS_CP1 : DEVDRV_PROCESS_USER;
  }
  return DRV_ERROR_NONE;
}

}  // namespace npurig::emulator
