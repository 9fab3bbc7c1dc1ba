#include "scenarios/search/shrink.h"

#include <set>

#include "scenarios/engine/scenario_text.h"
#include "scenarios/engine/step_traits.h"
#include "scenarios/search/edits.h"
#include "system/base/text.h"

namespace npurig::search {
namespace {

using engine::Cause;
using engine::Order;
using engine::Report;
using engine::Status;
using scenario::Scenario;
using scenario::Step;

// A removal changes the order of the tasks, so a race is given this many seeds to show again.
constexpr std::uint64_t kSeeds = 12;

// The step or the check that a cause is about, but for its numbers. Empty if there is none.
std::string subject_of(const Cause& cause, const Scenario& scenario) {
  if (cause.kind == Cause::kCheck)
    return without_numbers(engine::to_line(scenario.expect(cause.index)));
  const auto actor = std::ranges::find(scenario.actor(), cause.actor, &scenario::Actor::name);
  if (actor == scenario.actor().end() || cause.index >= actor->step_size()) return "";
  Step step = actor->step(cause.index);
  step.clear_repeat();
  return cause.actor + ' ' + without_numbers(engine::to_line(step));
}

// What each step brings about that a step or a check could wait for, in the words that those use.
std::set<std::string> products_of(const Scenario& scenario) {
  std::set<std::string> products;
  for (const scenario::Actor& actor : scenario.actor()) {
    for (const Step& step : actor.step()) {
      const std::string_view channel =
          step.has_tdt_send() ? step.tdt_send().channel() : engine::traits_of(step).emitted_channel;
      if (!channel.empty()) products.insert(fmt::format("channel: {}", quote(channel)));
      if (step.has_tdt_emit())
        products.insert(
            fmt::format("channel: {} name: {}", quote(channel), quote(step.tdt_emit().name())));
      if (step.has_tdt_listen() && !step.tdt_listen().channel().empty())
        products.insert("listener " + step.tdt_listen().channel());
      if (step.has_udf_dump() || step.has_run_model() || step.has_set_dump() ||
          step.has_acl_profiling() || step.has_profiling() || step.has_model_step() ||
          step.has_file()) {
        products.emplace(engine::chosen_field(step));
      }
    }
  }
  return products;
}

class Shrinker {
 public:
  Shrinker(std::string path, engine::BatchOptions options, const Progress& progress)
      : path_(std::move(path)), options_(std::move(options)), progress_(progress) {}

  Result<Finding> run(Scenario scenario) {
    NPURIG_ASSIGN(const Report report, try_one(scenario));
    if (report.status == Status::kPassed)
      return fail("{} passes with seed {}, so there is nothing to shrink", printable(path_),
                  report.seed);
    if (report.status == Status::kInvalid) return fail("{}", report.problems[0]);
    NPURIG_TRY(study(scenario, report));
    Finding finding{.steps_before = count_steps(scenario)};
    for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
      std::vector<Edit> edits = edits_of(scenario);
      for (std::size_t next = 0; next < edits.size(); ++next) {
        Scenario smaller = scenario;
        edits[next](smaller);
        if (smaller.SerializeAsString() == scenario.SerializeAsString()) continue;
        NPURIG_ASSIGN(const bool is_kept, fails_alike(smaller));
        progress_(fmt::format("shrinking: {} left, after {}",
                              count_of(count_steps(scenario), "step"), count_of(runs_, "run")));
        if (!is_kept) continue;
        scenario = std::move(smaller);
        edits = edits_of(scenario);
        has_shrunk = true;
      }
    }
    finding.steps = count_steps(scenario);
    finding.text = engine::to_text(scenario);
    return finding;
  }

 private:
  Result<std::vector<Report>> try_seeds(const Scenario& scenario, std::uint64_t count) {
    std::vector<Order> orders(count, {.path = path_, .text = engine::to_text(scenario)});
    for (std::uint64_t i = 0; i < count; ++i) orders[i].seed = scenario.seed() + i;
    runs_ += count;
    return run_all(orders, options_);
  }

