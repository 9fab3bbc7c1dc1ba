// Sleeping on a word of memory, which may be shared between processes.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <ctime>

namespace npurig {

// CLOCK_MONOTONIC, which is the clock of futex_wait.
inline std::chrono::nanoseconds monotonic_now() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

// Sleeps while `word` is `seen`, at most until `deadline`. May return early for no reason.
inline void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen,
                       std::chrono::nanoseconds deadline = std::chrono::nanoseconds::max()) {
  const timespec until{.tv_sec = deadline.count() / 1'000'000'000,
                       .tv_nsec = deadline.count() % 1'000'000'000};
  const bool limited = deadline != std::chrono::nanoseconds::max();
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, seen, limited ? &until : nullptr, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

inline void futex_wake_all(const std::atomic<std::uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace npurig
