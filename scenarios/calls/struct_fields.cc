#include "scenarios/calls/struct_fields.h"

#include <array>
#include <cstddef>
#include <new>

#include "proto/abi/vendor.h"

namespace npurig::calls {
namespace {

// A number is cut to the width of its field, as in C.
#pragma GCC diagnostic ignored "-Wconversion"

// NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr)
#define NUMBER(Struct, field)                                                                 \
  StructField {                                                                               \
    .owner = &typeid(Struct), .name = #field,                                                 \
    .set =                                                                                    \
        [](void* object, std::uint64_t value, std::uint64_t) {                                \
          static_cast<Struct*>(object)->field = static_cast<decltype(Struct().field)>(value); \
        },                                                                                    \
    .get = [](const void* object) {                                                           \
      return static_cast<std::int64_t>(static_cast<const Struct*>(object)->field);            \
    }                                                                                         \
  }
#define CHARACTERS(Struct, field)                                               \
  StructField {                                                                 \
    .owner = &typeid(Struct), .name = #field, .kind = StructField::kCharacters, \
    .offset = offsetof(Struct, field), .capacity = sizeof(Struct().field)       \
  }
#define POINTER(Struct, field, length_field)                                              \
  StructField {                                                                           \
    .owner = &typeid(Struct), .name = #field, .kind = StructField::kPointer,              \
    .set =                                                                                \
        [](void* object, std::uint64_t address, std::uint64_t length) {                   \
          auto& target = *static_cast<Struct*>(object);                                   \
          target.field = reinterpret_cast<decltype(target.field)>(address);               \
          target.length_field = length;                                                   \
        },                                                                                \
    .get = [](const void* object) {                                                       \
      return static_cast<std::int64_t>(static_cast<const Struct*>(object)->length_field); \
    }                                                                                     \
  }

// The one segment for which a call step leaves room after a list of segments.
void set_segment(void* object, std::uint64_t address, std::uint64_t length) {
  auto& segments = *static_cast<buff_iovec*>(object);
  segments.count = 1;
  segments.ptr[0] = {reinterpret_cast<void*>(address), length};
}

void set_runtime_segment(void* object, std::uint64_t address, std::uint64_t length) {
  auto& entry = *static_cast<rtMemQueueBuff_t*>(object);
  entry.buffCount = 1;
  entry.buffInfo = new (&entry + 1) rtMemQueueBuffInfo{reinterpret_cast<void*>(address), length};
}

template <class Segment>
std::int64_t total_length(const Segment* segments, std::size_t count) {
  std::int64_t total = 0;
  for (std::size_t i = 0; segments != nullptr && i < count; ++i) total += segments[i].len;
  return total;
}

std::int64_t length_of_segments(const void* object) {
  const auto& segments = *static_cast<const buff_iovec*>(object);
  return total_length(segments.ptr, segments.count);
}

std::int64_t length_of_runtime_segments(const void* object) {
  const auto& entry = *static_cast<const rtMemQueueBuff_t*>(object);
  return total_length(entry.buffInfo, entry.buffCount);
}

// clang-format off
constexpr std::array kFields{
    NUMBER(QueueAttr, depth), NUMBER(QueueAttr, workMode), NUMBER(QueueAttr, flowCtrlFlag),
    NUMBER(QueueAttr, flowCtrlDropTime), NUMBER(QueueAttr, overWriteFlag),
    NUMBER(QueueAttr, deploy_type), CHARACTERS(QueueAttr, name),
    NUMBER(rtMemQueueAttr_t, depth), NUMBER(rtMemQueueAttr_t, workMode),
    NUMBER(rtMemQueueAttr_t, flowCtrlFlag), NUMBER(rtMemQueueAttr_t, flowCtrlDropTime),
    NUMBER(rtMemQueueAttr_t, overWriteFlag), NUMBER(rtMemQueueAttr_t, deployType),
    CHARACTERS(rtMemQueueAttr_t, name),
    NUMBER(QueueInfo, id), NUMBER(QueueInfo, size), NUMBER(QueueInfo, depth),
    NUMBER(QueueInfo, status), NUMBER(QueueInfo, workMode), NUMBER(QueueInfo, type),
    NUMBER(QueueInfo, subGroupId), NUMBER(QueueInfo, stat.enqueCnt),
    NUMBER(QueueInfo, stat.dequeCnt), NUMBER(QueueInfo, stat.enqueFailCnt),
    NUMBER(QueueInfo, stat.dequeFailCnt), CHARACTERS(QueueInfo, name),
    NUMBER(rtMemQueueInfo_t, id), NUMBER(rtMemQueueInfo_t, size), NUMBER(rtMemQueueInfo_t, depth),
    NUMBER(rtMemQueueInfo_t, status),
    NUMBER(QueueShareAttr, manage), NUMBER(QueueShareAttr, read), NUMBER(QueueShareAttr, write),
    NUMBER(rtMemQueueShareAttr_t, manage), NUMBER(rtMemQueueShareAttr_t, read),
    NUMBER(rtMemQueueShareAttr_t, write),
    NUMBER(QueueSubPara, devId), NUMBER(QueueSubPara, qid), NUMBER(QueueSubPara, queType),
    NUMBER(QueueSubPara, eventType), NUMBER(QueueSubPara, groupId), NUMBER(QueueSubPara, flag),
    NUMBER(QueueSubPara, threadId), NUMBER(QueueSubPara, dstDevId),
    NUMBER(QueueUnsubPara, devId), NUMBER(QueueUnsubPara, qid), NUMBER(QueueUnsubPara, eventType),
    NUMBER(QueueSubscriber, devId), NUMBER(QueueSubscriber, groupId),
    NUMBER(GroupCfg, maxMemSize), NUMBER(GroupCfg, cacheAllocFlag), NUMBER(GroupCfg, privMbufFlag),
    NUMBER(GroupCfg, addGrpTimeout),
    NUMBER(rtMemGrpConfig_t, maxMemSize), NUMBER(rtMemGrpConfig_t, cacheAllocFlag),
    NUMBER(rtMemGrpConfig_t, addGrpTimeout),
    NUMBER(GroupShareAttr, admin), NUMBER(GroupShareAttr, read), NUMBER(GroupShareAttr, write),
    NUMBER(GroupShareAttr, alloc),
    NUMBER(rtMemGrpShareAttr_t, admin), NUMBER(rtMemGrpShareAttr_t, read),
    NUMBER(rtMemGrpShareAttr_t, write), NUMBER(rtMemGrpShareAttr_t, alloc),
    NUMBER(mp_attr, devid), NUMBER(mp_attr, mGroupId), NUMBER(mp_attr, blkSize),
    NUMBER(mp_attr, blkNum), NUMBER(mp_attr, align),
    NUMBER(halQueryDevpidInfo, hostpid), NUMBER(halQueryDevpidInfo, devid),
    NUMBER(halQueryDevpidInfo, vfid), NUMBER(halQueryDevpidInfo, proc_type),
    NUMBER(event_summary, pid), NUMBER(event_summary, grp_id), NUMBER(event_summary, event_id),
    NUMBER(event_summary, subevent_id), NUMBER(event_summary, dst_engine),
    NUMBER(event_summary, policy), NUMBER(event_summary, tid), POINTER(event_summary, msg, msg_len),
    NUMBER(event_info, comm.event_id), NUMBER(event_info, comm.subevent_id),
    NUMBER(event_info, comm.pid), NUMBER(event_info, comm.host_pid),
    NUMBER(event_info, comm.grp_id), NUMBER(event_info, priv.msg_len),
    CHARACTERS(event_info, priv.msg),
    NUMBER(event_reply, reply_len), POINTER(event_reply, buf, buf_len),
    NUMBER(esched_grp_para, type), NUMBER(esched_grp_para, threadNum),
    CHARACTERS(esched_grp_para, grp_name),
    NUMBER(event_sched_grp_qos, maxNum),
    POINTER(buff_iovec, context_base, context_len),
    POINTER(QueueSetInputPara, inBuff, inLen),
    POINTER(rtMemQueueSetInputPara, inBuff, inLen),
    POINTER(QueueQueryInputPara, inBuff, inLen),
    POINTER(QueueQueryOutputPara, outBuff, outLen),
    POINTER(esched_input_info, inBuff, inLen),
    POINTER(esched_output_info, outBuff, outLen),
    StructField{.owner = &typeid(buff_iovec), .name = "ptr", .kind = StructField::kPointer,
                .set = set_segment, .get = length_of_segments},
    StructField{.owner = &typeid(rtMemQueueBuff_t), .name = "buffInfo",
                .kind = StructField::kPointer, .set = set_runtime_segment,
                .get = length_of_runtime_segments}};
// clang-format on
// NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr)

}  // namespace

std::span<const StructField> struct_fields() { return kFields; }

}  // namespace npurig::calls
