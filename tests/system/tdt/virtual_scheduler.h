// A scheduler for tests that take no real time.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "system/base/scheduler.h"

namespace npurig::test {

// One thread runs at a time, until it waits. When all wait, the clock jumps to the next deadline;
// if there is none, the process aborts. The thread that constructs it is the first to run.
class VirtualScheduler final : public Scheduler {
 public:
  Nanos now() override { return now_; }
  std::chrono::microseconds time_since_1970() override;
  bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
            std::string_view reason) override;
  void wake(const std::atomic<std::uint32_t>& /*word*/) override {}
  std::function<void()> enlist(std::string_view name, std::function<void()> body) override;
  void hold_point(std::string_view /*name*/, std::string_view /*subject*/) override {}

 private:
  struct Waiter {
    std::uint64_t ticket = 0;
    const std::atomic<std::uint32_t>* word = nullptr;  // Null for a thread that has yet to start.
    std::uint32_t seen = 0;
    Nanos deadline{};
  };

  void pass_turn();
  void await_turn(std::uint64_t ticket);

  // Only the thread whose turn it is touches these.
  Nanos now_{};
  std::list<Waiter> waiters_;
  std::uint64_t last_ticket_ = 0;

  std::mutex mutex_;
  std::condition_variable turn_passed_;
  std::uint64_t turn_ = 0;
};

}  // namespace npurig::test
