// Running npurig and other programs as a user does.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"

namespace npurig::test {

// The path of a file in the build folder, or in the source tree.
std::string built(std::string_view name);
std::string source(std::string_view name);

struct Outcome {
  int status = 0;  // 128+N for signal N.
  std::string out;
  std::string err;
  long peak_memory_kib = 0;  // Of its largest process.
};

// A program in a process group of its own, with a temporary folder of its own.
class Command {
 public:
  explicit Command(const std::vector<std::string>& arguments);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();  // Kills it if it is still running.

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Waits for the next line of its standard output, and returns it without the line feed.
  std::string read_line();

  // Waits until it has ended, and all that share its standard output have too.
  Outcome finish();

  // What it has left in its temporary folder.
  [[nodiscard]] bool left_temporary_files() const;

 private:
  bool read_more();

  ScratchFolder scratch_;
  pid_t pid_ = 0;
  Descriptor out_;
  std::string unread_;
};

// Runs build/bin/npurig to its end.
Outcome npurig(std::vector<std::string> arguments);

}  // namespace npurig::test
