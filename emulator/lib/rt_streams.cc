// Runtime calls for streams and their events.
#include <algorithm>

#include "emulator/device/tables.h"
#include "emulator/lib/layers.h"
#include "emulator/lib/stream_access.h"

namespace npurig::emulator {
namespace {

using device::HandleKind;
using device::Index;
using device::Ref;
using device::StreamEvent;
using device::Txn;

std::uint32_t to_milliseconds(std::uint32_t seconds) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(std::uint64_t{seconds} * 1000, UINT32_MAX));
}

// Returns `use(txn, event)`.
template <class Use>
rtError_t on_event(Txn& txn, rtEvent_t handle, Use use, bool freeing = false) {
  const Index event = handle == nullptr ? 0 : resolve_event(txn, handle, freeing);
  return event == 0 ? ACL_ERROR_RT_PARAM_INVALID : use(txn.state().stream_events[event], event);
}

bool has_happened(Txn& txn, const StreamEvent& event) {
  return event.recorded && hasten(txn, event.stream, event.ticket);
}

rtError_t destroy(Client& client, rtStream_t stream, bool finish_first) {
  if (stream == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const auto use = [&](Txn& txn, Index index) {
    const Ref ref = txn.state().streams.ref(index);
    if (finish_first) await_ticket(txn, ref, txn.state().streams[index].submitted, device::kNever);
    if (txn.state().streams.holds(ref)) destroy_stream(txn, index);
    return RT_ERROR_NONE;
  };
  return on_stream(client, stream, use, /*freeing=*/true);
}

}  // namespace

rtError_t Behaviour::rtStreamCreate(rtStream_t* stream, int32_t priority) {
  return rtStreamCreateWithFlags(stream, priority, 0);
}

