// The command line of npurig.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "scenarios/cli/console.h"
#include "system/base/text.h"

namespace npurig::cli {
namespace {

// CLI11 would read 010 as 8, and wrap -1.
std::string check_decimal(std::string& text) {
  const std::optional value = number_in<std::uint64_t>(text);
  if (!value) return text + " is not a whole number from 0 up";
  text = std::to_string(*value);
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

// Each method adds options that several commands share.
class Command {
 public:
  using Action = int (*)(const Arguments&);

  Command(CLI::App& app, Arguments& arguments, Action& chosen, Action action, const char* name,
          const char* summary)
      : own(*app.add_subcommand(name, summary)), arguments_(arguments) {
    own.callback([&chosen, action] { chosen = action; });
  }

  Command& examples(const std::string& lines) {
    own.footer("Examples:\n" + lines);
    return *this;
  }

  template <class Number>
  CLI::Option* count(const char* name, Number& value, const std::string& meaning, double lowest = 0,
                     double highest = 2e19) {
    const std::string range = highest < 1e19 ? fmt::format("{:.0f} to {:.0f}", lowest, highest)
                                             : fmt::format("{:.0f} up", lowest);
    return own.add_option(name, value, meaning)
        ->type_name("N")
        ->transform(CLI::Validator(check_decimal, ""))
        ->check(number_from(lowest, highest, range));
  }

  CLI::Option* paths(const char* name, const char* meaning) {
    return own.add_option(name, arguments_.paths, meaning)->type_name("");
  }

  Command& run_options(const std::string& default_timeout, const char* about_out) {
    count("--seed", arguments_.seed,
          "Picks the order in which a scenario's tasks run, and decides each chance");
    own.add_option("--fault", arguments_.faults, "The text of a fault block; may be repeated")
        ->type_name("RULE")
        ->allow_extra_args(false);
    own.add_option(
           "--timeout", arguments_.timeout_s,
           "Real time that a run may take; 0 for no limit (default " + default_timeout + ")")
        ->type_name("SECONDS")
        ->check(number_from(0, 1e9, "0 up"));
    own.add_option("--out", arguments_.output_folder, about_out)->type_name("DIR");
    return *this;
  }

  Command& json() {
    own.add_flag("--json", arguments_.json, "Print one JSON object a line instead of text");
    return *this;
  }

  Command& junit() {
    own.add_option("--junit", arguments_.junit_file, "Also write a JUnit XML report")
        ->type_name("FILE");
    return *this;
  }

  Command& jobs() {
    count("-j,--jobs", arguments_.jobs,
          "Runs at a time (default: one for each core, but 1 for a program or hardware)", 1, 512);
    return *this;
  }

  Command& target() {
    own.add_option("--target", arguments_.target, "What it runs on")
        ->check(CLI::IsMember({kEmulator, "hardware"}));
    return *this;
  }

  Command& hardware() {
    own.add_option("--cann", arguments_.cann,
                   "The install, for hardware (default: $ASCEND_HOME_PATH, or the usual paths)")
        ->type_name("DIR");
    own.add_option("--devices", arguments_.devices,
                   "The devices to use, for hardware, such as 2,3 (default: all)")
        ->type_name("LIST")
        ->check([](const std::string& list) {
          const bool is_list = list.find_first_not_of("0123456789,") == std::string::npos &&
                               ("," + list + ",").find(",,") == std::string::npos;
          return is_list ? "" : list + " is not a list such as 2,3";
        });
    return target();
  }

  // For the commands that have no other positional argument.
  Command& program() {
    own.add_option("PROGRAM", arguments_.program, "The program and its arguments, after --")
        ->required()
        ->type_name("");
    own.positionals_at_end();
    return scenario().program_options();
  }

  Command& scenario() {
    own.add_option("--scenario", arguments_.scenario,
                   "Actors, faults and checks to run beside the program")
        ->type_name("FILE")
        ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
    return *this;
  }

  Command& program_options() {
    own.add_option("--side", arguments_.side, "Where the program runs")
        ->check(CLI::IsMember({"host", "device"}));
    own.add_option("--time-scale", arguments_.time_scale,
                   "Make the device's time-outs N times shorter")
        ->type_name("N")
        ->check(number_from(0.001, 1e9, "0.001 up"));
    own.add_flag("--guests", arguments_.guests)->group("");
    own.add_flag("--strict", arguments_.strict,
                 "Fail on a program's leaks, which are otherwise warnings");
    return *this;
  }

  CLI::App& own;

 private:
  Arguments& arguments_;
};

class CommandLine {
 public:
  explicit CommandLine(const char* invoked_as) : arguments_{.invoked_as = invoked_as} {
    app_.set_version_flag("--version", "npurig " NPURIG_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit status: 0 passed, 1 a check failed, 2 bad usage or input, 125 the rig itself "
        "failed.");
    add_running();
    add_searching();
    add_replaying();
  }

  int run(std::span<char*> words) {
    // The program's arguments are kept from CLI11, which would split one that is in brackets.
    const auto dashes = std::ranges::find(words, std::string_view("--"));
    const std::string_view name = words.size() > 1 ? words[1] : "";
    const bool needs_program = name == "exec" || name == "record";
    const bool has_program =
        (needs_program || name == "sweep" || name == "shrink") && words.end() - dashes > 1;
    const auto own_end = !has_program ? words.end() : dashes + (needs_program ? 2 : 0);
    try {
      app_.parse(static_cast<int>(own_end - words.begin()), words.data());
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadUsage;
    }
    if (has_program)
      arguments_.program.insert(arguments_.program.end(), dashes + (needs_program ? 2 : 1),
                                words.end());
    if (const char* conflict = find_conflict()) return complain(kBadUsage, {conflict});
    if (chosen_ != nullptr) return chosen_(arguments_);
    print_error(app_.help());
    return kBadUsage;
  }

 private:
  static constexpr const char* kKeepsFiles =
      "Keep each run's files and trace in a new folder in DIR";
  static constexpr const char* kKeepsFindings =
      "Where to save what is found (default: npurig-found)";

  Command add(Command::Action action, const char* name, const char* summary) {
    return {app_, arguments_, chosen_, action, name, summary};
  }

  [[nodiscard]] const char* find_conflict() const {
    if (!arguments_.scenario.empty() && arguments_.program.empty())
      return "--scenario goes with a program, after --";
    if (arguments_.target == kEmulator) {
      return arguments_.cann.empty() && arguments_.devices.empty()
                 ? nullptr
                 : "--cann and --devices need --target hardware";
    }
    if (arguments_.side != "host") return "on hardware a program can only run on the host";
    return arguments_.time_scale == 1 ? nullptr : "hardware has no --time-scale";
  }

  void add_running() {
    Command run = add(run_scenarios, "run", "Run scenario files, or all in a folder");
    run.paths("PATH", "A .txtpb file or a folder")->required();
    run.run_options("120", kKeepsFiles)
        .junit()
        .json()
        .jobs()
        .hardware()
        .examples(
            "  npurig run scenarios/suite\n"
            "  npurig run bug.txtpb --seed 7 --out out\n"
            "  npurig run tests --shard 2/4 --junit report.xml\n"
            "  npurig run scenarios/suite/conformance --target hardware --devices 0");
    run.own.add_option("--shard", arguments_.shard, "Run only part I of N, counted from 1")
        ->type_name("I/N");

    add(exec_program, "exec", "Run a program, and its children, on a fresh emulator")
        .program()
        .run_options("3600", kKeepsFiles)
        .junit()
        .json()
        .hardware()
        .examples(
            "  npurig exec -- ./my_test --verbose\n"
            "  npurig exec --fault 'call: \"halQueuePeek\" nth: 3 fail: 7' -- python3 feed.py\n"
            "  npurig exec --scenario feed.txtpb -- ./receiver");

    Command check =
        add(check_scenarios, "check", "Find mistakes in scenario files without running them");
    check.paths("PATH", "A .txtpb file or a folder")->required();
    check.target().examples(
        "  npurig check scenarios/suite\n"
        "  npurig check scenarios/suite --target hardware");

    add(show_status, "status", "Show the processes, pools, queues and waiters of running devices")
        .examples(
            "  npurig status                  # all of your devices\n"
            "  npurig exec -- npurig status   # only that run's");
    add(hold_device, "hold", "For the GoogleTest fixture").own.group("");
  }

  void add_searching() {
    Command explore = add(explore_scenarios, "explore",
                          "Run generated scenarios, or one file on many seeds, until one fails");
    explore.paths("FILE", "Try the interleavings of this scenario")->expected(0, 1);
    explore.count("--runs", arguments_.runs, "How many (default 1000)", 1);
    explore.own.add_option("--seconds", arguments_.seconds, "Or for how long")
        ->type_name("N")
        ->check(number_from(0.001, 1e9, "0.001 up"));
    explore.run_options("120; for a generated one, 10", kKeepsFindings)
        .json()
        .jobs()
        .examples(
            "  npurig explore --seconds 60 --seed 7\n"
            "  npurig explore race.txtpb --runs 5000");

    Command sweep =
        add(sweep_subject, "sweep", "Fail each call of a scenario or a program in turn");
    sweep.paths("FILE", "A scenario; or else -- and a program")->expected(0, 1);
    sweep.count("--most", arguments_.most_calls,
                "Of each function, fail the first N calls and the last (default 20)", 1, 1e9);
    sweep.own.add_flag("--all-layers", arguments_.all_layers,
                       "Also fail the calls that the libraries make");
    sweep.scenario()
        .program_options()
        .run_options("120; for a program, ten times its usual time", kKeepsFindings)
        .json()
        .jobs()
        .examples(
            "  npurig sweep feed.txtpb\n"
            "  npurig sweep --scenario outputs.txtpb -- ./receiver");

    Command shrink =
        add(shrink_scenario, "shrink", "Find the smallest scenario that fails for the same cause");
    shrink.paths("FILE", "A scenario that fails; then -- and a program, if it needs one")
        ->required()
        ->expected(1);
    shrink.program_options()
        .run_options("120", kKeepsFindings)
        .json()
        .jobs()
        .examples(
            "  npurig shrink recorded.txtpb\n"
            "  npurig shrink outputs.txtpb -- ./receiver");
  }

  void add_replaying() {
    Command record =
        add(record_program, "record", "Run a program, and write a scenario that replays its calls");
    record.own
        .add_option("--to", arguments_.recording, "The scenario to write (default: recorded.txtpb)")
        ->type_name("FILE");
    record.own.add_flag("--payloads", arguments_.payloads,
                        "Keep the content of tensors and buffers, which may be private");
    record.program()
        .run_options("3600", kKeepsFiles)
        .hardware()
        .examples(
            "  npurig record --to bug.txtpb -- ./trainer\n"
            "  npurig record --target hardware --payloads -- ./trainer");

    Command diff =
        add(diff_traces, "diff", "Show where two runs first differ in codes, order or data");
    diff.paths("TRACE", "Two folders that --out made, or their trace.json files")
        ->required()
        ->expected(2);
    diff.examples("  npurig diff emulated/feed lab/feed");
  }

  Arguments arguments_;
  CLI::App app_{"Tests software for Ascend NPUs on an emulated device.", "npurig"};
  Command::Action chosen_ = nullptr;
};

}  // namespace
}  // namespace npurig::cli

int main(int argc, char** argv) {
  return npurig::cli::CommandLine(argc > 0 ? argv[0] : "npurig").run({argv, argv + argc});
}
