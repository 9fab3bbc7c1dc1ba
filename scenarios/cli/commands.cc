#include "scenarios/cli/commands.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <filesystem>

#include "scenarios/engine/batch.h"
#include "scenarios/engine/observe.h"
#include "scenarios/engine/validate.h"
#include "system/base/text.h"

namespace npurig::cli {
namespace {

using engine::Report;

constexpr double kRunTimeoutS = 120;
constexpr double kExecTimeoutS = 3600;

// Unbuffered, so that no fork inherits text that is still to be written.
void print(int stream, std::string_view text) {
  (void)write_all(stream, bytes_of(text), "the report");
}

int complain(int status, const Error& error) {
  print(STDERR_FILENO, fmt::format("npurig: {}\n", error.message));
  return status;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string command_to_repeat(const Arguments& arguments, const Report& report) {
  std::vector<std::string> words{arguments.invoked_as};
  const auto add = [&](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };
  if (arguments.program.empty()) {
    add({"run", report.path, "--seed", std::to_string(report.seed)});
  } else {
    add({"exec"});
    if (!arguments.scenario.empty()) add({"--scenario", arguments.scenario});
    if (arguments.side != "host") add({"--side", arguments.side});
    if (arguments.time_scale != 1) add({"--time-scale", fmt::format("{}", arguments.time_scale)});
    if (arguments.strict) add({"--strict"});
  }
  for (const std::string& fault : arguments.faults) add({"--fault", fault});
  if (arguments.timeout_s) add({"--timeout", fmt::format("{}", *arguments.timeout_s)});
  if (!arguments.program.empty()) add({"--"});
  words.insert(words.end(), arguments.program.begin(), arguments.program.end());

  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Result<std::vector<std::string>> select_shard(const std::vector<std::string>& files,
                                              std::string_view shard) {
  if (shard.empty()) return files;
  std::size_t number = 0;
  std::size_t count = 0;
  const char* end = shard.data() + shard.size();
  const char* slash = std::from_chars(std::to_address(shard.begin()), end, number).ptr;
  if (slash == end || *slash != '/' || std::from_chars(slash + 1, end, count).ptr != end ||
      number == 0 || number > count) {
    return fail("--shard takes I/N with I from 1 to N, such as 2/4, not {}", quote(shard));
  }
  std::vector<std::string> selected;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (i % count == number - 1) selected.push_back(files[i]);
  }
  return selected;
}

// Opened before the runs, so that a bad path costs no time and a stale report does not survive.
Result<Descriptor> open_junit(const std::string& path) {
  if (path.empty()) return Descriptor();
  if (engine::is_scenario_name(path))
    return fail("--junit would overwrite the scenario {}", printable(path));
  NPURIG_TRY(Folder::create((std::filesystem::path(".") / path).parent_path()));
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail_errno(fmt::format("cannot write {}", printable(path)));
  return file;
}

engine::BatchOptions batch_options(const Arguments& arguments) {
  const double timeout_s =
      arguments.timeout_s.value_or(arguments.program.empty() ? kRunTimeoutS : kExecTimeoutS);
  return {
      .run = {.seed = arguments.seed,
              .timeout = timeout_s == 0 ? device::kNever
                                        : device::Nanos(static_cast<std::int64_t>(timeout_s * 1e9)),
              .keeps_files = !arguments.output_folder.empty(),
              .program = arguments.program,
              .program_side =
                  arguments.side == "device" ? device::Side::kDevice : device::Side::kHost,
              .time_scale = arguments.time_scale,
              .strict = arguments.strict,
              .diverts_output = arguments.json},
      .fault_rules = arguments.faults,
      .jobs = arguments.jobs.value_or(usable_cores()),
      .output_folder = arguments.output_folder};
}

// So that a shell loop around npurig stops too.
[[noreturn]] void die_by(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  raise(signal);
  _exit(128 + signal);
}

int run_and_report(const Arguments& arguments, const Result<std::vector<std::string>>& files) {
  const Result<Descriptor> junit = open_junit(arguments.junit_file);
  if (!junit) return complain(kBadUsage, junit.error());
  if (!files) return complain(kBadUsage, files.error());
  const bool is_exec = !arguments.program.empty();
  const auto result = run_batch(*files, batch_options(arguments), [&](Report& report) {
    if (report.status != engine::Status::kInvalid)
      report.command = command_to_repeat(arguments, report);
    if (arguments.json) return print(STDOUT_FILENO, to_json(report) + "\n");
    if (!is_exec) return print(STDOUT_FILENO, to_text(report));
    // Standard output is the program's, and a plain success needs no word.
    if (!report.path.empty() || !report.problems.empty() || !report.warnings.empty() ||
        !report.output_folder.empty()) {
      print(STDERR_FILENO, "npurig: " + to_text(report));
    }
  });
  if (!result) return complain(kRigFailed, result.error());

  if (!is_exec && !arguments.json) print(STDOUT_FILENO, summarize(result->reports) + "\n");
  if (const std::size_t left = files->size() - result->reports.size()) {
    print(STDERR_FILENO,
          fmt::format("npurig: interrupted, with {} not run\n", count_of(left, "scenario")));
  }
  if (*junit) {
    const Result<> written =
        write_all(junit->get(), bytes_of(to_junit(result->reports)), arguments.junit_file);
    if (!written) return complain(kRigFailed, written.error());
  }
  if (result->interrupted_by != 0) die_by(result->interrupted_by);
  return exit_status(result->reports);
}

}  // namespace

int run_scenarios(const Arguments& arguments) {
  const auto files = engine::find_scenarios(arguments.paths).and_then([&](const auto& all) {
    return select_shard(all, arguments.shard);
  });
  return run_and_report(arguments, files);
}

int exec_program(const Arguments& arguments) {
  return run_and_report(arguments, std::vector{arguments.scenario});
}

int show_status() {
  const Result<std::string> text = engine::describe_live_machines();
  if (!text) return complain(kBadUsage, text.error());
  print(STDOUT_FILENO, *text);
  return 0;
}

int check_scenarios(const Arguments& arguments) {
  const auto files = engine::find_scenarios(arguments.paths);
  if (!files) return complain(kBadUsage, files.error());
  int status = 0;
  for (const std::string& file : *files) {
    const auto script = engine::load_script(file, {}, engine::Use::kEither);
    if (!script) {
      print(STDERR_FILENO, printable(script.error().message) + "\n");
      status = kBadUsage;
      continue;
    }
    const scenario::Scenario& scenario = (*script)->scenario;
    const std::string_view remark = engine::needs_program(scenario) ? " (for npurig exec)"
                                    : !engine::checks_something(scenario)
                                        ? " (only for npurig exec: it checks nothing)"
                                        : "";
    print(STDOUT_FILENO, fmt::format("{}: ok{}\n", printable(file), remark));
  }
  return status;
}

}  // namespace npurig::cli
