// Runtime calls for queues, which pass each request on to the driver.
#include <bit>
#include <cstring>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

// Runs a driver call on `device`, which it takes as its argument.
template <class DriverCall>
rtError_t on_device(const Client& client, std::int32_t device, bool arguments_valid,
                    DriverCall call) {
  if (!arguments_valid) return ACL_ERROR_RT_PARAM_INVALID;
  if (device < 0 || std::cmp_greater_equal(device, client.rig.settings().device_count)) {
    return ACL_ERROR_RT_INVALID_DEVICEID;
  }
  return from_driver(call(static_cast<unsigned>(device)));
}

bool is_valid(const rtMemQueueBuff_t* segments) {
  return segments != nullptr && segments->buffInfo != nullptr && segments->buffCount != 0;
}

// Valid until the thread's next call of this function.
buff_iovec* to_driver(Client& client, const rtMemQueueBuff_t& segments) {
  const std::size_t size_bytes = sizeof(buff_iovec) + (segments.buffCount * sizeof(iovec_info));
  client.driver_segments.resize(size_bytes / sizeof(std::uint64_t));
  auto* vector = new (client.driver_segments.data()) buff_iovec;
  vector->context_base = segments.contextAddr;
  vector->context_len = segments.contextLen;
  vector->count = segments.buffCount;
  for (std::uint32_t index = 0; index < segments.buffCount; ++index) {
    vector->ptr[index] = {segments.buffInfo[index].addr, segments.buffInfo[index].len};
  }
  return vector;
}

}  // namespace

rtError_t Behaviour::rtMemQueueInit(int32_t device) {
  int version = 0;
  if (const drvError_t error = lower_.halGetAPIVersion(&version)) return from_driver(error);
  return on_device(client_, device, true, [&](unsigned id) { return lower_.halQueueInit(id); });
}

rtError_t Behaviour::rtMemQueueCreate(int32_t device, const rtMemQueueAttr_t* attributes,
                                      uint32_t* qid) {
  const bool valid =
      attributes != nullptr && qid != nullptr && attributes->depth >= RT_MQ_DEPTH_MIN;
  return on_device(client_, device, valid, [&](unsigned id) {
    QueueAttr converted{.name = {},
                        .depth = attributes->depth,
                        .workMode = attributes->workMode,
                        .flowCtrlFlag = attributes->flowCtrlFlag,
                        .flowCtrlDropTime = attributes->flowCtrlDropTime,
                        .overWriteFlag = attributes->overWriteFlag,
                        .deploy_type = attributes->deployType};
    std::memcpy(converted.name, attributes->name, sizeof converted.name);
    return lower_.halQueueCreate(id, &converted, qid);
  });
}

rtError_t Behaviour::rtMemQueueDestroy(int32_t device, uint32_t qid) {
  return on_device(client_, device, true,
                   [&](unsigned id) { return lower_.halQueueDestroy(id, qid); });
}

rtError_t Behaviour::rtMemQueueReset(int32_t device, uint32_t qid) {
  return on_device(client_, device, true,
                   [&](unsigned id) { return lower_.halQueueReset(id, qid); });
}

rtError_t Behaviour::rtMemQueueEnQueueBuff(int32_t device, uint32_t qid, rtMemQueueBuff_t* segments,
                                           int32_t timeout_ms) {
  return on_device(client_, device, is_valid(segments), [&](unsigned id) {
    return lower_.halQueueEnQueueBuff(id, qid, to_driver(client_, *segments), timeout_ms);
  });
}

rtError_t Behaviour::rtMemQueueDeQueueBuff(int32_t device, uint32_t qid, rtMemQueueBuff_t* segments,
                                           int32_t timeout_ms) {
  return on_device(client_, device, is_valid(segments), [&](unsigned id) {
    return lower_.halQueueDeQueueBuff(id, qid, to_driver(client_, *segments), timeout_ms);
  });
}

