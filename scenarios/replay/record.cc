#include "scenarios/replay/record.h"

#include <filesystem>

#include "scenarios/engine/scenario_text.h"
#include "scenarios/replay/recording.h"

namespace npurig::replay {
namespace {

using engine::Cause;
using engine::Report;

// Calls that overlapped may come in either order, so a few orders are tried.
constexpr std::uint64_t kSeeds = 16;

std::string departure_of(const Report& replay, const Report& run, const Outcome& outcome) {
  const auto is_expected = [&](Cause::Kind kind) {
    return kind == Cause::kExit ? outcome.exit_status != 0 && !outcome.has_hung
                                : kind != Cause::kStep && has(run, kind);
  };
  for (std::size_t i = 0; i < replay.causes.size(); ++i) {
    if (!is_expected(replay.causes[i].kind)) return replay.problems[i];
  }
  for (std::size_t i = 0; i < run.causes.size(); ++i) {
    const Cause::Kind kind = run.causes[i].kind;
    if (!has(replay, kind == Cause::kCrash ? Cause::kExit : kind))
      return "it lacks this problem: " + run.problems[i];
  }
  if (findings_in(replay) != findings_in(run))
    return "it has other findings, first: " + replay.problems[0];
  return "";
}

}  // namespace

Result<Recorded> record(const engine::Order& order, engine::BatchOptions options,
                        const std::string& path) {
  NPURIG_ASSIGN(const std::string logs, make_temporary_folder("npurig-calls"));
  options.run.program.log_folder = logs;
  Result<std::vector<Report>> reports = run_all({&order, 1}, options);
  Result<std::vector<LoggedStep>> steps = read_call_logs(logs);
  std::error_code ignored;
  std::filesystem::remove_all(logs, ignored);
  NPURIG_TRY(reports);
  NPURIG_TRY(steps);
  Recorded recorded{.report = std::move(reports->front())};
  recorded.calls = std::ranges::count_if(
      *steps, [](const LoggedStep& logged) { return logged.step.has_call(); });
  const Outcome outcome{.exit_status = recorded.report.program_status,
                        .has_hung = has(recorded.report, Cause::kHang),
                        .leaks_fail = options.run.strict};
  scenario::Scenario scenario = to_scenario(*std::move(steps), outcome);
  if (scenario.actor().empty()) return recorded;
  if (options.run.program.side == device::Side::kDevice) {
    for (scenario::Actor& actor : *scenario.mutable_actor()) {
      actor.set_side(scenario::DEVICE);
      actor.set_launched(actor.thread_of().empty());
    }
  }
  const std::string text = engine::to_text(scenario);
  recorded.text = text;
  for (std::uint64_t seed = 1; seed <= (scenario.actor_size() == 1 ? 1 : kSeeds); ++seed) {
    const engine::Order replay{.path = path,
                               .text = seed == 1 ? text : fmt::format("{}seed: {}\n", text, seed)};
    NPURIG_ASSIGN(const std::vector tried,
                  engine::run_all({&replay, 1}, {.run = {.timeout = options.run.timeout}}));
    std::string departure = departure_of(tried[0], recorded.report, outcome);
    if (departure.empty())
      return Recorded{std::move(recorded.report), *replay.text, recorded.calls};
    if (seed == 1) recorded.departure = std::move(departure);
  }
  return recorded;
}

}  // namespace npurig::replay
