// Whether profiling is on, as a graph engine learns it: from commands that reach its callback.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "system/base/result.h"

namespace npurig {
class Cann;
}

namespace npurig::profiling {

// Thread-safe. The callback has no context argument, so a process has at most one at a time.
class Control {
 public:
  // The runtime ignores what a callback returns, so this is the only place where a refusal shows.
  using RefusalHandler = std::function<void(const Error&)>;

  // Registers the callback as the graph engine's module. Destruction removes it.
  static Result<std::unique_ptr<Control>> attach(Cann& cann, RefusalHandler on_refusal);
  ~Control();

  // The switches that are on for `device`; 0 while it is not being profiled. Takes no lock.
  [[nodiscard]] std::uint64_t switches(std::uint32_t device) const;

 private:
};

}  // namespace npurig::profiling
