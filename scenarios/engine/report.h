// What became of one run, and how people and programs are told.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"

namespace npurig::engine {

// In rising order of precedence for the exit status of several runs.
enum class Status : std::uint8_t {
  kPassed,
  kFailed,   // A check failed, or an error was found.
  kInvalid,  // Bad usage or input: nothing ran.
  kBroken,   // The rig itself failed.
};

struct Report {
  std::string name;
  std::string path;
  Status status = Status::kPassed;
  std::uint64_t seed = 1;
  std::string digest;  // Of a lockstep run.
  std::int64_t rig_time_ns = 0;
  std::int64_t wall_time_ns = 0;
  int program_status =
      0;  // Under exec: not 0 if the program failed in a way that was not expected.
  std::vector<std::string> problems;
  std::vector<std::string> warnings;
  std::string diagnosis;      // Lines for a person: who waits for what, and the last calls.
  std::string command;        // Repeats the run.
  std::string output_folder;  // If it was kept.

  // Notes a problem, and raises the status to `level`.
  void add(Status level, std::string problem);
};

std::string_view name_of(Status status);

// 125 before the program's own status, before 2 and 1.
int exit_status(std::span<const Report> reports);

// A heading line, and indented lines for all that went wrong.
std::string to_text(const Report& report);

// "12 passed, 1 failed".
std::string summarize(std::span<const Report> reports);

// One line, without its line feed.
std::string to_json(const Report& report);
std::optional<Report> report_from_json(std::string_view line);

std::string to_junit(std::span<const Report> reports);

}  // namespace npurig::engine