  Result<Report> try_one(const Scenario& scenario) {
    return try_seeds(scenario, 1).map([](std::vector<Report> reports) {
      return std::move(reports[0]);
    });
  }

  Result<bool> passes_without_faults(Scenario scenario) {
    scenario.clear_fault();
    return try_one(scenario).map(
        [](const Report& report) { return report.status == Status::kPassed; });
  }

  static bool any_passed(const std::vector<Report>& reports) {
    return std::ranges::count(reports, Status::kPassed, &Report::status) != 0;
  }

  Result<> study(const Scenario& scenario, const Report& report) {
    options_ = for_shrinking(options_, report);
    signature_ = signature_of(report);
    subject_ = subject_of(report.causes[0], scenario);
    for (const Cause& cause : report.causes) kinds_.insert(cause.kind);
    findings_ = findings_in(report);
    if (!scenario.fault().empty()) {
      NPURIG_ASSIGN(needs_faults_, passes_without_faults(scenario));
    }
    if (!report.digest.empty()) {
      NPURIG_ASSIGN(const std::vector reports, try_seeds(scenario, kSeeds));
      needs_seed_ = any_passed(reports);
    }
    // With no run to compare with, only this keeps the cause.
    const Cause::Kind kind = report.causes[0].kind;
    if (needs_faults_ || needs_seed_ ||
        (kind != Cause::kHang && kind != Cause::kCheck && kind != Cause::kStep))
      return {};
    for (const std::string& product : products_of(scenario)) {
      const bool is_named = subject_.find(without_numbers(product)) != std::string::npos;
      if (is_named || kind == Cause::kCheck || !product.starts_with("channel"))
        products_.insert(product);
    }
    if (!subject_.empty() && kind != Cause::kCheck) {
      std::erase_if(products_, [&](const std::string& product) {
        return product.starts_with("listener ") &&
               subject_.find(without_numbers(quote(product.substr(9)))) == std::string::npos;
      });
    }
    return {};
  }

  [[nodiscard]] bool is_alike(const Report& report, const Scenario& scenario) const {
    return report.status != Status::kPassed && report.status != Status::kInvalid &&
           signature_of(report) == signature_ &&
           subject_of(report.causes[0], scenario) == subject_ &&
           std::ranges::includes(findings_in(report), findings_) &&
           std::ranges::all_of(report.causes,
                               [&](const Cause& cause) { return kinds_.contains(cause.kind); });
  }

  // It may give the scenario another seed.
  Result<bool> fails_alike(Scenario& scenario) {
    if (!std::ranges::includes(products_of(scenario), products_) ||
        !tried_.insert(std::hash<std::string>()(scenario.SerializeAsString())).second)
      return false;
    NPURIG_ASSIGN(const std::vector reports, try_seeds(scenario, needs_seed_ ? kSeeds : 1));
    const auto failure = std::ranges::find_if(
        reports, [&](const Report& report) { return is_alike(report, scenario); });
    if (failure == reports.end() || (needs_seed_ && !any_passed(reports))) return false;
    scenario.set_seed(failure->seed);
    return needs_faults_ ? passes_without_faults(scenario) : true;
  }

  std::string path_;
  engine::BatchOptions options_;
  const Progress& progress_;
  std::string signature_;
  std::string subject_;
  std::set<Cause::Kind> kinds_;
  std::set<std::string> findings_;
  bool needs_faults_ = false;
  bool needs_seed_ = false;
  std::set<std::string> products_;
  std::set<std::size_t> tried_;
  std::uint64_t runs_ = 0;
};

}  // namespace

Result<Finding> shrink(const Order& order, const engine::BatchOptions& options,
                       const Progress& progress) {
  NPURIG_ASSIGN(const auto script, script_of(order, options.run));
  const std::uint64_t seed = order.seed.value_or(
      options.run.seed.value_or(script->scenario.has_seed() ? script->scenario.seed() : 1));
  return Shrinker(order.path, options, progress).run(self_contained(*script, seed));
}

}  // namespace npurig::search
