// ACL calls for memory, which check their arguments and pass on to the runtime.
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr std::size_t kSizeUnit = 32;
constexpr std::uint16_t kApplicationModule = 33;

aclError allocate(Gate lower, void** pointer, std::size_t size, std::size_t padding) {
  if (pointer == nullptr || size == 0 || size > SIZE_MAX - (2 * kSizeUnit))
    return ACL_ERROR_INVALID_PARAM;
  return lower.rtMalloc(pointer, ((size + kSizeUnit - 1) / kSizeUnit * kSizeUnit) + padding,
                        RT_MEMORY_DEFAULT, kApplicationModule);
}

bool is_valid_copy(const void* target, const void* source, aclrtMemcpyKind kind) {
  return target != nullptr && source != nullptr && kind <= ACL_MEMCPY_INTER_DEVICE_TO_DEVICE;
}

rtMemcpyKind_t runtime_kind(aclrtMemcpyKind kind) {
  return kind <= ACL_MEMCPY_DEVICE_TO_DEVICE ? static_cast<rtMemcpyKind_t>(kind)
                                             : RT_MEMCPY_DEFAULT;
}

}  // namespace

aclError Behaviour::aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return allocate(lower_, pointer, size, kSizeUnit);
}

aclError Behaviour::aclrtMallocAlign32(void** pointer, size_t size,
                                       aclrtMemMallocPolicy /*policy*/) {
  return allocate(lower_, pointer, size, 0);
}

aclError Behaviour::aclrtFree(void* pointer) {
  return pointer == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtFree(pointer);
}

aclError Behaviour::aclrtMallocHost(void** pointer, size_t size) {
  if (pointer == nullptr || size == 0) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMallocHost(pointer, size, kApplicationModule);
}

aclError Behaviour::aclrtFreeHost(void* pointer) {
  return pointer == nullptr ? ACL_ERROR_INVALID_PARAM : lower_.rtFreeHost(pointer);
}

aclError Behaviour::aclrtMemcpy(void* target, size_t target_size, const void* source, size_t count,
                                aclrtMemcpyKind kind) {
  if (count == 0) return ACL_SUCCESS;
  if (!is_valid_copy(target, source, kind)) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMemcpy(target, target_size, source, count, runtime_kind(kind));
}

aclError Behaviour::aclrtMemset(void* target, size_t target_size, int32_t value, size_t count) {
  if (count == 0) return ACL_SUCCESS;
  if (target == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMemset(target, target_size, static_cast<std::uint32_t>(value), count);
}

aclError Behaviour::aclrtMemcpyAsync(void* target, size_t target_size, const void* source,
                                     size_t count, aclrtMemcpyKind kind, aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  if (!is_valid_copy(target, source, kind)) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMemcpyAsync(target, target_size, source, count, runtime_kind(kind), stream);
}

aclError Behaviour::aclrtMemsetAsync(void* target, size_t target_size, int32_t value, size_t count,
                                     aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  if (target == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMemsetAsync(target, target_size, static_cast<std::uint32_t>(value), count,
                              stream);
}

aclError Behaviour::aclrtGetMemInfo(aclrtMemAttr type, size_t* free_bytes, size_t* total_bytes) {
  if (free_bytes == nullptr || total_bytes == nullptr) return ACL_ERROR_INVALID_PARAM;
  return lower_.rtMemGetInfoEx(static_cast<rtMemInfoType_t>(type), free_bytes, total_bytes);
}

}  // namespace npurig::emulator
