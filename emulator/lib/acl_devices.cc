// ACL calls for devices and contexts, which check for null and pass on to the runtime.
#include "emulator/lib/layers.h"

namespace npurig::emulator {

aclError Behaviour::aclrtGetDeviceCount(uint32_t* count) {
  if (count == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::int32_t number = 0;
  if (const rtError_t error = lower_.rtGetDeviceCount(&number)) return error;
  *count = static_cast<std::uint32_t>(number);
  return ACL_SUCCESS;
}

aclError Behaviour::aclrtGetRunMode(aclrtRunMode* mode) {
  if (mode == nullptr) return ACL_ERROR_INVALID_PARAM;
  rtRunMode found = RT_RUN_MODE_ONLINE;
  if (const rtError_t error = lower_.rtGetRunMode(&found)) return error;
  *mode = found == RT_RUN_MODE_OFFLINE ? ACL_DEVICE : ACL_HOST;
  return ACL_SUCCESS;
}

aclError Behaviour::aclrtSetDevice(int32_t device) { return lower_.rtSetDevice(device); }

aclError Behaviour::aclrtGetDevice(int32_t* device) {
  return device == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtGetDevice(device);
}

aclError Behaviour::aclrtResetDevice(int32_t device) { return lower_.rtDeviceReset(device); }

aclError Behaviour::aclrtResetDeviceForce(int32_t device) {
  return lower_.rtDeviceResetForce(device);
}

aclError Behaviour::aclrtCreateContext(aclrtContext* context, int32_t device) {
  if (context == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtCtxCreateEx(context, RT_CTX_NORMAL_MODE, device);
}

aclError Behaviour::aclrtDestroyContext(aclrtContext context) {
  return context == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtCtxDestroyEx(context);
}

aclError Behaviour::aclrtGetCurrentContext(aclrtContext* context) {
  return context == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtCtxGetCurrent(context);
}

aclError Behaviour::aclrtSetCurrentContext(aclrtContext context) {
  return context == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtCtxSetCurrent(context);
}

}  // namespace npurig::emulator
