#include "system/base/scheduler.h"

#include <fmt/core.h>

#include "system/base/futex.h"

namespace npurig {
namespace {

class RealScheduler final : public Scheduler {
 public:
  Nanos now() override { return monotonic_now(); }

  std::chrono::microseconds time_since_1970() override {
    return std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::system_clock::now().time_since_epoch());
  }

  bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
            std::string_view /*reason*/) override {
    while (word.load() == seen) {
      if (now() >= deadline) return false;
      futex_wait(word, seen, deadline);
    }
    return true;
  }

  void wake(const std::atomic<std::uint32_t>& word) override { futex_wake_all(word); }

  std::function<void()> enlist(std::string_view /*name*/, std::function<void()> body) override {
    return body;
  }

  void hold_point(std::string_view /*name*/, std::string_view /*subject*/) override {}
};

}  // namespace

Scheduler& Scheduler::real() {
  static RealScheduler scheduler;
  return scheduler;
}

void Scheduler::sleep(Nanos duration) {
  const std::atomic<std::uint32_t> unchanging = 0;
  wait(unchanging, 0, now() + duration, "the end of a sleep");
}

void Signal::notify() {
  // A waiter may destroy this object as soon as it sees the change; wake() only uses the address.
  Scheduler& scheduler = scheduler_;
  ++changes_;
  scheduler.wake(changes_);
}

void Mutex::lock() {
  std::uint32_t free = 0;
  if (state_.compare_exchange_strong(free, 1)) return;
  while (state_.exchange(2) != 0) scheduler_.wait(state_, 2, kNever, name_);
}

void Mutex::unlock() {
  Scheduler& scheduler = scheduler_;
  if (state_.exchange(0) == 2) scheduler.wake(state_);
}

Thread::Thread(Scheduler& scheduler, std::string name, std::function<void()> body)
    : name_(std::move(name)),
      finish_(scheduler),
      thread_(scheduler.enlist(name_, [this, body = std::move(body)] {
        body();
        finished_ = true;
        finish_.notify();
      })) {}

Thread::~Thread() { join(); }

bool Thread::join(Nanos deadline) {
  if (!thread_.joinable()) return true;
  const std::string reason = fmt::format("the end of the thread {}", name_);
  if (!finish_.wait_until([this] { return finished_.load(); }, reason, deadline)) return false;
  thread_.join();
  return true;
}

}  // namespace npurig
