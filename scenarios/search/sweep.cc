#include "scenarios/search/sweep.h"

#include <algorithm>

#include "proto/abi/results.h"
#include "scenarios/engine/step_traits.h"
#include "system/base/text.h"

namespace npurig::search {
namespace {

using engine::Cause;
using engine::Report;
using engine::Status;
using namespace std::chrono_literals;

struct Injection {
  const abi::FunctionInfo* function;
  std::string rule;
  bool is_once;
};

// Every function that returns a code or a pointer can fail, even if the table lists no way.
std::vector<int> codes_to_try(const abi::FunctionInfo& function) {
  if (function.returns == abi::Returns::kValue || function.reach == abi::Reach::kReports) return {};
  std::vector<int> codes = abi::codes_of(function);
  if (codes.empty() || function.returns == abi::Returns::kPointer) {
    codes = {abi::is_driver_function(function.name) ? DRV_ERROR_INNER_ERR
                                                    : ACL_ERROR_RT_DRV_INTERNAL_ERROR};
  }
  return codes;
}

std::vector<Injection> plan(const Sweep& sweep, std::string_view scope,
                            const engine::Activity& activity, Swept& result) {
  std::vector<Injection> injections;
  for (const auto& [name, count] : activity.calls) {
    if (!sweep.all_layers && !activity.outermost_calls.contains(name)) continue;
    const abi::FunctionInfo& function = abi::info(*abi::find_function(name));
    const std::vector<int> codes = codes_to_try(function);
    if (!codes.empty()) result.left_out += count - std::min(count, sweep.most_calls + 1);
    for (std::uint64_t nth = 1; nth <= count;
         nth = nth >= sweep.most_calls && nth < count ? count : nth + 1) {
      for (const int code : codes) {
        for (const bool is_once : {true, false}) {
          injections.push_back({&function,
                                fmt::format("{}call: \"{}\" {}: {} fail: {}", scope, name,
                                            is_once ? "nth" : "from", nth, abi::name_of_code(code)),
                                is_once});
        }
      }
    }
  }
  return injections;
}

bool has_not_fired(const Injection& injection, const Report& report) {
  for (std::size_t i = 0; i < report.causes.size(); ++i) {
    if (report.causes[i].kind == Cause::kUnfired &&
        report.problems[i].find(injection.rule) != std::string::npos)
      return true;
  }
  return false;
}

// Whether a step that checks data found it wrong, with no problem reported to account for that.
bool saw_wrong_data(const engine::Script& script, const Report& report) {
  const Cause& cause = *std::ranges::find(report.causes, Cause::kStep, &Cause::kind);
  const auto& steps = script.scenario.actor(script.actor_named(cause.actor)).step();
  return cause.index < steps.size() && engine::traits_of(steps[cause.index]).is_check &&
         cause.text.find("but got a problem") == std::string::npos;
}

// A fault changes the numbers of the calls, and how many like it there are.
std::string gist_of_leak(const Cause& cause) {
  return without_numbers(cause.text.substr(0, cause.text.rfind(" (and ")));
}

std::optional<WeakPoint> judge(const engine::Script& script, const Report& report,
                               const Report& baseline, const Injection& injection, bool is_strict) {
  const auto point = [&](Harm harm, std::string problem) {
    return WeakPoint{harm, injection.rule, std::string(injection.function->name),
                     std::move(problem)};
  };
  const auto about = [&](Harm harm, Cause::Kind kind) {
    return point(harm, report.problems.at(std::ranges::find(report.causes, kind, &Cause::kind) -
                                          report.causes.begin()));
  };
  if (has(report, Cause::kCrash)) return about(Harm::kCrash, Cause::kCrash);
  if (has(report, Cause::kHang)) return about(Harm::kHang, Cause::kHang);
  // That is how a shell passes on the crash of its child.
  if (report.program_status > 128) return about(Harm::kCrash, Cause::kExit);
  // A release that a fault fails has no effect, so what follows from that is not the subject's
  // doing.
  const bool blames_subject = !releases(*injection.function);
  if (blames_subject && has(report, Cause::kFinding)) return about(Harm::kMisuse, Cause::kFinding);
  // A step that fails ends its run at once, as a program that reports an error does.
  if (has(report, Cause::kStep)) {
    if (has(report, Cause::kExit) || !saw_wrong_data(script, report)) return std::nullopt;
    return about(Harm::kLostData, Cause::kStep);
  }
  if (!has(report, Cause::kExit)) {
    for (const Cause::Kind kind : {Cause::kLoss, Cause::kCheck}) {
      if (has(report, kind)) return about(Harm::kLostData, kind);
    }
    const engine::Activity& before = *baseline.activity;
    const engine::Activity& after = *report.activity;
    if (after.entries_sent < before.entries_sent ||
        after.entries_received < before.entries_received) {
      return point(
          Harm::kLostData,
          fmt::format("it passed with {} sent and {} received, in place of {} and {}",
                      count_of(after.entries_sent, "entry", "entries"), after.entries_received,
                      before.entries_sent, before.entries_received));
    }
    const std::string name(injection.function->name);
    const bool moves_data =
        name.find("Memcpy") != std::string::npos || name.find("Memset") != std::string::npos;
    if (moves_data && (!injection.is_once || !after.calls.contains(name) ||
                       after.calls.at(name) <= before.calls.at(name))) {
      return point(Harm::kLostData, "it passed, and never made up for the failed call");
    }
    if (after.files_written < before.files_written) {
      return point(Harm::kLostData,
                   fmt::format("it passed with {} in place of {}",
                               count_of(after.files_written, "file"), before.files_written));
    }
  }
  // The end of a process that gives up frees all that it holds.
  if (has(report, Cause::kExit) && !is_strict) return std::nullopt;
  // What it leaks anyway is no news.
  for (const Cause& cause : report.causes) {
    const auto is_alike = [&](const Cause& old) {
      return gist_of_leak(old) == gist_of_leak(cause);
    };
    if (blames_subject && cause.kind == Cause::kLeak &&
        std::ranges::none_of(baseline.causes, is_alike))
      return point(Harm::kLeak, cause.text);
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Harm harm) {
  constexpr std::array<std::string_view, 5> kNames = {"crash", "hang", "misuse", "lost data",
                                                      "leak"};
  return kNames.at(static_cast<std::size_t>(harm));
}

Result<Swept> sweep(const Sweep& sweep, engine::BatchOptions options, const Progress& progress) {
  const bool has_program = !options.run.program.arguments.empty();
  const bool is_strict = options.run.strict;
  options.run.tallies = options.run.counts_calls = options.run.strict = true;
  NPURIG_ASSIGN(const auto script, script_of(sweep.subject, options.run));
  NPURIG_ASSIGN(const std::vector first, run_all({&sweep.subject, 1}, options));
  const Report& baseline = first[0];
  const auto other = std::ranges::find_if(
      baseline.causes, [&](const Cause& cause) { return is_strict || cause.kind != Cause::kLeak; });
  if (other != baseline.causes.end()) {
    return fail("{}{}",
                baseline.status == Status::kInvalid ? "" : "it must pass without a fault, but: ",
                baseline.problems.at(other - baseline.causes.begin()));
  }
  if (!sweep.has_timeout && baseline.digest.empty())
    options.run.timeout = 1s + (10 * std::chrono::nanoseconds(baseline.wall_time_ns));

  Swept result{.usual_leaks = baseline.problems};
  const std::vector<Injection> injections =
      plan(sweep, has_program && !sweep.subject.path.empty() ? R"(actor: "program" )" : "",
           *baseline.activity, result);
  if (injections.empty()) return fail("it makes no call that could fail");
  auto next = injections.begin();
  std::optional<Error> trouble;
  NPURIG_TRY(run_batch(
      [&]() -> std::optional<engine::Order> {
        if (next == injections.end() || trouble) return std::nullopt;
        engine::Order order = sweep.subject;
        order.fault_rules.push_back((next++)->rule);
        return order;
      },
      options,
      [&](const Report& report) {
        const Injection& injection = injections[result.runs++];
        if (!report.activity || has(report, Cause::kOther)) {
          trouble = Error{fmt::format("with {}: {}", injection.rule, report.problems.at(0))};
        } else if (has_not_fired(injection, report)) {
          ++result.unreached;
        } else if (std::optional<WeakPoint> point =
                       judge(*script, report, baseline, injection, is_strict)) {
          result.points.push_back(*std::move(point));
        }
        progress(fmt::format("sweeping: {} of {}, {} found", result.runs,
                             count_of(injections.size(), "run"), result.points.size()));
      }));
  if (trouble) return Failure(*trouble);
  if (result.unreached == result.runs)
    return fail("it never made the same call again, so no fault fired");
  return result;
}

}  // namespace npurig::search
