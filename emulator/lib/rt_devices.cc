// Runtime calls for devices and contexts. A device is open while the process has a context on it.
#include "emulator/device/processes.h"
#include "emulator/lib/layers.h"
#include "emulator/lib/stream_access.h"

namespace npurig::emulator {
namespace {

bool exists(const Client& client, std::int32_t device) {
  return device >= 0 && std::cmp_less(device, client.rig.settings().device_count);
}

// These two require the session's mutex. Null if the device cannot be opened.
rtContext_t add_context(Client& client, Context context) {
  OpenDevice& open = client.session.devices[context.device];
  if (open.context_count == 0) {
    device::Txn txn(client);
    if (!open_device(txn, client.process, context.device)) return nullptr;
    ++client.session.open_device_count;
  }
  ++open.context_count;
  const auto [handle, object] = client.session.contexts.make(client);
  object = context;
  device::Txn txn(client);
  if (default_stream_is_scripted(txn)) default_stream(txn, handle, object);
  return handle;
}

void remove_context(Client& client, rtContext_t handle, std::uint32_t device) {
  {
    device::Txn txn(client);
    const device::Ref stream = client.session.contexts.find_quietly(handle)->default_stream;
    if (txn.state().streams.holds(stream)) destroy_stream(txn, stream.index);
  }
  client.session.contexts.free(client, handle);
  if (client.context == handle) client.context = nullptr;
  if (--client.session.devices[device].context_count != 0) return;
  --client.session.open_device_count;
  device::Txn txn(client);
  close_device(txn, client.process, device);
}

rtError_t reset_device(Client& client, std::int32_t device, bool forced) {
  if (!exists(client, device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  const std::scoped_lock lock(client.session.mutex);
  OpenDevice& open = client.session.devices[device];
  if (open.set_count == 0) return ACL_ERROR_RT_CONTEXT_RELEASE_ERROR;
  open.set_count = forced ? 0 : open.set_count - 1;
  if (open.set_count == 0) remove_context(client, std::exchange(open.primary, nullptr), device);
  const auto goes_too = [&](const Context& context) {
    return forced && std::cmp_equal(context.device, device);
  };
  for (rtContext_t context : client.session.contexts.handles_where(goes_too))
    remove_context(client, context, device);
  return RT_ERROR_NONE;
}

}  // namespace

rtError_t Behaviour::rtGetDeviceCount(int32_t* count) {
  if (count == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  std::uint32_t number = 0;
  if (const drvError_t error = lower_.drvGetDevNum(&number)) return from_driver(error);
  *count = static_cast<std::int32_t>(number);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtGetRunMode(rtRunMode* mode) {
  if (mode == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  *mode = client_.side == device::Side::kHost ? RT_RUN_MODE_ONLINE : RT_RUN_MODE_OFFLINE;
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtSetDevice(int32_t device) {
  if (!exists(client_, device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  std::unique_lock lock(session_.mutex);
  OpenDevice& open = session_.devices[device];
  if (open.primary == nullptr) {
    open.primary =
        add_context(client_, {.device = static_cast<std::uint32_t>(device), .primary = true});
    if (open.primary == nullptr) return ACL_ERROR_RT_RESOURCE_ALLOC_FAIL;
  }
  ++open.set_count;
  client_.context = open.primary;
  lock.unlock();
  announce_device(client_, device);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtGetDevice(int32_t* device) {
  if (device == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  *device = static_cast<std::int32_t>(context->device);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtDeviceReset(int32_t device) { return reset_device(client_, device, false); }

rtError_t Behaviour::rtDeviceResetForce(int32_t device) {
  return reset_device(client_, device, true);
}

rtError_t Behaviour::rtCtxCreateEx(rtContext_t* context, uint32_t /*flags*/, int32_t device) {
  if (context == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  if (!exists(client_, device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  std::unique_lock lock(session_.mutex);
  rtContext_t made = add_context(client_, {.device = static_cast<std::uint32_t>(device)});
  if (made == nullptr) return ACL_ERROR_RT_RESOURCE_ALLOC_FAIL;
  *context = client_.context = made;
  lock.unlock();
  announce_device(client_, device);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtCtxDestroyEx(rtContext_t context) {
  if (context == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const std::scoped_lock lock(session_.mutex);
  const Context* found = session_.contexts.find(client_, context, /*freeing=*/true);
  if (found == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  if (found->primary) return ACL_ERROR_RT_PARAM_INVALID;
  remove_context(client_, context, found->device);
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtCtxGetCurrent(rtContext_t* context) {
  if (context == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  if (session_.contexts.find_quietly(client_.context) == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  *context = client_.context;
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtCtxSetCurrent(rtContext_t context) {
  if (context == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  if (session_.contexts.find(client_, context) == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  client_.context = context;
  return RT_ERROR_NONE;
}

}  // namespace npurig::emulator
