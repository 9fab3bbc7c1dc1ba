// The one way in which system/ starts threads, waits, sleeps and reads the time.
//
// Under the emulator's lockstep scheduler only one thread runs at a time, and it gives way at ABI
// calls and in the waits below. So a thread must never block in any other way: no std::mutex held
// across an ABI call or a wait, no condition variable, no std::thread of its own.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

namespace npurig {

// A span of time, or a moment counted from an origin that the scheduler chooses.
using Nanos = std::chrono::nanoseconds;
constexpr Nanos kNever = Nanos::max();

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Ordinary threads on the machine's clock.
  static Scheduler& real();

  [[nodiscard]] virtual Nanos now() = 0;
  [[nodiscard]] virtual std::chrono::microseconds time_since_1970() = 0;

  // Waits until `word` differs from `seen`, which its writer must follow with wake(). Returns false
  // if `deadline` came first. `reason` completes "waits for ..." in a hang report.
  virtual bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
                    std::string_view reason) = 0;
  virtual void wake(const std::atomic<std::uint32_t>& word) = 0;

  // Called by the thread that starts another. The new thread runs the returned function.
  virtual std::function<void()> enlist(std::string_view name, std::function<void()> body) = 0;

  // A place where another thread may run first, although this one has no reason to wait. `subject`
  // is the channel, op or command at hand.
  virtual void hold_point(std::string_view name, std::string_view subject) = 0;

  void sleep(Nanos duration);
};

// Lets threads wait for a condition that other threads make true. Thread-safe.
class Signal {
 public:
  explicit Signal(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Call it after each change that could make a waiter's condition true.
  void notify();

  // Returns the last value of `condition`, which is false only once `deadline` has come.
  template <class Condition>
  bool wait_until(Condition condition, std::string_view reason, Nanos deadline = kNever) {
    while (true) {
      const std::uint32_t seen = changes_.load();
      if (condition()) return true;
      if (!scheduler_.wait(changes_, seen, deadline, reason)) return condition();
    }
  }

 private:
  Scheduler& scheduler_;
  std::atomic<std::uint32_t> changes_ = 0;
};

// A lock that may be held across ABI calls and waits. Not recursive.
class Mutex {
 public:
  Mutex(Scheduler& scheduler, std::string name) : scheduler_(scheduler), name_(std::move(name)) {}

  void lock();
  void unlock();

 private:
  Scheduler& scheduler_;
  std::string name_;
  std::atomic<std::uint32_t> state_ = 0;  // 0 free, 1 held, 2 held and wanted.
};

// A thread that the scheduler knows. Destruction joins it.
class Thread {
 public:
  Thread(Scheduler& scheduler, std::string name, std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  // Returns false if the body is still running at `deadline`.
  bool join(Nanos deadline = kNever);

 private:
  std::string name_;
  std::atomic<bool> finished_ = false;
  Signal finish_;
  std::thread thread_;
};

}  // namespace npurig
