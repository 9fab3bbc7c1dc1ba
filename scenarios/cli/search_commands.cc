// npurig explore, sweep and shrink.
#include <fmt/format.h>

#include <filesystem>

#include "proto/abi/results.h"
#include "scenarios/cli/console.h"
#include "scenarios/cli/options.h"
#include "scenarios/engine/scenario_files.h"
#include "scenarios/search/explore.h"
#include "scenarios/search/shrink.h"
#include "scenarios/search/sweep.h"
#include "system/base/futex.h"
#include "system/base/text.h"

namespace npurig::cli {
namespace {

using search::Finding;
using search::WeakPoint;

constexpr std::uint64_t kDefaultRuns = 1000;
constexpr std::chrono::seconds kGeneratedTimeout{10};  // A thousand times what one takes.
constexpr const char* kDefaultFolder = "npurig-found";

class Search {
 public:
  explicit Search(const Arguments& arguments)
      : arguments_(arguments), options_(batch_options(arguments)) {
    options_.run.program.output = engine::ProgramOptions::Output::kNone;
  }

  Result<int> explore() {
    search::Exploration exploration{
        .subject = subject(),
        .seed = arguments_.seed.value_or(1),
        .runs = arguments_.runs.value_or(arguments_.seconds ? UINT64_MAX : kDefaultRuns)};
    if (arguments_.seconds)
      exploration.time =
          std::chrono::nanoseconds(static_cast<std::int64_t>(*arguments_.seconds * 1e9));
    if (subject().path.empty() && !arguments_.timeout_s) options_.run.timeout = kGeneratedTimeout;
    const std::chrono::nanoseconds began = monotonic_now();
    NPURIG_ASSIGN(const search::Explored explored,
                  search::explore(exploration, options_, progress_));
    if (explored.finding && explored.mismatch.empty())
      NPURIG_TRY(present(*explored.finding, stem("explored")));
    if (!explored.mismatch.empty()) {
      NPURIG_ASSIGN(const std::string path,
                    search::save(explored.finding->text, folder(), stem("unsteady")));
      line_.clear();
      print_error(fmt::format("npurig: two runs of {} gave the digests {}\n", printable(path),
                              explored.mismatch));
    }
    line_.clear();
    print(arguments_.json ? to_json(explored) : to_text(explored, monotonic_now() - began));
    return explored.finding ? 1 : 0;
  }

  Result<int> shrink() {
    NPURIG_ASSIGN(const Finding finding, search::shrink(subject(), options_, progress_));
    NPURIG_TRY(present(finding, stem("") + "_shrunk"));
    return 0;
  }

  Result<int> sweep() {
    const search::Sweep sweep{.subject = subject(),
                              .most_calls = arguments_.most_calls,
                              .all_layers = arguments_.all_layers,
                              .has_timeout = arguments_.timeout_s.has_value()};
    NPURIG_ASSIGN(const search::Swept swept, search::sweep(sweep, options_, progress_));
    std::map<std::pair<search::Harm, std::string>, std::vector<const WeakPoint*>> groups;
    for (const WeakPoint& point : swept.points)
      groups[{point.harm, point.function}].push_back(&point);
    for (const auto& [key, points] : groups) NPURIG_TRY(present(points));
    line_.clear();
    for (const std::string& leak : swept.usual_leaks)
      print_error(printable(fmt::format("npurig: warning: with no fault at all: {}\n", leak)));
    if (arguments_.json) {
      print(fmt::format(R"({{"runs":{},"harmful":{},"unreached":{},"left_out":{}}})"
                        "\n",
                        swept.runs, swept.points.size(), swept.unreached, swept.left_out));
    } else {
      print(fmt::format("{}: {} did harm, in {}\n", count_of(swept.runs, "run"),
                        swept.points.size(), count_of(groups.size(), "place")));
      if (swept.unreached != 0)
        print(
            fmt::format("In {} the call did not come again.\n", count_of(swept.unreached, "run")));
      if (swept.left_out != 0)
        print(fmt::format("{} were not failed: see --most.\n", count_of(swept.left_out, "call")));
    }
    return swept.points.empty() ? 0 : 1;
  }

  int end(const Result<int>& status) {
    line_.clear();
    return status ? *status : give_up(kBadUsage, status.error());
  }

 private:
  [[nodiscard]] engine::Order subject() const {
    return {.path = arguments_.paths.empty() ? arguments_.scenario : arguments_.paths[0],
            .fault_rules = arguments_.faults};
  }

  [[nodiscard]] std::string folder() const {
    return arguments_.output_folder.empty() ? kDefaultFolder : arguments_.output_folder;
  }

  [[nodiscard]] std::string stem(const char* otherwise) const {
    return subject().path.empty() ? otherwise
                                  : std::filesystem::path(subject().path).stem().native();
  }

