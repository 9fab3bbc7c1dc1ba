#include "scenarios/cli/console.h"

#include <unistd.h>

#include <csignal>

#include "scenarios/engine/batch.h"
#include "scenarios/engine/bundle.h"
#include "system/base/futex.h"

namespace npurig::cli {
namespace {

using namespace std::chrono_literals;

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string command_to_repeat(const Arguments& arguments, const engine::Report& report) {
  std::vector<std::string> words{arguments.invoked_as};
  const auto add = [&](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };
  if (arguments.program.empty()) {
    add({"run", report.path, "--seed", std::to_string(report.seed)});
  } else {
    add({"exec"});
    if (!report.path.empty()) add({"--scenario", report.path});
    if (arguments.seed) add({"--seed", std::to_string(report.seed)});
    if (arguments.side != "host") add({"--side", arguments.side});
    if (arguments.time_scale != 1) add({"--time-scale", fmt::format("{}", arguments.time_scale)});
    if (arguments.strict) add({"--strict"});
  }
  if (arguments.target != kEmulator) add({"--target", arguments.target});
  if (!arguments.cann.empty()) add({"--cann", arguments.cann});
  if (!arguments.devices.empty()) add({"--devices", arguments.devices});
  for (const std::string& fault : arguments.faults) add({"--fault", fault});
  if (arguments.timeout_s) add({"--timeout", fmt::format("{}", *arguments.timeout_s)});
  if (!arguments.program.empty()) add({"--"});
  words.insert(words.end(), arguments.program.begin(), arguments.program.end());

  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

}  // namespace

void print(std::string_view text) { (void)write_all(STDOUT_FILENO, bytes_of(text), "the report"); }

void print_error(std::string_view text) {
  (void)write_all(STDERR_FILENO, bytes_of(text), "the report");
}

int complain(int status, const Error& error) {
  print_error(fmt::format("npurig: {}\n", error.message));
  return status;
}

int give_up(int status, const Error& error) {
  complain(status, error);
  if (!engine::is_interruption(error)) return status;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, error.code);
  std::signal(error.code, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  raise(error.code);
  return 128 + error.code;
}

void complete(engine::Report& report, const Arguments& arguments) {
  if (report.status != engine::Status::kInvalid)
    report.command = command_to_repeat(arguments, report);
  if (report.output_folder.empty()) return;
  if (const Result<> added = add_report_to_bundle(report); !added)
    report.add(engine::Status::kBroken, added.error().message);
}

void ProgressLine::show(const std::string& text) {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const std::chrono::nanoseconds now = monotonic_now();
  if (last_ == 0ns) last_ = now;
  if (now - last_ < (is_terminal ? 100ms : 10s)) return;
  last_ = now;
  is_shown_ = is_terminal;
  print_error(is_terminal ? "\r\033[K" + text : text + "\n");
}

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) print_error("\r\033[K");
}

}  // namespace npurig::cli
