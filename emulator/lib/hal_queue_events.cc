// Driver calls that subscribe to the events of queues.
#include "emulator/device/subscriptions.h"
#include "emulator/lib/layers.h"
#include "emulator/lib/queue_ranges.h"

namespace npurig::emulator {
namespace {

using device::Deployment;

drvError_t check_ids(const Client& client, unsigned device, unsigned qid) {
  if (!in_range(client, device)) return DRV_ERROR_INVALID_DEVICE;
  return in_range(client, device, qid) ? DRV_ERROR_NONE : DRV_ERROR_INVALID_VALUE;
}

template <class Parameters>
drvError_t check_parameters(const Client& client, const Parameters* parameters) {
  if (parameters == nullptr) return DRV_ERROR_PARA_ERROR;
  const bool valid = in_range(client, parameters->devId, parameters->qid) &&
                     parameters->eventType < QUEUE_EVENT_TYPE_MAX;
  return valid ? DRV_ERROR_NONE : DRV_ERROR_INVALID_VALUE;
}

}  // namespace

drvError_t Behaviour::halQueueSubscribe(unsigned int device, unsigned int qid, unsigned int group,
                                        int type) {
  if (const drvError_t error = check_ids(client_, device, qid)) return error;
  return subscribe_queue(
      client_, {device, qid}, Deployment::kLocal,
      {.type = static_cast<std::uint32_t>(type), .device = device, .group = group});
}

drvError_t Behaviour::halQueueUnsubscribe(unsigned int device, unsigned int qid) {
  if (const drvError_t error = check_ids(client_, device, qid)) return error;
  return unsubscribe_queue(client_, {device, qid}, Deployment::kLocal, QUEUE_ENQUE_EVENT);
}

drvError_t Behaviour::halQueueSubF2NFEvent(unsigned int device, unsigned int qid,
                                           unsigned int group) {
  if (const drvError_t error = check_ids(client_, device, qid)) return error;
  return subscribe_queue(client_, {device, qid}, Deployment::kLocal,
                         {.direction = QUEUE_F2NF_EVENT, .device = device, .group = group});
}

drvError_t Behaviour::halQueueUnsubF2NFEvent(unsigned int device, unsigned int qid) {
  if (const drvError_t error = check_ids(client_, device, qid)) return error;
  return unsubscribe_queue(client_, {device, qid}, Deployment::kLocal, QUEUE_F2NF_EVENT);
}

drvError_t Behaviour::halQueueSubEvent(QueueSubPara* parameters) {
  if (const drvError_t error = check_parameters(client_, parameters)) return error;
  const QueueSubPara& wish = *parameters;
  return subscribe_queue(
      client_, {wish.devId, wish.qid}, Deployment::kAny,
      {.direction = wish.eventType,
       .type = wish.eventType == QUEUE_F2NF_EVENT ? QUEUE_TYPE_SINGLE : wish.queType,
       .device = (wish.flag & QUEUE_SUB_FLAG_SPEC_DST_DEVID) != 0 ? wish.dstDevId : wish.devId,
       .group = wish.groupId,
       .thread =
           (wish.flag & QUEUE_SUB_FLAG_SPEC_THREAD) != 0 ? wish.threadId : device::kAnyThread});
}

drvError_t Behaviour::halQueueUnsubEvent(QueueUnsubPara* parameters) {
  if (const drvError_t error = check_parameters(client_, parameters)) return error;
  return unsubscribe_queue(client_, {parameters->devId, parameters->qid}, Deployment::kAny,
                           parameters->eventType);
}

drvError_t Behaviour::halQueueCtrlEvent(QueueSubscriber* subscriber, QUE_EVENT_CMD command) {
  if (!uses_local_queues(client_)) return DRV_ERROR_NOT_SUPPORT;
  if (subscriber == nullptr || (command != QUE_PAUSE_EVENT && command != QUE_RESUME_EVENT))
    return DRV_ERROR_PARA_ERROR;
  if (!in_range(client_, subscriber->devId)) return DRV_ERROR_INVALID_DEVICE;
  pause_queue_events(client_, subscriber->devId, static_cast<std::uint32_t>(subscriber->groupId),
                     command == QUE_PAUSE_EVENT);
  return DRV_ERROR_NONE;
}

}  // namespace npurig::emulator
