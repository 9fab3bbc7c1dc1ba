// Driver calls that ask about queues.
#include <algorithm>
#include <cstring>

#include "emulator/device/queue_queries.h"
#include "emulator/lib/layers.h"
#include "emulator/lib/queue_ranges.h"

namespace npurig::emulator {
namespace {

using device::QueueSummary;

constexpr unsigned kLargestStatusBytes = 36;

template <class T>
drvError_t answer_exactly(const T& value, unsigned size, void* data) {
  if (size != sizeof value) return DRV_ERROR_INVALID_VALUE;
  store(data, value);
  return DRV_ERROR_NONE;
}

drvError_t answer(ByteView bytes, QueueQueryOutputPara& out) {
  if (out.outLen < bytes.size()) return DRV_ERROR_INVALID_VALUE;
  copy_bytes(bytes, static_cast<std::byte*>(out.outBuff));
  out.outLen = static_cast<unsigned>(bytes.size());
  return DRV_ERROR_NONE;
}

std::int32_t own_pid(Client& client) { return device::Txn(client).process().pid; }

drvError_t query_one(Client& client, unsigned device, QueueQueryCmdType command,
                     const QueueQueryInputPara& in, QueueQueryOutputPara& out) {
  if (in.inBuff == nullptr || in.inLen < sizeof(std::uint32_t)) return DRV_ERROR_INVALID_VALUE;
  QueueSummary summary;
  if (const drvError_t error =
          summarize_queue(client, {device, load<std::uint32_t>(in.inBuff)}, summary))
    return error;
  if (command == QUEUE_QUERY_DEPLOY_TYPE) {
    return answer(object_bytes(summary.local ? LOCAL_QUEUE_DEPLOY : CLIENT_QUEUE_DEPLOY), out);
  }
  if (!summary.local) return DRV_ERROR_NOT_SUPPORT;
  if (command == QUEUE_QUERY_QUE_ATTR_OF_CUR_PROC) return answer(object_bytes(summary.rights), out);
  return summary.info.size == 0 ? DRV_ERROR_QUEUE_EMPTY
                                : answer(object_bytes(summary.first_stamp_ns), out);
}

}  // namespace

drvError_t Behaviour::halQueueQueryInfo(unsigned int device, unsigned int qid, QueueInfo* info) {
  if (!in_range(client_, device, qid) || info == nullptr) return DRV_ERROR_INVALID_VALUE;
  QueueSummary summary;
  if (const drvError_t error = summarize_queue(client_, {device, qid}, summary)) return error;
  if (summary.local) *info = summary.info;
  info->size = summary.info.size;
  return DRV_ERROR_NONE;
}

drvError_t Behaviour::halQueueGetStatus(unsigned int device, unsigned int qid,
                                        QUEUE_QUERY_ITEM item, unsigned int size, void* data) {
  if (!in_range(client_, device, qid) || data == nullptr || size > kLargestStatusBytes)
    return DRV_ERROR_INVALID_VALUE;
  QueueSummary summary;
  if (const drvError_t error = summarize_queue(client_, {device, qid}, summary)) return error;
  switch (item) {
    case QUERY_QUEUE_DEPTH: return answer_exactly(summary.info.depth, size, data);
    case QUERY_QUEUE_STATUS: return answer_exactly(summary.info.status, size, data);
    case QUERY_QUEUE_DROP_STAT: return answer_exactly(summary.drops, size, data);
    default: return item < QUERY_QUEUE_BUTTOM ? DRV_ERROR_NOT_SUPPORT : DRV_ERROR_INVALID_VALUE;
  }
}

drvError_t Behaviour::halQueueGetQidbyName(unsigned int device, const char* name,
                                           unsigned int* qid) {
  if (!uses_local_queues(client_)) return DRV_ERROR_NOT_SUPPORT;
  if (!in_range(client_, device) || name == nullptr || qid == nullptr || *name == '\0' ||
      strnlen(name, QUEUE_MAX_STR_LEN) == QUEUE_MAX_STR_LEN) {
    return DRV_ERROR_INVALID_VALUE;
  }
  for (const QueueSummary& summary : summarize_local_queues(client_, device, own_pid(client_))) {
    if (std::string_view(summary.info.name) != name) continue;
    *qid = static_cast<unsigned>(summary.info.id);
    return DRV_ERROR_NONE;
  }
  return DRV_ERROR_NOT_EXIST;
}

drvError_t Behaviour::halQueueGetQidsbyPid(unsigned int device, unsigned int pid,
                                           unsigned int capacity, QidsOfPid* ids) {
  if (!uses_local_queues(client_)) return DRV_ERROR_NOT_SUPPORT;
  if (!in_range(client_, device) || ids == nullptr || ids->qids == nullptr || capacity == 0)
    return DRV_ERROR_INVALID_VALUE;
  ids->queNum = 0;
  for (const QueueSummary& summary :
       summarize_local_queues(client_, device, static_cast<std::int32_t>(pid))) {
    if (ids->queNum < capacity) ids->qids[ids->queNum++] = static_cast<unsigned>(summary.info.id);
  }
  return DRV_ERROR_NONE;
}

drvError_t Behaviour::halQueueQuery(unsigned int device, QueueQueryCmdType command,
                                    QueueQueryInputPara* in, QueueQueryOutputPara* out) {
  if (command >= QUEUE_QUERY_CMD_MAX) return DRV_ERROR_NOT_SUPPORT;
  if (!in_range(client_, device) || in == nullptr || out == nullptr || out->outBuff == nullptr) {
    return DRV_ERROR_INVALID_VALUE;
  }
  if (command == QUEUE_QUERY_MAX_IOVEC_NUM) return answer(object_bytes(QUEUE_MAX_IOVEC_NUM), *out);
  if (command == QUEUE_QUERY_SUPPORT_INTER_DEV_QUE) return answer(object_bytes(0U), *out);
  if (command != QUEUE_QUERY_DEPLOY_TYPE && !uses_local_queues(client_))
    return DRV_ERROR_NOT_SUPPORT;
  if (command != QUEUE_QUERY_QUES_OF_CUR_PROC)
    return query_one(client_, device, command, *in, *out);
  std::vector<QueQueryQuesOfProcInfo> queues;
  for (const QueueSummary& summary : summarize_local_queues(client_, device, own_pid(client_))) {
    queues.push_back({summary.info.id, summary.rights});
  }
  return answer(std::as_bytes(std::span(queues)), *out);
}

}  // namespace npurig::emulator
