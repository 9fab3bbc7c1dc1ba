// Runtime calls that allocate, copy and fill memory.
#include <cstring>

#include "emulator/lib/layers.h"
#include "emulator/lib/memory_access.h"
#include "emulator/lib/stream_access.h"

namespace npurig::emulator {
namespace {

using device::Index;
using device::Txn;
using device::WorkKind;

// `source` is null for a fill.
struct Transfer {
  void* target;
  std::uint64_t target_size;
  const void* source;
  std::uint8_t value;
  std::uint64_t count;

  [[nodiscard]] bool is_valid() const {
    return target != nullptr && count != 0 && count <= target_size;
  }
};

rtError_t transfer_now(Client& client, const Transfer& transfer) {
  if (!transfer.is_valid()) return ACL_ERROR_RT_PARAM_INVALID;
  if (client.session.contexts.find_quietly(client.context) == nullptr)
    return ACL_ERROR_RT_CONTEXT_NULL;
  const MemoryAccess target(client, transfer.target, transfer.count);
  const MemoryAccess source(client, transfer.source, transfer.count);
  if (!target || (transfer.source != nullptr && !source)) return ACL_ERROR_RT_PARAM_INVALID;
  if (transfer.source == nullptr) {
    std::memset(target.data(), transfer.value, transfer.count);
  } else {
    std::memmove(target.data(), source.data(), transfer.count);
  }
  return RT_ERROR_NONE;
}

rtError_t transfer_on(Client& client, rtStream_t stream, const Transfer& transfer) {
  if (!transfer.is_valid()) return ACL_ERROR_RT_PARAM_INVALID;
  const bool fills = transfer.source == nullptr;
  // The device cannot reach ordinary host memory, so the caller does the work in its turn.
  if (!is_machine_pointer(client.rig, transfer.target) ||
      (!fills && !is_machine_pointer(client.rig, transfer.source))) {
    const rtError_t error = on_stream(client, stream, [](Txn& txn, Index index) {
      await_ticket(txn, txn.state().streams.ref(index), txn.state().streams[index].submitted,
                   device::kNever);
      return RT_ERROR_NONE;
    });
    return error != RT_ERROR_NONE ? error : transfer_now(client, transfer);
  }
  const auto target = locate(client, transfer.target, transfer.count);
  const auto source = fills ? target : locate(client, transfer.source, transfer.count);
  if (!target || !source) return ACL_ERROR_RT_PARAM_INVALID;
  return on_stream(client, stream, [&](Txn& txn, Index index) {
    return submit_work(txn, index,
                       {.kind = fills ? WorkKind::kFill : WorkKind::kCopy,
                        .size_bytes = transfer.count,
                        .target = *target,
                        .source = *source,
                        .value = transfer.value});
  });
}

}  // namespace

rtError_t Behaviour::rtMalloc(void** pointer, uint64_t size, rtMemType_t /*type*/,
                              uint16_t /*module*/) {
  if (pointer == nullptr || size == 0) return ACL_ERROR_RT_PARAM_INVALID;
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  return allocate_device_memory(client_, context->device, size, pointer);
}

rtError_t Behaviour::rtFree(void* pointer) {
  return pointer == nullptr ? ACL_ERROR_RT_PARAM_INVALID : free_device_memory(client_, pointer);
}

rtError_t Behaviour::rtMallocHost(void** pointer, uint64_t size, uint16_t /*module*/) {
  if (pointer == nullptr || size == 0) return ACL_ERROR_RT_PARAM_INVALID;
  if (session_.contexts.find_quietly(client_.context) == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  return allocate_host_memory(client_, size, pointer);
}

rtError_t Behaviour::rtFreeHost(void* pointer) {
  return pointer == nullptr ? ACL_ERROR_RT_PARAM_INVALID : free_host_memory(client_, pointer);
}

rtError_t Behaviour::rtMemcpy(void* target, uint64_t target_size, const void* source,
                              uint64_t count, rtMemcpyKind_t kind) {
  if (source == nullptr || kind >= RT_MEMCPY_RESERVED) return ACL_ERROR_RT_PARAM_INVALID;
  return transfer_now(client_, {target, target_size, source, 0, count});
}

rtError_t Behaviour::rtMemset(void* target, uint64_t target_size, uint32_t value, uint64_t count) {
  return transfer_now(client_,
                      {target, target_size, nullptr, static_cast<std::uint8_t>(value), count});
}

rtError_t Behaviour::rtMemcpyAsync(void* target, uint64_t target_size, const void* source,
                                   uint64_t count, rtMemcpyKind_t kind, rtStream_t stream) {
  if (source == nullptr || kind >= RT_MEMCPY_RESERVED) return ACL_ERROR_RT_PARAM_INVALID;
  return transfer_on(client_, stream, {target, target_size, source, 0, count});
}

rtError_t Behaviour::rtMemsetAsync(void* target, uint64_t target_size, uint32_t value,
                                   uint64_t count, rtStream_t stream) {
  return transfer_on(client_, stream,
                     {target, target_size, nullptr, static_cast<std::uint8_t>(value), count});
}

rtError_t Behaviour::rtMemGetInfoEx(rtMemInfoType_t /*type*/, size_t* free_bytes,
                                    size_t* total_bytes) {
  if (free_bytes == nullptr || total_bytes == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  const Context* context = session_.contexts.find_quietly(client_.context);
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  const device::MemoryTotals totals = device_memory_totals(client_, context->device);
  *free_bytes = totals.free_bytes;
  *total_bytes = totals.total_bytes;
  return RT_ERROR_NONE;
}

}  // namespace npurig::emulator
