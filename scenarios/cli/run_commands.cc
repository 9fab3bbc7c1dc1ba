// npurig run, exec and check.
#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "scenarios/cli/console.h"
#include "scenarios/cli/options.h"
#include "scenarios/engine/hardware.h"
#include "scenarios/engine/scenario_files.h"
#include "scenarios/engine/validate.h"
#include "system/base/text.h"

namespace npurig::cli {
namespace {

using engine::Report;

Result<std::vector<std::string>> select_shard(const std::vector<std::string>& files,
                                              std::string_view shard) {
  if (shard.empty()) return files;
  const std::vector parts = split(shard, '/');
  const std::size_t number = number_in<std::size_t>(parts.front()).value_or(0);
  const std::size_t count = number_in<std::size_t>(parts.back()).value_or(0);
  if (parts.size() != 2 || number == 0 || number > count) {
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

void show(const Report& report, const Arguments& arguments) {
  if (arguments.json) return print(to_json(report) + "\n");
  if (arguments.program.empty()) return print(to_text(report));
  // Standard output is the program's, and a plain success on the emulator needs no word.
  if (!report.path.empty() || !report.problems.empty() || !report.warnings.empty() ||
      !report.output_folder.empty() || arguments.target != kEmulator) {
    print_error("npurig: " + to_text(report));
  }
}

// What the probes among the reports found.
std::string describe_departures(const std::vector<Report>& reports) {
  std::string names;
  std::set<std::string> settings;
  std::string unmatched;
  for (const Report& report : reports) {
    if (report.departure.empty()) continue;
    names += fmt::format("  {}\n", printable(report.name));
    if (report.departure != "-") settings.insert(report.departure);
    if (report.departure == "-")
      unmatched += fmt::format("No device block matches: {}\n", printable(report.name));
  }
  if (names.empty()) return "";
  const std::string block =
      settings.empty() ? ""
                       : fmt::format("This block makes the emulator match it:\n  device {{ {} }}\n",
                                     fmt::join(settings, " "));
  return fmt::format("This target departs from what the emulator assumes in:\n{}{}{}", names, block,
                     unmatched);
}

int run_and_report(const Arguments& arguments, const Result<std::vector<std::string>>& files) {
  const Result<Descriptor> junit = open_junit(arguments.junit_file);
  if (!junit) return complain(kBadUsage, junit.error());
  if (!files) return complain(kBadUsage, files.error());
  engine::BatchOptions options = batch_options(arguments);
  auto target = open_target(arguments, options);
  if (!target) return complain(kRigFailed, target.error());
  std::vector<Report> reports;
  auto next = files->begin();
  Result<> ended = run_batch(
      [&]() -> std::optional<engine::Order> {
        if (next == files->end()) return std::nullopt;
        return engine::Order{.path = *next++, .fault_rules = arguments.faults};
      },
      options,
      [&](Report& report) {
        complete(report, arguments);
        show(report, arguments);
        reports.push_back(std::move(report));
      });
  target->reset();
  if (arguments.program.empty() && !arguments.json)
    print(describe_departures(reports) + summarize(reports) + "\n");
  if (*junit) {
    const Result<> written =
        write_all(junit->get(), bytes_of(to_junit(reports)), arguments.junit_file);
    if (!written) return complain(kRigFailed, written.error());
  }
  if (ended) return exit_status(reports);
  if (const std::size_t left = files->size() - reports.size())
    ended.error().message += fmt::format(", with {} not run", count_of(left, "scenario"));
  return give_up(kRigFailed, ended.error());
}

std::string remark_on(const engine::Script& script, const Arguments& arguments) {
  const bool needs_program =
      engine::is_about_program(script.scenario) || !script.scenario.program_stream().empty();
  const bool checks_something = engine::checks_something(script.scenario);
  if (arguments.target != kEmulator) {
    if (const auto reason = why_not_on_hardware(script, needs_program || !checks_something))
      return "skipped on hardware: " + *reason;
  }
  if (needs_program) return "ok (for npurig exec)";
  return checks_something ? "ok" : "ok (only for npurig exec: it checks nothing)";
}

}  // namespace

int run_scenarios(const Arguments& arguments) {
  const auto files =
      engine::find_scenarios(arguments.paths, arguments.output_folder)
          .and_then([&](const auto& all) { return select_shard(all, arguments.shard); });
  return run_and_report(arguments, files);
}

int exec_program(const Arguments& arguments) {
  return run_and_report(arguments, std::vector{arguments.scenario});
}

int check_scenarios(const Arguments& arguments) {
  const auto files = engine::find_scenarios(arguments.paths);
  if (!files) return complain(kBadUsage, files.error());
  int status = 0;
  for (const std::string& file : *files) {
    const auto script = engine::load_script(file, {}, engine::Use::kEither);
    if (script) {
      print(printable(fmt::format("{}: {}\n", file, remark_on(**script, arguments))));
    } else {
      print_error(printable(script.error().message) + "\n");
      status = kBadUsage;
    }
  }
  return status;
}

}  // namespace npurig::cli