  Result<engine::Report> replay(const Finding& finding, const std::string& name) {
    NPURIG_ASSIGN(engine::Report report,
                  search::save_and_replay(finding.text, subject().path, folder(), name, options_));
    Arguments plain = arguments_;
    plain.faults.clear();
    plain.seed.reset();
    complete(report, plain);
    line_.clear();
    return report;
  }

  Result<> present(const Finding& finding, const std::string& name) {
    NPURIG_ASSIGN(const engine::Report report, replay(finding, name));
    print(arguments_.json ? engine::to_json(report) + "\n"
                          : fmt::format("{}Shrunk from {} to {}: {}\n", engine::to_text(report),
                                        count_of(finding.steps_before, "step"), finding.steps,
                                        printable(report.path)));
    return {};
  }

  // The points at which failing one function does one kind of harm.
  Result<> present(const std::vector<const WeakPoint*>& points) {
    const WeakPoint& first = *points[0];
    std::string smallest;
    if (arguments_.program.empty()) {
      engine::Order order = subject();
      order.fault_rules.push_back(first.rule);
      // Data that went missing unnoticed fails no check, and so cannot be shrunk.
      const Result<Finding> finding = search::shrink(order, options_, progress_);
      if (!finding && engine::is_interruption(finding.error())) return Failure(finding.error());
      if (finding) {
        NPURIG_ASSIGN(const engine::Report report,
                      replay(*finding, fmt::format("{}_{}", stem(""), first.function)));
        smallest = report.path;
      }
    }
    line_.clear();
    if (arguments_.json) {
      for (const WeakPoint* point : points) {
        print(fmt::format(R"({{"harm":{},"function":{},"fault":{},"problem":{},"shrunk":{}}})"
                          "\n",
                          json_string(name_of(point->harm)), json_string(point->function),
                          json_string(point->rule), json_string(point->problem),
                          json_string(smallest)));
      }
      return {};
    }
    print(printable(fmt::format("{} when {} fails ({})\n  {}\n  First with: --fault '{}'\n{}",
                                name_of(first.harm), first.function, count_of(points.size(), "run"),
                                first.problem, first.rule,
                                smallest.empty() ? "" : "  Shrunk: " + smallest + "\n")));
    return {};
  }

  static std::vector<std::string> names_of(const std::vector<int>& codes) {
    std::vector<std::string> names;
    names.reserve(codes.size());
    for (const int code : codes) names.emplace_back(abi::name_of_code(code));
    return names;
  }

  static std::string to_json(const search::Explored& explored) {
    const auto list = [](std::vector<std::string> words) {
      for (std::string& word : words) word = json_string(word);
      return fmt::format("[{}]", fmt::join(words, ","));
    };
    return fmt::format(
        R"({{"name":"explore","status":"{}","digest":"{:016x}","runs":{},"repeated":{},"orders":{},"unreached_kinds":{},"unreached_codes":{}}})"
        "\n",
        explored.finding ? "failed" : "passed", explored.digest, explored.runs, explored.repeated,
        explored.orders, list(explored.unreached_kinds), list(names_of(explored.unreached_codes)));
  }

  [[nodiscard]] std::string to_text(const search::Explored& explored,
                                    std::chrono::nanoseconds time) const {
    std::string text = fmt::format(
        "{} in {:.1f} s, {} distinct, {} repeated to compare digests: {}\n",
        count_of(explored.runs, "run"), std::chrono::duration<double>(time).count(),
        explored.orders, explored.repeated, explored.finding ? "the last failed" : "all passed");
    if (explored.finding || !subject().path.empty()) return text;
    if (!explored.unreached_kinds.empty())
      text +=
          fmt::format("Fault kinds never reached: {}\n", fmt::join(explored.unreached_kinds, ", "));
    if (!explored.unreached_codes.empty())
      text += fmt::format("Codes never returned: {}\n",
                          fmt::join(names_of(explored.unreached_codes), ", "));
    return text;
  }

  const Arguments& arguments_;
  engine::BatchOptions options_;
  ProgressLine line_;
  const search::Progress progress_ = [this](const std::string& text) { line_.show(text); };
};

}  // namespace

int explore_scenarios(const Arguments& arguments) {
  Search search(arguments);
  return search.end(search.explore());
}

int sweep_subject(const Arguments& arguments) {
  if (arguments.paths.empty() == arguments.program.empty() ||
      (!arguments.paths.empty() && !engine::is_scenario_name(arguments.paths[0])))
    return complain(kBadUsage, {"sweep takes a scenario file, or else -- and a program"});
  Search search(arguments);
  return search.end(search.sweep());
}

int shrink_scenario(const Arguments& arguments) {
  Search search(arguments);
  return search.end(search.shrink());
}

}  // namespace npurig::cli