rtError_t Behaviour::rtMemQueuePeek(int32_t device, uint32_t qid, size_t* length,
                                    int32_t timeout_ms) {
  return on_device(client_, device, length != nullptr,
                   [&](unsigned id) { return lower_.halQueuePeek(id, qid, length, timeout_ms); });
}

rtError_t Behaviour::rtMemQueueQueryInfo(int32_t device, uint32_t qid, rtMemQueueInfo_t* info) {
  return on_device(client_, device, info != nullptr, [&](unsigned id) {
    QueueInfo full{};
    const drvError_t result = lower_.halQueueQueryInfo(id, qid, &full);
    if (result == DRV_ERROR_NONE) {
      *info = {full.id, full.size, static_cast<std::uint32_t>(full.depth), full.status};
    }
    return result;
  });
}

rtError_t Behaviour::rtMemQueueEnQueue(int32_t device, uint32_t qid, void* mbuf) {
  return on_device(client_, device, mbuf != nullptr,
                   [&](unsigned id) { return lower_.halQueueEnQueue(id, qid, mbuf); });
}

rtError_t Behaviour::rtMemQueueDeQueue(int32_t device, uint32_t qid, void** mbuf) {
  return on_device(client_, device, mbuf != nullptr,
                   [&](unsigned id) { return lower_.halQueueDeQueue(id, qid, mbuf); });
}

rtError_t Behaviour::rtMemQueueGrant(int32_t device, uint32_t qid, int32_t pid,
                                     rtMemQueueShareAttr_t* rights) {
  return on_device(client_, device, rights != nullptr, [&](unsigned id) {
    return lower_.halQueueGrant(id, static_cast<int>(qid), pid,
                                std::bit_cast<QueueShareAttr>(*rights));
  });
}

rtError_t Behaviour::rtMemQueueAttach(int32_t device, uint32_t qid, int32_t timeout_ms) {
  return on_device(client_, device, true,
                   [&](unsigned id) { return lower_.halQueueAttach(id, qid, timeout_ms); });
}

rtError_t Behaviour::rtMemQueueGetQidByName(int32_t device, const char* name, uint32_t* qid) {
  return on_device(client_, device, name != nullptr && qid != nullptr,
                   [&](unsigned id) { return lower_.halQueueGetQidbyName(id, name, qid); });
}

rtError_t Behaviour::rtMemQueueQuery(int32_t device, rtMemQueueQueryCmd_t command, const void* in,
                                     uint32_t in_bytes, void* out, uint32_t* out_bytes) {
  const bool valid = command == RT_MQ_QUERY_QUE_ATTR_OF_CUR_PROC && in != nullptr &&
                     in_bytes >= sizeof(std::int32_t) && out != nullptr && out_bytes != nullptr &&
                     *out_bytes >= sizeof(rtMemQueueShareAttr_t);
  return on_device(client_, device, valid, [&](unsigned id) {
    QueueQueryInputPara input{const_cast<void*>(in), in_bytes};
    QueueQueryOutputPara output{out, sizeof(rtMemQueueShareAttr_t)};
    return lower_.halQueueQuery(id, QUEUE_QUERY_QUE_ATTR_OF_CUR_PROC, &input, &output);
  });
}

rtError_t Behaviour::rtMemQueueSet(int32_t device, rtMemQueueSetCmdType command,
                                   const rtMemQueueSetInputPara* input) {
  return on_device(client_, device, input != nullptr, [&](unsigned id) {
    QueueSetInputPara converted{input->inBuff, input->inLen};
    return lower_.halQueueSet(id, static_cast<QueueSetCmdType>(command), &converted);
  });
}

rtError_t Behaviour::rtQueueSubscribe(int32_t device, uint32_t qid, uint32_t group, int32_t type) {
  return on_device(client_, device, true,
                   [&](unsigned id) { return lower_.halQueueSubscribe(id, qid, group, type); });
}

rtError_t Behaviour::rtQueueSubF2NFEvent(int32_t device, uint32_t qid, uint32_t group) {
  return on_device(client_, device, true,
                   [&](unsigned id) { return lower_.halQueueSubF2NFEvent(id, qid, group); });
}

}  // namespace npurig::emulator
