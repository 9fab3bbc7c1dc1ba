// Driver calls for queues.
#include <algorithm>

#include "emulator/device/client_queues.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr std::uint32_t kHostDeviceIds = 1124;

bool in_range(const Client& client, std::uint32_t device, std::uint32_t qid = 0) {
  const bool on_host = client.side == device::Side::kHost;
  return device < (on_host ? kHostDeviceIds : device::kMaxDevices) &&
         qid < device::kQueuesPerDevice;
}

std::optional<device::Scattered> checked(const buff_iovec* vector) {
  if (vector == nullptr || vector->count == 0 || vector->count > QUEUE_MAX_IOVEC_NUM ||
      vector->context_len > device::kPrivateInfoBytes ||
      (vector->context_base == nullptr) != (vector->context_len == 0)) {
    return std::nullopt;
  }
  const std::span<const iovec_info> segments(vector->ptr, vector->count);
  const auto is_empty = [](const iovec_info& part) {
    return part.iovec_base == nullptr || part.len == 0;
  };
  if (std::ranges::any_of(segments, is_empty)) return std::nullopt;
  return device::Scattered{
      .segments = segments,
      .context = {static_cast<std::byte*>(vector->context_base), vector->context_len}};
}

}  // namespace

drvError_t Behaviour::halQueueInit(unsigned int device) { return init_queues(client_, device); }

drvError_t Behaviour::halQueueCreate(unsigned int device, const QueueAttr* attributes,
                                     unsigned int* qid) {
  if (!in_range(client_, device) || attributes == nullptr || qid == nullptr)
    return DRV_ERROR_INVALID_VALUE;
  return create_queue(client_, device, *attributes, *qid);
}

drvError_t Behaviour::halQueueDestroy(unsigned int device, unsigned int qid) {
  if (!in_range(client_, device, qid)) return DRV_ERROR_INVALID_VALUE;
  return destroy_queue(client_, {device, qid});
}

drvError_t Behaviour::halQueueReset(unsigned int device, unsigned int qid) {
  if (!in_range(client_, device, qid)) return DRV_ERROR_INVALID_DEVICE;
  return reset_queue(client_, {device, qid});
}

drvError_t Behaviour::halQueueEnQueueBuff(unsigned int device, unsigned int qid,
                                          buff_iovec* segments, int timeout_ms) {
  const std::optional<device::Scattered> source = checked(segments);
  if (!in_range(client_, device, qid) || !source) return DRV_ERROR_INVALID_VALUE;
  return enqueue_copy(client_, {device, qid}, *source, timeout_ms);
}

drvError_t Behaviour::halQueueDeQueueBuff(unsigned int device, unsigned int qid,
                                          buff_iovec* segments, int timeout_ms) {
  const std::optional<device::Scattered> target = checked(segments);
  if (!in_range(client_, device, qid) || !target) return DRV_ERROR_INVALID_VALUE;
  return dequeue_copy(client_, {device, qid}, *target, timeout_ms);
}

drvError_t Behaviour::halQueuePeek(unsigned int device, unsigned int qid, uint64_t* length,
                                   int timeout_ms) {
  if (!in_range(client_, device, qid) || length == nullptr) return DRV_ERROR_INVALID_VALUE;
  return peek_length(client_, {device, qid}, *length, timeout_ms);
}

drvError_t Behaviour::halQueueQueryInfo(unsigned int device, unsigned int qid, QueueInfo* info) {
  if (!in_range(client_, device, qid) || info == nullptr) return DRV_ERROR_INVALID_VALUE;
  return query_queue(client_, {device, qid}, *info);
}

}  // namespace npurig::emulator
