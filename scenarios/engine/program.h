// The user's program under `npurig exec`.
#pragma once

#include <poll.h>

#include <array>

#include "scenarios/engine/checks.h"
#include "scenarios/engine/machine.h"
#include "scenarios/lab/install.h"

namespace npurig::engine {

struct ProgramOptions {
  enum class Output : std::uint8_t { kShared, kToStandardError, kNone };

  std::vector<std::string> arguments;  // Empty if there is no program.
  device::Side side = device::Side::kHost;
  Output output = Output::kShared;  // With kNone it has no input either.
  std::string log_folder;           // If not empty, its calls are logged there,
  bool logs_payloads = false;       // with the data that they carry.
  bool has_guests = false;  // It only holds the machine for a process that the run did not start.
};

class Program {
 public:
  struct Setting {
    const Installation& installation;
    const Machine& machine;
    const Folder& output;
    const Script& script;
    const lab::Install* lab;
  };

  // It shares our standard streams. One that a check looks at is copied on its way.
  static Result<Program> start(const ProgramOptions& options, const Setting& setting);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const Descriptor& process() const { return process_; }
  [[nodiscard]] ProgramResult& result() { return result_; }

  // Adds the streams that are still being copied.
  void watch(std::vector<pollfd>& watched) const;

  // Passes on what they hold now. Returns whether there was any.
  bool copy_output();

 private:
  Program() = default;

  pid_t pid_ = 0;
  Descriptor process_;
  std::array<Descriptor, 2> streams_;  // Standard output and error.
  ProgramOptions::Output output_ = ProgramOptions::Output::kShared;
  std::unique_ptr<lab::Tree> tree_;  // If it needs libraries of its own.
  ProgramResult result_;
};

}  // namespace npurig::engine
