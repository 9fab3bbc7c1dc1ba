// npurig record and diff.
#include <filesystem>

#include "scenarios/cli/console.h"
#include "scenarios/cli/options.h"
#include "scenarios/engine/scenario_files.h"
#include "scenarios/replay/record.h"
#include "scenarios/replay/trace_diff.h"
#include "system/base/text.h"

namespace npurig::cli {
namespace {

// Before the run, which may be one that cannot be repeated.
Result<NewFile> open_recording(const std::filesystem::path& path) {
  if (!engine::is_scenario_name(path))
    return fail("--to takes a name that ends in .txtpb, not {}", printable(path.native()));
  NPURIG_ASSIGN(const Folder folder,
                Folder::create((std::filesystem::path(".") / path).parent_path()));
  if (folder.contains(path.filename().native()))
    return fail("{} exists; remove it, or give another name with --to", printable(path.native()));
  return folder.new_file(path.filename().native(), 0600);
}

}  // namespace

int record_program(const Arguments& arguments) {
  Result<NewFile> file = open_recording(arguments.recording);
  if (!file) return complain(kBadUsage, file.error());
  engine::BatchOptions options = batch_options(arguments);
  auto target = open_target(arguments, options);
  if (!target) return complain(kRigFailed, target.error());
  options.run.keeps_failures = false;
  Result<replay::Recorded> recorded = replay::record(
      {.path = arguments.scenario, .fault_rules = arguments.faults}, options, arguments.recording);
  target->reset();
  if (!recorded) return give_up(kRigFailed, recorded.error());
  complete(recorded->report, arguments);
  print_error("npurig: " + to_text(recorded->report));
  const int status = exit_status(std::span(&recorded->report, 1));
  if (recorded->text.empty())
    return complain(status == 0 ? 1 : status,
                    {"the program made no call, so nothing was recorded"});
  const std::string heading =
      fmt::format("# Recorded {} payloads.\n", arguments.payloads ? "with" : "without");
  // At the end, so that the lines in the message below are those of the file.
  const Result<> written =
      file->write(bytes_of(recorded->text + heading)).and_then([&] { return file->commit(); });
  if (!written) return complain(kRigFailed, written.error());
  print_error(printable(fmt::format(
      "npurig: wrote {} to {}. {}\n", count_of(recorded->calls, "call"), arguments.recording,
      recorded->departure.empty()
          ? "Its replay on the emulator ends the same way."
          : "Its replay on the emulator ends differently:\n  " + recorded->departure)));
  return status;
}

int diff_traces(const Arguments& arguments) {
  const Result<replay::Trace> first = replay::read_trace(arguments.paths[0]);
  const Result<replay::Trace> second = replay::read_trace(arguments.paths[1]);
  if (!first || !second) return complain(kBadUsage, first ? second.error() : first.error());
  std::size_t calls = 0;
  for (const replay::Trace* trace : {&*first, &*second}) {
    for (const auto& [name, lane] : trace->lanes) calls += lane.size();
  }
  if (calls == 0) return complain(kBadUsage, {"neither trace has a call of a host to compare"});
  print(printable(fmt::format("< {} ({})\n> {} ({})\n", arguments.paths[0], first->target,
                              arguments.paths[1], second->target)));
  const std::vector<replay::Difference> found = differences(*first, *second);
  for (const replay::Difference& each : found) {
    print(printable(fmt::format("{}, call {}, differs in {}:\n  < {}\n  > {}\n", each.lane,
                                each.call, each.kind, each.first, each.second)));
  }
  if (found.empty())
    print(fmt::format("No difference in {} of {}.\n", count_of(calls / 2, "call"),
                      count_of(first->lanes.size(), "host thread")));
  return found.empty() ? 0 : 1;
}

}  // namespace npurig::cli
