// libunified_dlog.
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/dlog_pub.h"

namespace {

constexpr std::int32_t kModuleMask = 0xFFFF;

bool is_level(long level) { return level >= DLOG_DEBUG && level <= DLOG_NULL; }

std::atomic<std::int32_t>& lowest_level() {
  static std::atomic<std::int32_t> level = [] {
    const char* text = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");  // NOLINT(concurrency-mt-unsafe)
    return text != nullptr && is_level(text[0] - '0') && text[1] == '\0' ? text[0] - '0'
                                                                         : DLOG_ERROR;
  }();
  return level;
}

}  // namespace

int32_t CheckLogLevel(int32_t /*module*/, int32_t level) {
  return level >= lowest_level() && level < DLOG_NULL ? 1 : 0;
}

int32_t dlog_getlevel(int32_t /*module*/, int32_t* events_enabled) {
  if (events_enabled != nullptr) *events_enabled = 0;
  return lowest_level();
}

int32_t dlog_setlevel(int32_t /*module*/, int32_t level, int32_t /*events_enabled*/) {
  if (!is_level(level)) return -1;
  lowest_level() = level;
  return 0;
}

void DlogVaList(int32_t module, int32_t level, const char* format, va_list values) {
  if (format == nullptr || CheckLogLevel(module, level) == 0) return;
  const int saved_errno = errno;
  constexpr std::array<const char*, DLOG_NULL> kNames{"DEBUG", "INFO", "WARNING", "ERROR"};
  std::array<char, 1024> line{};
  vsnprintf(line.data(), line.size(), format, values);
  std::fprintf(stderr, "[%s] module %d: %s\n", kNames.data()[level], module & kModuleMask,
               line.data());
  errno = saved_errno;
}

void DlogRecord(int32_t module, int32_t level, const char* format, ...) {
  va_list values;
  va_start(values, format);
  DlogVaList(module, level, format, values);
  va_end(values);
}

void DlogFlush() { std::fflush(stderr); }
