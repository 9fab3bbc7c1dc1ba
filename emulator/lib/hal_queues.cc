// Driver calls that make queues and move data through them.
#include <algorithm>
#include <deque>

#include "emulator/device/client_queues.h"
#include "emulator/device/local_queues.h"
#include "emulator/device/subscriptions.h"
#include "emulator/lib/layers.h"
#include "emulator/lib/memory_access.h"
#include "emulator/lib/queue_ranges.h"

namespace npurig::emulator {
namespace {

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

// Calls `transfer` with the same segments, those in the machine's memory checked and made
// reachable.
template <class Transfer>
drvError_t with_reachable(Client& client, const device::Scattered& given, Transfer transfer) {
  const auto needs_check = [&](const iovec_info& part) {
    return is_machine_pointer(client.rig, part.iovec_base);
  };
  if (std::ranges::none_of(given.segments, needs_check)) return transfer(given);
  std::deque<MemoryAccess> accesses;
  std::vector<iovec_info> segments;
  for (const iovec_info& part : given.segments) {
    const MemoryAccess& access = accesses.emplace_back(client, part.iovec_base, part.len);
    if (!access) return DRV_ERROR_INVALID_VALUE;
    segments.push_back({access.data(), part.len});
  }
  return transfer({.segments = segments, .context = given.context});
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
  return with_reachable(client_, *source, [&](const device::Scattered& reachable) {
    return enqueue_copy(client_, {device, qid}, reachable, timeout_ms);
  });
}

drvError_t Behaviour::halQueueDeQueueBuff(unsigned int device, unsigned int qid,
                                          buff_iovec* segments, int timeout_ms) {
  const std::optional<device::Scattered> target = checked(segments);
  if (!in_range(client_, device, qid) || !target) return DRV_ERROR_INVALID_VALUE;
  if (target->segments.size() > 1 &&
      is_device_pointer(client_.rig, target->segments[0].iovec_base)) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return with_reachable(client_, *target, [&](const device::Scattered& reachable) {
    return dequeue_copy(client_, {device, qid}, reachable, timeout_ms);
  });
}

drvError_t Behaviour::halQueuePeek(unsigned int device, unsigned int qid, uint64_t* length,
                                   int timeout_ms) {
  if (!in_range(client_, device, qid) || length == nullptr) return DRV_ERROR_INVALID_VALUE;
  return peek_length(client_, {device, qid}, *length, timeout_ms);
}

drvError_t Behaviour::halQueueEnQueue(unsigned int device, unsigned int qid, void* mbuf) {
  if (!in_range(client_, device, qid) || mbuf == nullptr) return DRV_ERROR_INVALID_VALUE;
  return enqueue_mbuf(client_, {device, qid}, static_cast<Mbuf*>(mbuf));
}

drvError_t Behaviour::halQueueDeQueue(unsigned int device, unsigned int qid, void** mbuf) {
  if (!in_range(client_, device, qid) || mbuf == nullptr) return DRV_ERROR_INVALID_VALUE;
  Mbuf* taken = nullptr;
  const drvError_t result = dequeue_mbuf(client_, {device, qid}, &taken);
  if (result == DRV_ERROR_NONE) *mbuf = taken;
  return result;
}

drvError_t Behaviour::halQueuePeekData(unsigned int device, unsigned int qid,
                                       unsigned int /*flags*/, QueuePeekDataType type,
                                       void** mbuf) {
  if (!in_range(client_, device, qid) || mbuf == nullptr) return DRV_ERROR_PARA_ERROR;
  if (type != QUEUE_PEEK_DATA_COPY_REF) return DRV_ERROR_NOT_SUPPORT;
  Mbuf* copy = nullptr;
  const drvError_t result = peek_mbuf(client_, {device, qid}, &copy);
  if (result == DRV_ERROR_NONE) *mbuf = copy;
  return result;
}

drvError_t Behaviour::halQueueGrant(unsigned int device, int qid, int pid, QueueShareAttr rights) {
  const auto id = static_cast<std::uint32_t>(qid);
  if (!in_range(client_, device, id) || pid <= 0) return DRV_ERROR_INVALID_VALUE;
  return grant_queue(client_, {device, id}, pid, rights);
}

drvError_t Behaviour::halQueueAttach(unsigned int device, unsigned int qid, int timeout_ms) {
  if (!in_range(client_, device, qid) || timeout_ms < -1) return DRV_ERROR_INVALID_VALUE;
  return attach_queue(client_, {device, qid});
}

drvError_t Behaviour::halQueueSet(unsigned int device, QueueSetCmdType command,
                                  QueueSetInputPara* input) {
  if (!in_range(client_, device)) return DRV_ERROR_INVALID_DEVICE;
  if (command == QUEUE_ENABLE_LOCAL_QUEUE) {
    device::Txn txn(client_);
    txn.set(txn.process().local_queues, true);
    return DRV_ERROR_NONE;
  }
  if (command != QUEUE_SET_WORK_MODE) return DRV_ERROR_NOT_SUPPORT;
  if (input == nullptr || input->inBuff == nullptr || input->inLen < sizeof(QueueSetWorkMode)) {
    return DRV_ERROR_INVALID_VALUE;
  }
  const auto wish = load<QueueSetWorkMode>(input->inBuff);
  if (!in_range(client_, device, wish.qid)) return DRV_ERROR_INVALID_VALUE;
  return set_work_mode(client_, {device, wish.qid}, wish.workMode);
}

}  // namespace npurig::emulator