rtError_t Behaviour::rtStreamCreateWithFlags(rtStream_t* stream, int32_t /*priority*/,
                                             uint32_t /*flags*/) {
  if (stream == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  Txn txn(client_);
  Ref made;
  const int code = create_stream(
      txn,
      {.device = context->device, .context = *from_handle(HandleKind::kContext, client_.context)},
      made);
  if (code == RT_ERROR_NONE) *stream = to_handle<void>(HandleKind::kStream, made);
  return code;
}

rtError_t Behaviour::rtStreamDestroy(rtStream_t stream) {
  return destroy(client_, stream, /*finish_first=*/true);
}

rtError_t Behaviour::rtStreamDestroyForce(rtStream_t stream) {
  return destroy(client_, stream, /*finish_first=*/false);
}

rtError_t Behaviour::rtStreamSynchronize(rtStream_t stream) {
  return rtStreamSynchronizeWithTimeout(stream, -1);
}

rtError_t Behaviour::rtStreamSynchronizeWithTimeout(rtStream_t stream, int32_t timeout_ms) {
  if (timeout_ms == 0 || timeout_ms < -1) return ACL_ERROR_RT_PARAM_INVALID;
  const rtError_t code = on_stream(client_, stream, [&](Txn& txn, Index index) {
    return synchronize_stream(txn, index, timeout_ms, client_.failure_cause);
  });
  drain_after_wait(client_);
  return code;
}

rtError_t Behaviour::rtStreamQuery(rtStream_t stream) {
  return on_stream(client_, stream, [](Txn& txn, Index index) {
    const auto& streams = txn.state().streams;
    if (!hasten(txn, streams.ref(index), streams[index].submitted))
      return ACL_ERROR_RT_STREAM_NOT_COMPLETE;
    note_waited(txn, streams.ref(index));
    return RT_ERROR_NONE;
  });
}

rtError_t Behaviour::rtStreamWaitEvent(rtStream_t stream, rtEvent_t event) {
  return on_stream(client_, stream, [&](Txn& txn, Index index) {
    return on_event(txn, event, [&](const StreamEvent& record, Index /*event*/) {
      if (!record.recorded) return RT_ERROR_NONE;
      return submit_work(
          txn, index,
          {.kind = device::WorkKind::kAwait, .other = record.stream, .number = record.ticket});
    });
  });
}

rtError_t Behaviour::rtGetStreamId(rtStream_t stream, int32_t* id) {
  if (id == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return on_stream(client_, stream, [&](Txn& txn, Index index) {
    *id = static_cast<std::int32_t>(txn.state().streams[index].id.get());
    return RT_ERROR_NONE;
  });
}

rtError_t Behaviour::rtDeviceSynchronize() {
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  Txn txn(client_);
  const auto& streams = txn.state().streams;
  std::vector<Ref> all;
  for_each_in(
      streams, txn.state().processes[txn.process().schedulers[context->device]].streams,
      [&](const device::Stream& stream) { all.push_back(streams.ref(streams.index_of(stream))); });
  rtError_t first_error = RT_ERROR_NONE;
  for (const Ref stream : all) {
    std::string cause;
    await_ticket(txn, stream, streams[stream.index].submitted, device::kNever);
    const int code =
        streams.holds(stream) ? synchronize_stream(txn, stream.index, -1, cause) : RT_ERROR_NONE;
    txn.commit();
    if (first_error != RT_ERROR_NONE) continue;
    first_error = code;
    client_.failure_cause = cause;
  }
  txn.without_lock([&] { drain_after_wait(client_); });
  return first_error;
}

rtError_t Behaviour::rtSetOpExecuteTimeOut(uint32_t timeout_s) {
  return rtSetOpExecuteTimeOutWithMs(to_milliseconds(timeout_s));
}

rtError_t Behaviour::rtSetOpExecuteTimeOutWithMs(uint32_t timeout_ms) {
  if (session_.contexts.find_quietly(client_.context) == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  Txn txn(client_);
  set_op_timeout(txn, timeout_ms == 0 ? device::kNoOpTimeout : timeout_ms);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtSetOpWaitTimeOut(uint32_t timeout_s) {
  Txn txn(client_);
  txn.set(txn.process().event_timeout_ms, to_milliseconds(timeout_s));
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtEventCreate(rtEvent_t* event) { return rtEventCreateWithFlag(event, 0); }

rtError_t Behaviour::rtEventCreateWithFlag(rtEvent_t* event, uint32_t /*flags*/) {
  if (event == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  Txn txn(client_);
  Ref made;
  const int code = create_event(txn, context->device, made);
  if (code == RT_ERROR_NONE) *event = to_handle<void>(HandleKind::kStreamEvent, made);
  return code;
}

rtError_t Behaviour::rtEventDestroy(rtEvent_t event) {
  Txn txn(client_);
  const auto use = [&](const StreamEvent& /*record*/, Index index) {
    destroy_event(txn, index);
    return RT_ERROR_NONE;
  };
  return on_event(txn, event, use, /*freeing=*/true);
}

rtError_t Behaviour::rtEventRecord(rtEvent_t event, rtStream_t stream) {
  return on_stream(client_, stream, [&](Txn& txn, Index index) {
    return on_event(txn, event, [&](const StreamEvent& /*record*/, Index which) {
      return record_event(txn, which, index);
    });
  });
}

rtError_t Behaviour::rtEventReset(rtEvent_t event, rtStream_t stream) {
  return on_stream(client_, stream, [&](Txn& txn, Index /*stream*/) {
    return on_event(txn, event, [&](StreamEvent& record, Index /*event*/) {
      txn.set(record.recorded, false);
      return RT_ERROR_NONE;
    });
  });
}

rtError_t Behaviour::rtEventQueryStatus(rtEvent_t event, rtEventStatus_t* status) {
  if (status == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  Txn txn(client_);
  return on_event(txn, event, [&](const StreamEvent& record, Index /*event*/) {
    *status = !record.recorded || has_happened(txn, record) ? RT_EVENT_RECORDED : RT_EVENT_INIT;
    if (record.recorded && *status == RT_EVENT_RECORDED) note_waited(txn, record.stream);
    return RT_ERROR_NONE;
  });
}

rtError_t Behaviour::rtEventSynchronize(rtEvent_t event) {
  return rtEventSynchronizeWithTimeout(event, -1);
}

rtError_t Behaviour::rtEventSynchronizeWithTimeout(rtEvent_t event, int32_t timeout_ms) {
  if (timeout_ms == 0 || timeout_ms < -1) return ACL_ERROR_RT_PARAM_INVALID;
  Txn txn(client_);
  return on_event(txn, event, [&](const StreamEvent& record, Index /*event*/) {
    const bool in_time = !record.recorded || await_ticket(txn, record.stream, record.ticket,
                                                          client_.rig.deadline_after(timeout_ms));
    if (in_time && record.recorded) note_waited(txn, record.stream);
    return in_time ? RT_ERROR_NONE : ACL_ERROR_RT_EVENT_SYNC_TIMEOUT;
  });
}

rtError_t Behaviour::rtEventElapsedTime(float* elapsed_ms, rtEvent_t start, rtEvent_t end) {
  if (elapsed_ms == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  Txn txn(client_);
  return on_event(txn, start, [&](const StreamEvent& first, Index /*event*/) {
    return on_event(txn, end, [&](const StreamEvent& last, Index /*event*/) {
      if (!has_happened(txn, first) || !has_happened(txn, last))
        return ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;
      *elapsed_ms =
          std::chrono::duration<float, std::milli>(last.time.get() - first.time.get()).count();
      return RT_ERROR_NONE;
    });
  });
}

}  // namespace npurig::emulator
