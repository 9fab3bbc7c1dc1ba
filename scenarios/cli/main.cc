// The command line of npurig.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "scenarios/cli/commands.h"

namespace npurig::cli {
namespace {

// CLI11 would read 010 as 8, and wrap -1.
std::string check_decimal(std::string& text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    return text + " is not a whole number from 0 up";
  text = std::to_string(value);
  return "";
}

CLI::Validator number_from(double lowest, double highest, const std::string& range) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const bool valid =
        CLI::detail::lexical_cast(text, value) && value >= lowest && value <= highest;
    return valid ? "" : text + " is not a number from " + range;
  };
  return {check, ""};
}

void add_common_options(CLI::App& command, Arguments& arguments,
                        const std::string& default_timeout) {
  command.add_option("--seed", arguments.seed, "Picks the order in which tasks run")
      ->type_name("N")
      ->transform(CLI::Validator(check_decimal, ""));
  command.add_option("--fault", arguments.faults, "The text of a fault block; may be repeated")
      ->type_name("RULE")
      ->allow_extra_args(false);
  command
      .add_option("--timeout", arguments.timeout_s,
                  "Real time that a run may take; 0 for no limit (default " + default_timeout + ")")
      ->type_name("SECONDS")
      ->check(number_from(0, 1e9, "0 up"));
  command
      .add_option("--out", arguments.output_folder,
                  "Keep each run's files and trace in a new folder in DIR")
      ->type_name("DIR");
  command.add_option("--junit", arguments.junit_file, "Also write a JUnit XML report")
      ->type_name("FILE");
  command.add_flag("--json", arguments.json, "Print one JSON object a line instead of text");
}

CLI::App* add_run(CLI::App& app, Arguments& arguments) {
  CLI::App* run = app.add_subcommand("run", "Run scenario files, or all in a folder");
  run->add_option("PATH", arguments.paths, "A .txtpb file or a folder")->required()->type_name("");
  add_common_options(*run, arguments, "120");
  run->add_option("-j,--jobs", arguments.jobs, "Runs at a time (default: one for each core)")
      ->type_name("N")
      ->transform(CLI::Validator(check_decimal, ""))
      ->check(number_from(1, 512, "1 to 512"));
  run->add_option("--shard", arguments.shard, "Run only part I of N, counted from 1")
      ->type_name("I/N");
  run->footer(
      "Examples:\n"
      "  npurig run scenarios/suite\n"
      "  npurig run bug.txtpb --seed 7 --out out\n"
      "  npurig run tests --shard 2/4 --junit report.xml");
  return run;
}

CLI::App* add_exec(CLI::App& app, Arguments& arguments) {
  CLI::App* exec =
      app.add_subcommand("exec", "Run a program, and its children, on a fresh emulator");
  exec->add_option("PROGRAM", arguments.program, "The program and its arguments, after --")
      ->required()
      ->type_name("");
  exec->positionals_at_end();
  exec->add_option("--scenario", arguments.scenario,
                   "Actors, faults and checks to run beside the program")
      ->type_name("FILE")
      ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
  add_common_options(*exec, arguments, "3600");
  exec->add_option("--side", arguments.side, "Where the program runs")
      ->check(CLI::IsMember({"host", "device"}));
  exec->add_option("--time-scale", arguments.time_scale,
                   "Make the device's time-outs N times shorter")
      ->type_name("N")
      ->check(number_from(0.001, 1e9, "0.001 up"));
  exec->add_flag("--strict", arguments.strict, "Fail on leaks, which are otherwise warnings");
  exec->footer(
      "Examples:\n"
      "  npurig exec -- ./my_test --verbose\n"
      "  npurig exec --fault 'call: \"halQueuePeek\" nth: 3 fail: 7' -- python3 feed.py\n"
      "  npurig exec --scenario feed.txtpb -- ./receiver");
  return exec;
}

int run_command_line(int argc, char** argv) {
  Arguments arguments{.invoked_as = argc > 0 ? argv[0] : "npurig"};
  CLI::App app("Tests software for Ascend NPUs on an emulated device.", "npurig");
  app.set_version_flag("--version", "npurig " NPURIG_VERSION);
  const CLI::App* run = add_run(app, arguments);
  const CLI::App* exec = add_exec(app, arguments);
  CLI::App* check =
      app.add_subcommand("check", "Find mistakes in scenario files without running them");
  check->add_option("PATH", arguments.paths, "A .txtpb file or a folder")
      ->required()
      ->type_name("");
  check->footer("Example:\n  npurig check scenarios/suite");
  CLI::App* status = app.add_subcommand(
      "status", "Show the processes, pools, queues and waiters of running devices");
  status->footer(
      "Inside `npurig exec` it shows that run's device, and elsewhere all of yours.\n\nExample:\n  "
      "npurig status");
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 passed, 1 a check failed, 2 bad usage or input, 125 the rig itself failed.");

  // The program's arguments are kept from CLI11, which would split one that is in brackets.
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  const bool has_program =
      argc > 1 && argv[1] == std::string_view("exec") && argv + argc - dashes > 1;
  try {
    app.parse(has_program ? static_cast<int>(dashes - argv) + 2 : argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (has_program) arguments.program.insert(arguments.program.end(), dashes + 2, argv + argc);
  if (run->parsed()) return run_scenarios(arguments);
  if (exec->parsed()) return exec_program(arguments);
  if (status->parsed()) return show_status();
  if (check->parsed()) return check_scenarios(arguments);
  std::cerr << app.help();
  return kBadUsage;
}

}  // namespace
}  // namespace npurig::cli

int main(int argc, char** argv) { return npurig::cli::run_command_line(argc, argv); }
