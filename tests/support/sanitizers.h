// For tests that measure memory.
#pragma once

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define NPURIG_TSAN
#endif
#endif

#if defined(NPURIG_TSAN) || defined(__SANITIZE_THREAD__)
#define NPURIG_SKIP_UNDER_TSAN() \
  GTEST_SKIP() << "ThreadSanitizer's shadow memory is several times the data"
#else
#define NPURIG_SKIP_UNDER_TSAN() static_cast<void>(0)
#endif
