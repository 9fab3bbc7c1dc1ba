// The user's program under `npurig exec`.
#pragma once

#include <poll.h>

#include <array>

#include "scenarios/engine/checks.h"
#include "scenarios/engine/machine.h"

namespace npurig::engine {

class Program {
 public:
  struct Setting {
    const Installation& installation;
    const Machine& machine;
    const Folder& output;
    const scenario::Scenario& scenario;
    device::Side side;
    bool diverts_output;
  };

  // It shares our standard streams. One that a check looks at is copied on its way.
  static Result<Program> start(const std::vector<std::string>& arguments, const Setting& setting);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const Descriptor& process() const { return process_; }
  [[nodiscard]] ProgramResult& result() { return result_; }

  // Adds the streams that are still being copied.
  void watch(std::vector<pollfd>& watched) const;

  // Passes on what they hold now.
  void copy_output();

 private:
  Program() = default;

  pid_t pid_ = 0;
  Descriptor process_;
  std::array<Descriptor, 2> streams_;  // Standard output and error.
  bool diverts_output_ = false;
  ProgramResult result_;
};

}  // namespace npurig::engine
