// What became of one run, and how people and programs are told.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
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
  kSkipped,  // It cannot run on this target. It has no rank.
};

// A problem in a form that can be compared between runs.
struct Cause {
  enum Kind : std::uint8_t {
    kOther,
    kStep,
    kHang,
    kCrash,
    kExit,
    kCheck,
    kFinding,
    kLeak,
    kLoss,
    kUnfired
  };

  Kind kind = kOther;
  std::string actor;  // Empty for the program, and for what is judged at the end.
  int index = -1;     // Of the actor's step, or of the expect block.
  std::string text;   // Without any place in the file.
};

// What a run did, for the commands that make many.
struct Activity {
  std::map<std::string, std::uint64_t> calls;  // Of all layers.
  std::set<std::string> outermost_calls;
  std::set<std::string> fault_kinds;
  std::set<int> codes;
  std::uint64_t entries_received = 0;
  std::uint64_t entries_sent = 0;
  std::uint64_t files_written = 0;
};

struct Report {
  std::string name;
  std::string path;
  Status status = Status::kPassed;
  std::uint64_t seed = 1;
  std::string target = "emulator";  // With the libraries and their version, for hardware.
  std::string digest;               // Of a lockstep run.
  std::int64_t rig_time_ns = 0;
  std::int64_t wall_time_ns = 0;
  int program_status =
      0;  // Under exec: not 0 if the program failed in a way that was not expected.
  std::vector<std::string> problems;
  std::vector<Cause> causes;          // One for each problem.
  std::vector<std::string> warnings;  // For a skipped run, the reason.
  std::string diagnosis;              // Lines for a person: who waits for what, and the last calls.
  std::string command;                // Repeats the run.
  std::string output_folder;          // If it was kept, or else that of the bundle.
  std::string departure;  // Of a failed probe: the fields of a device block that matches, or "-".
  std::optional<Activity> activity;

  // Notes a problem, and raises the status to `level`.
  void add(Status level, std::string problem, Cause cause = {});
};

// Whether any of its problems is of that kind.
bool has(const Report& report, Cause::Kind kind);

// The kinds of misuse among them, such as "double free".
std::set<std::string> findings_in(const Report& report);

std::string_view name_of(Status status);

// 125 before the program's own status, before 2 and 1. It is 1 if all were skipped.
int exit_status(std::span<const Report> reports);

// A heading line, and indented lines for all that went wrong.
std::string to_text(const Report& report);

// "12 passed, 1 failed".
std::string summarize(std::span<const Report> reports);

enum class Audience : std::uint8_t { kUser, kParent };  // A run's parent gets all of it.
// One line, without its line feed.
std::string to_json(const Report& report, Audience audience = Audience::kUser);
std::optional<Report> report_from_json(std::string_view line);

std::string to_junit(std::span<const Report> reports);

}  // namespace npurig::engine
