// ACL calls for streams and events, which check for null and pass on to the runtime.
#include "emulator/device/streams.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {

aclError Behaviour::aclrtCreateStream(aclrtStream* stream) {
  return stream == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtStreamCreate(stream, 0);
}

aclError Behaviour::aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority,
                                                uint32_t flags) {
  if (stream == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtStreamCreateWithFlags(stream, static_cast<std::int32_t>(priority), flags);
}

aclError Behaviour::aclrtDestroyStream(aclrtStream stream) {
  return stream == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtStreamDestroy(stream);
}

aclError Behaviour::aclrtDestroyStreamForce(aclrtStream stream) {
  return stream == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtStreamDestroyForce(stream);
}

aclError Behaviour::aclrtSynchronizeStream(aclrtStream stream) {
  return lower_.rtStreamSynchronize(stream);
}

aclError Behaviour::aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout_ms) {
  return lower_.rtStreamSynchronizeWithTimeout(stream, timeout_ms);
}

aclError Behaviour::aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  const rtError_t code = lower_.rtStreamQuery(stream);
  if (code != RT_ERROR_NONE && code != ACL_ERROR_RT_STREAM_NOT_COMPLETE) return code;
  *status = code == RT_ERROR_NONE ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError Behaviour::aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtStreamWaitEvent(stream, event);
}

aclError Behaviour::aclrtStreamGetId(aclrtStream stream, int32_t* id) {
  return id == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtGetStreamId(stream, id);
}

aclError Behaviour::aclrtSynchronizeDevice() { return lower_.rtDeviceSynchronize(); }

aclError Behaviour::aclrtSetOpExecuteTimeOut(uint32_t timeout_s) {
  return lower_.rtSetOpExecuteTimeOut(timeout_s);
}

aclError Behaviour::aclrtSetOpExecuteTimeOutWithMs(uint32_t timeout_ms) {
  return lower_.rtSetOpExecuteTimeOutWithMs(timeout_ms);
}

aclError Behaviour::aclrtGetOpExecuteTimeout(uint32_t* timeout_ms) {
  if (timeout_ms == nullptr) return ACL_ERROR_INVALID_PARAM;
  *timeout_ms = op_timeout_ms(device::Txn(client_).process());
  return ACL_SUCCESS;
}

aclError Behaviour::aclrtSetOpWaitTimeout(uint32_t timeout_s) {
  return lower_.rtSetOpWaitTimeOut(timeout_s);
}

aclError Behaviour::aclrtCreateEvent(aclrtEvent* event) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventCreate(event);
}

aclError Behaviour::aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventCreateWithFlag(event, flags);
}

aclError Behaviour::aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
  return aclrtCreateEventWithFlag(event, flags);
}

aclError Behaviour::aclrtDestroyEvent(aclrtEvent event) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventDestroy(event);
}

aclError Behaviour::aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventRecord(event, stream);
}

aclError Behaviour::aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventReset(event, stream);
}

aclError Behaviour::aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  if (event == nullptr || status == nullptr) return ACL_ERROR_INVALID_PARAM;
  rtEventStatus_t found = RT_EVENT_INIT;
  if (const rtError_t error = lower_.rtEventQueryStatus(event, &found)) return error;
  *status = found == RT_EVENT_RECORDED ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                       : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError Behaviour::aclrtSynchronizeEvent(aclrtEvent event) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtEventSynchronize(event);
}

aclError Behaviour::aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout_ms) {
  return event == nullptr ? ACL_ERROR_INVALID_PARAM
                          : lower_.rtEventSynchronizeWithTimeout(event, timeout_ms);
}

aclError Behaviour::aclrtEventElapsedTime(float* elapsed_ms, aclrtEvent start, aclrtEvent end) {
  if (elapsed_ms == nullptr || start == nullptr || end == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtEventElapsedTime(elapsed_ms, start, end);
}

}  // namespace npurig::emulator
