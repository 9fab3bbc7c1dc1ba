// What the calls of acl_tdt_queue.h share. On a host they use the thread's device, and cannot pass
// buffers. On a device they use device 0.
#pragma once

#include <cstdlib>

#include "emulator/lib/layers.h"

namespace npurig::emulator {

inline bool is_host(const Client& client) { return client.side == device::Side::kHost; }

// Whether a launcher has put this device process into a memory group with others.
inline bool has_preset_group(const Client& client) {
  return !is_host(client) &&
         std::getenv("SHAREGROUP_PRECONFIG") != nullptr;  // NOLINT(concurrency-mt-unsafe)
}

inline aclError find_queue_device(Client& client, std::int32_t& device) {
  device = 0;
  return is_host(client) ? Gate(client).rtGetDevice(&device) : ACL_SUCCESS;
}

// Gives a device process a memory group of its own, if it has none.
aclError ensure_group(Client& client);

// Reads a value that a client passes as `size` bytes, which may be fewer than T has.
template <class T>
aclError read_value(const void* source, std::size_t size, T& value) {
  if (source == nullptr || size > sizeof value) return ACL_ERROR_INVALID_PARAM;
  std::memcpy(static_cast<void*>(&value), source, size);
  return ACL_SUCCESS;
}

template <class T>
aclError write_value(const T& value, std::size_t size, std::size_t* written, void* target) {
  if (written == nullptr || target == nullptr || size < sizeof value)
    return ACL_ERROR_INVALID_PARAM;
  store(target, value);
  *written = sizeof value;
  return ACL_SUCCESS;
}

}  // namespace npurig::emulator
