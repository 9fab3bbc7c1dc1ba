// Driver calls for the event scheduler.
#include <algorithm>
#include <cstring>

#include "emulator/device/processes.h"
#include "emulator/device/sync_events.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

using device::kEventGroupIds;
using device::kEventIds;
using device::kEventPriorities;
using device::kMaxDevices;
using device::Txn;

constexpr unsigned kMostThreadsPerGroup = 1024;

bool is_valid(GROUP_TYPE type) {
  return type >= GRP_TYPE_BIND_DP_CPU && type <= GRP_TYPE_BIND_DP_CPU_EXCLUSIVE;
}

bool is_valid(std::uint32_t device, const event_summary* event) {
  return device < kMaxDevices && event != nullptr && event->grp_id < kEventGroupIds &&
         event->event_id < kEventIds && (event->msg == nullptr) == (event->msg_len == 0) &&
         event->msg_len <= EVENT_MAX_MSG_LEN && event->dst_engine < DST_ENGINE_MAX &&
         event->policy < POLICY_MAX;
}

// Empty if the name is too long.
std::string_view group_name(const char* name) {
  const std::size_t length = strnlen(name, EVENT_MAX_GRP_NAME_LEN);
  return {name, length == EVENT_MAX_GRP_NAME_LEN ? 0 : length};
}

}  // namespace

drvError_t Behaviour::halEschedAttachDevice(unsigned int device) {
  if (device >= kMaxDevices) return DRV_ERROR_PARA_ERROR;
  Txn txn(client_);
  return attach_events(txn, client_.process, device);
}

drvError_t Behaviour::halEschedDettachDevice(unsigned int device) {
  if (device >= kMaxDevices) return DRV_ERROR_PARA_ERROR;
  Txn txn(client_);
  return detach_events(txn, client_.process, device);
}

drvError_t Behaviour::halEschedCreateGrp(unsigned int device, unsigned int group, GROUP_TYPE type) {
  if (device >= kMaxDevices || group >= device::kFirstNamedGroup || !is_valid(type)) {
    return DRV_ERROR_PARA_ERROR;
  }
  Txn txn(client_);
  return create_event_group(txn, client_.process, device, group, type);
}

drvError_t Behaviour::halEschedCreateGrpEx(uint32_t device, esched_grp_para* parameters,
                                           unsigned int* group) {
  if (device >= kMaxDevices || parameters == nullptr || group == nullptr ||
      group_name(parameters->grp_name).empty() || !is_valid(parameters->type) ||
      parameters->threadNum == 0 || parameters->threadNum > kMostThreadsPerGroup ||
      std::ranges::any_of(parameters->rsv, [](int word) { return word != 0; })) {
    return DRV_ERROR_PARA_ERROR;
  }
  Txn txn(client_);
  return create_named_group(txn, client_.process, device, group_name(parameters->grp_name),
                            parameters->type, parameters->threadNum, *group);
}

drvError_t Behaviour::halEschedSubscribeEvent(unsigned int device, unsigned int group,
                                              unsigned int thread, unsigned long long mask) {
  if (device >= kMaxDevices || group >= kEventGroupIds || mask == 0) return DRV_ERROR_PARA_ERROR;
  Txn txn(client_);
  return subscribe(txn, client_.process, {device, group, thread}, mask);
}

drvError_t Behaviour::halEschedWaitEvent(unsigned int device, unsigned int group,
                                         unsigned int thread, int timeout_ms, event_info* event) {
  if (device >= kMaxDevices || group >= kEventGroupIds || event == nullptr)
    return DRV_ERROR_PARA_ERROR;
  device::ReceivedEvent received;
  Txn txn(client_);
  const drvError_t result =
      wait_event(txn, client_.process, {device, group, thread}, timeout_ms, received);
  if (result == DRV_ERROR_NONE) *event = received.info;
  return result;
}

drvError_t Behaviour::halEschedSubmitEvent(unsigned int device, event_summary* event) {
  if (!is_valid(device, event)) return DRV_ERROR_PARA_ERROR;
  Txn txn(client_);
  return submit_event(txn, client_.process, device, *event, device::kAnyThread);
}

drvError_t Behaviour::halEschedSubmitEventToThread(uint32_t device, event_summary* event) {
  if (!is_valid(device, event) || event->tid == device::kAnyThread) return DRV_ERROR_PARA_ERROR;
  Txn txn(client_);
  return submit_event(txn, client_.process, device, *event, event->tid);
}

drvError_t Behaviour::halEschedSubmitEventSync(unsigned int device, event_summary* event,
                                               int timeout_ms, event_reply* reply) {
  if (!is_valid(device, event) || reply == nullptr || event->msg_len < sizeof(event_sync_msg)) {
    return DRV_ERROR_PARA_ERROR;
  }
  return submit_and_wait(client_, device, *event, timeout_ms, *reply);
}

drvError_t Behaviour::halEschedSetPidPriority(unsigned int device, SCHEDULE_PRIORITY priority) {
  if (device >= kMaxDevices || priority >= kEventPriorities) return DRV_ERROR_PARA_ERROR;
  const Txn txn(client_);
  return txn.process().ports[device] == 0 ? DRV_ERROR_NO_PROCESS : DRV_ERROR_NONE;
}

drvError_t Behaviour::halEschedSetEventPriority(unsigned int device, EVENT_ID event_id,
                                                SCHEDULE_PRIORITY priority) {
  if (device >= kMaxDevices || event_id >= kEventIds || priority >= kEventPriorities) {
    return DRV_ERROR_PARA_ERROR;
  }
  Txn txn(client_);
  return set_event_priority(txn, client_.process, device, event_id, priority);
}

drvError_t Behaviour::halEschedSetGrpEventQos(unsigned int device, unsigned int group,
                                              EVENT_ID event_id, event_sched_grp_qos* qos) {
  if (device >= kMaxDevices || group >= kEventGroupIds || event_id >= kEventIds || qos == nullptr) {
    return DRV_ERROR_PARA_ERROR;
  }
  Txn txn(client_);
  return set_event_quota(txn, client_.process, {device, group}, event_id, qos->maxNum);
}

drvError_t Behaviour::halEschedQueryInfo(unsigned int device, ESCHED_QUERY_TYPE type,
                                         esched_input_info* in, esched_output_info* out) {
  if (device >= kMaxDevices || type >= QUERY_TYPE_MAX || in == nullptr || out == nullptr ||
      in->inBuff == nullptr || in->inLen != sizeof(esched_query_gid_input) ||
      out->outBuff == nullptr || out->outLen != sizeof(esched_query_gid_output)) {
    return DRV_ERROR_PARA_ERROR;
  }
  const auto query = load<esched_query_gid_input>(in->inBuff);
  if (group_name(query.grp_name).empty()) return DRV_ERROR_PARA_ERROR;
  esched_query_gid_output answer{};
  Txn txn(client_);
  const drvError_t result = find_named_group(txn, find_process(txn.state(), query.pid), device,
                                             group_name(query.grp_name), answer.grp_id);
  if (result == DRV_ERROR_NONE) store(out->outBuff, answer);
  return result;
}

}  // namespace npurig::emulator
