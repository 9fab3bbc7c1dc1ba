// The step that calls any ABI function.
#pragma once

#include "scenarios/engine/actor.h"

namespace npurig::engine {

class CallSteps {
 public:
  explicit CallSteps(Actor& actor) : actor_(actor) {}

  Action prepare(const scenario::Call& step);
  void bind(const std::string& name, std::uint64_t value);

  // "aclrtMalloc returned 207001 (...)", of the latest call that failed. Empty if none has.
  [[nodiscard]] const std::string& last_failure() const { return last_failure_; }

 private:
  class Frame;

  Actor& actor_;
  std::string last_failure_;
  std::vector<std::shared_ptr<Frame>> lenders_;  // A later call may still use their buffers.
};

}  // namespace npurig::engine
