// From a client's stream handle, or null for the default stream, to the stream.
#pragma once

#include "emulator/device/streams.h"
#include "emulator/lib/client.h"

namespace npurig::emulator {

// Makes the context's default stream if it has none. Returns the runtime's code.
inline rtError_t default_stream(device::Txn& txn, rtContext_t handle, Context& context) {
  if (txn.state().streams.holds(context.default_stream)) return RT_ERROR_NONE;
  return create_stream(txn,
                       {.device = context.device,
                        .context = *from_handle(device::HandleKind::kContext, handle),
                        .is_default = true},
                       context.default_stream);
}

// Returns `use(txn, stream)` if the stream belongs to the thread's context.
template <class Use>
rtError_t on_stream(Client& client, rtStream_t handle, Use use, bool freeing = false) {
  Context* context = client.session.contexts.find_quietly(client.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  device::Txn txn(client);
  if (handle == nullptr) {
    const rtError_t error = default_stream(txn, client.context, *context);
    return error != RT_ERROR_NONE ? error : use(txn, context->default_stream.index);
  }
  const device::Index stream = resolve_stream(txn, handle, freeing);
  if (stream == 0 || txn.state().streams[stream].context.get() !=
                         from_handle(device::HandleKind::kContext, client.context)) {
    return ACL_ERROR_RT_STREAM_CONTEXT;
  }
  return use(txn, stream);
}

}  // namespace npurig::emulator
