// Whether profiling is on, as a graph engine learns it: from commands that reach its callback.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "system/base/result.h"
#include "system/base/scheduler.h"

namespace npurig {
class Cann;
}

namespace npurig::profiling {

// START turns its switches on for the devices that it lists, STOP turns its switches off for them,
// and FINALIZE turns everything off. INIT is accepted, and is not needed first. Any other command
// or kind of call is refused. A refused command changes nothing.
//
// Thread-safe. The callback has no context argument, so a process has at most one at a time.
class Control {
 public:
  // The runtime ignores what a callback returns, so this is the only place where a refusal shows.
  // It runs on the thread that sent the command, with no lock held, perhaps before attach()
  // returns. It may be empty, and must not throw or destroy the Control.
  using RefusalHandler = std::function<void(const Error&)>;

  // Registers the callback as the graph engine's module. Destruction removes it, and waits
  // for calls that are still running. Must not outlive its Cann or its Scheduler.
  static Result<std::unique_ptr<Control>> attach(Cann& cann, Scheduler& scheduler,
                                                 RefusalHandler on_refusal);
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  ~Control();

  // The switches that are on for `device`; 0 while it is not being profiled. Takes no lock.
  [[nodiscard]] std::uint64_t switches(std::uint32_t device) const;

 private:
  static constexpr std::uint32_t kMostDevices = 64;

  Control(Cann& cann, Scheduler& scheduler, RefusalHandler on_refusal);
  static std::int32_t callback(std::uint32_t kind, void* data, std::uint32_t length);
  Result<> handle(std::uint32_t kind, const void* data, std::uint32_t length);

  Cann& cann_;
  Scheduler& scheduler_;
  const RefusalHandler on_refusal_;
  bool registered_ = false;
  std::atomic<std::uint32_t> running_calls_ = 0;
  std::array<std::atomic<std::uint64_t>, kMostDevices> switches_{};
};

}  // namespace npurig::profiling
