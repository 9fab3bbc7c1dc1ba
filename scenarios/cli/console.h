// What the commands print with, and how they end.
#pragma once

#include <chrono>
#include <string>

#include "scenarios/cli/commands.h"
#include "scenarios/engine/report.h"

namespace npurig::cli {

// Unbuffered, so that no fork inherits text that is still to be written.
void print(std::string_view text);
void print_error(std::string_view text);

// Prints the error and gives `status`.
int complain(int status, const Error& error);
// The same for an error of a batch. If a signal ended that, this process dies by it too, so that a
// shell loop around npurig stops.
int give_up(int status, const Error& error);

// Gives the report the command that repeats its run, and puts it into the run's bundle.
void complete(engine::Report& report, const Arguments& arguments);

// On a terminal, one line that is rewritten. In a log, a line now and then.
class ProgressLine {
 public:
  void show(const std::string& text);
  void clear();

 private:
  std::chrono::nanoseconds last_{};
  bool is_shown_ = false;
};

}  // namespace npurig::cli
