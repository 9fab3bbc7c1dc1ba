// libc_sec. As in C11's Annex K, a failed call clears a target that it can trust.
#include <cstdint>

#include "securec.h"

namespace {

errno_t check_target(const void* target, size_t target_size) {
  if (target_size == 0 || target_size > SECUREC_MEM_MAX_LEN) return ERANGE;
  return target == nullptr ? EINVAL : EOK;
}

bool overlaps(const void* a, const void* b, size_t count) {
  const auto first = reinterpret_cast<std::uintptr_t>(a);
  const auto second = reinterpret_cast<std::uintptr_t>(b);
  return first != second && (first < second ? second - first : first - second) < count;
}

// `cleared_bytes` of the target are set to zero if the copy is refused.
errno_t checked_copy(void* target, size_t target_size, const void* source, size_t count,
                     bool may_overlap, size_t cleared_bytes) {
  if (const errno_t error = check_target(target, target_size)) return error;
  const errno_t error = source == nullptr                                 ? EINVAL_AND_RESET
                        : count > target_size                             ? ERANGE_AND_RESET
                        : !may_overlap && overlaps(target, source, count) ? EOVERLAP_AND_RESET
                                                                          : EOK;
  if (error == EOK) {
    memmove(target, source, count);
  } else {
    memset(target, 0, cleared_bytes);
  }
  return error;
}

}  // namespace

errno_t memcpy_s(void* target, size_t target_size, const void* source, size_t count) {
  return checked_copy(target, target_size, source, count, /*may_overlap=*/false, target_size);
}

errno_t memmove_s(void* target, size_t target_size, const void* source, size_t count) {
  return checked_copy(target, target_size, source, count, /*may_overlap=*/true, target_size);
}

errno_t memset_s(void* target, size_t target_size, int value, size_t count) {
  if (const errno_t error = check_target(target, target_size)) return error;
  memset(target, value, count < target_size ? count : target_size);
  return count > target_size ? ERANGE_AND_RESET : EOK;
}

errno_t strcpy_s(char* target, size_t target_size, const char* source) {
  return strncpy_s(target, target_size, source, target_size);
}

errno_t strncpy_s(char* target, size_t target_size, const char* source, size_t count) {
  const size_t length = source == nullptr ? 0 : strnlen(source, count);
  const size_t needed = length < target_size ? length : SIZE_MAX;
  const errno_t error = checked_copy(target, target_size, source, needed, /*may_overlap=*/false, 1);
  if (error == EOK) target[length] = '\0';
  return error;
}

int vsnprintf_s(char* target, size_t target_size, size_t count, const char* format,
                va_list values) {
  if (check_target(target, target_size) != EOK) return -1;
  const size_t room = count < target_size ? count + 1 : target_size;
  const int length = format == nullptr ? -1 : vsnprintf(target, room, format, values);
  if (length >= 0 && static_cast<size_t>(length) < room) return length;
  // Text that was cut at `count` stays, since that is what the caller asked for.
  if (length < 0 || count >= target_size) target[0] = '\0';
  return -1;
}

int snprintf_s(char* target, size_t target_size, size_t count, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(target, target_size, count, format, values);
  va_end(values);
  return length;
}

int sprintf_s(char* target, size_t target_size, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(target, target_size, target_size, format, values);
  va_end(values);
  return length;
}
