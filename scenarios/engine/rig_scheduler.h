// Makes the threads, waits and time of system/ those of the emulated machine.
#pragma once

#include <vector>

#include "scenarios/lab/link.h"
#include "system/base/scheduler.h"

namespace npurig::engine {

// This process's way to the machine. It is the emulator's until another is put here.
lab::Link& link();

// Every thread that uses it must be a task: an actor, or a thread that it has enlisted.
class RigScheduler final : public Scheduler {
 public:
  Nanos now() override;
  std::chrono::microseconds time_since_1970() override;
  bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
            std::string_view reason) override;
  void wake(const std::atomic<std::uint32_t>& word) override;
  std::function<void()> enlist(std::string_view name, std::function<void()> body) override;
  void hold_point(std::string_view name, std::string_view subject) override;

 private:
  struct Waiter {
    const void* word;
    device::Index task;
  };

  std::vector<Waiter> waiters_;  // Guarded by the machine's lock.
};

}  // namespace npurig::engine
