#include "scenarios/search/explore.h"

#include <deque>
#include <map>
#include <unordered_set>

#include "emulator/device/mix.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/scenario_text.h"
#include "scenarios/search/plan.h"
#include "scenarios/search/shrink.h"
#include "system/base/futex.h"
#include "system/base/text.h"

namespace npurig::search {
namespace {

using engine::Order;
using engine::Report;
using engine::Status;

constexpr std::uint64_t kRepeatEvery = 20;
constexpr const char* kGeneratedName = "generated";
// A smaller plan has its tasks in another order, so a race is given this many seeds to show again.
constexpr std::uint64_t kSeedsForARace = 8;

std::size_t steps_in(const std::string& text) {
  const auto script = engine::parse_script(kGeneratedName, text, {}, engine::Use::kRun);
  return script ? count_steps((*script)->scenario) : 0;
}

class Explorer {
 public:
  Explorer(const Exploration& exploration, const engine::BatchOptions& options,
           const Progress& progress)
      : exploration_(exploration), options_(options), progress_(progress) {}

  Result<Explored> run() {
    NPURIG_TRY(run_batch([&] { return next(); }, options_, [&](Report& report) { note(report); }));
    for (const std::string_view kind : engine::fault_kinds()) {
      if (!kinds_.contains(std::string(kind))) result_.unreached_kinds.emplace_back(kind);
    }
    std::set<int> listed;
    for (const abi::FunctionInfo& function : abi::functions())
      std::ranges::copy(abi::codes_of(function), std::inserter(listed, listed.end()));
    std::ranges::set_difference(listed, codes_, std::back_inserter(result_.unreached_codes));
    std::erase(result_.unreached_codes, -1);  // It stands for null.
    result_.orders = digests_.size();
    if (!failure_) return result_;
    NPURIG_ASSIGN(result_.finding, !result_.mismatch.empty() ? keep_whole()
                                   : generates()
                                       ? shrink_generated()
                                       : shrink(order_for(failed_run_), options_, progress_));
    return result_;
  }

 private:
  [[nodiscard]] bool generates() const { return exploration_.subject.path.empty(); }
  [[nodiscard]] std::uint64_t plan_seed(std::uint64_t run) const {
    return device::mix(exploration_.seed, run);
  }

  [[nodiscard]] Order order_for(std::uint64_t run) const {
    if (generates())
      return {.path = kGeneratedName,
              .text = render(generate(plan_seed(run))),
              .seed = plan_seed(run) >> 48};
    Order order = exploration_.subject;
    order.seed = exploration_.seed + run;
    return order;
  }

  std::optional<Order> next() {
    if (std::exchange(owes_repeat_, false)) return order_for(under_way_.emplace_back(started_ - 1));
    if (failure_ || started_ == exploration_.runs || monotonic_now() - began_ >= exploration_.time)
      return std::nullopt;
    owes_repeat_ = started_ % kRepeatEvery == 0;
    return order_for(under_way_.emplace_back(started_++));
  }

  void note(Report& report) {
    const std::uint64_t run = under_way_.front();
    under_way_.pop_front();
    if (failure_) return;
    const bool is_repeat = run < result_.runs;
    ++(is_repeat ? result_.repeated : result_.runs);
    if (is_repeat && report.digest != last_digest_)
      result_.mismatch = fmt::format("{} and {}", last_digest_, report.digest);
    last_digest_ = report.digest;
    const std::uint64_t digest = std::strtoull(report.digest.c_str(), nullptr, 16);
    result_.digest = device::mix(result_.digest, digest);
    digests_.insert(digest);
    if (report.activity) {
      kinds_.merge(report.activity->fault_kinds);
      codes_.merge(report.activity->codes);
    }
    if (report.status != Status::kPassed || !result_.mismatch.empty()) {
      failure_ = std::move(report);
      failed_run_ = run;
    }
    progress_(fmt::format("exploring: {}", count_of(result_.runs, "run")));
  }

  static Finding finding_of(const std::string& text, std::uint64_t seed, std::size_t steps_before) {
    return {.text = fmt::format("seed: {}\n{}", seed, text),
            .steps_before = steps_before,
            .steps = steps_in(text)};
  }

  Result<Finding> keep_whole() const {
    const Order order = order_for(failed_run_);
    if (order.text) return finding_of(*order.text, *order.seed, steps_in(*order.text));
    NPURIG_ASSIGN(const auto script, load_script(order.path, order.fault_rules, engine::Use::kRun));
    const scenario::Scenario whole = self_contained(*script, *order.seed);
    return Finding{engine::to_text(whole), count_steps(whole), count_steps(whole)};
  }

  // Every plan's expectations are true, so a failure of the same kind is no artefact of shrinking.
  Result<Finding> shrink_generated() {
    const engine::BatchOptions options = for_shrinking(options_, *failure_);
    const Order original = order_for(failed_run_);
    const engine::Cause::Kind kind = failure_->causes[0].kind;
    std::map<std::string, std::optional<std::uint64_t>> failing_seeds;
    Result<> status;
    std::uint64_t seed_count = kSeedsForARace;
    const auto try_seeds = [&](const std::string& text) {
      std::vector<Order> orders(seed_count, {.path = kGeneratedName, .text = text});
      for (std::uint64_t i = 0; i < seed_count; ++i) orders[i].seed = *original.seed + i;
      auto reports = status.and_then([&] { return run_all(orders, options); });
      if (!reports) status = Failure(reports.error());
      std::vector<Report> failures = reports.value_or(std::vector<Report>());
      std::erase_if(failures, [&](const Report& report) {
        return report.status != failure_->status || report.causes[0].kind != kind;
      });
      return failures;
    };
    if (try_seeds(*original.text).size() == seed_count) seed_count = 1;
    failing_seeds[*original.text] = original.seed;
    const std::string smallest = render(shrink_plan(plan_seed(failed_run_), [&](const Plan& plan) {
      const auto [known, is_new] = failing_seeds.try_emplace(render(plan));
      if (!is_new) return known->second.has_value();
      progress_(fmt::format("shrinking: tried {}", count_of(failing_seeds.size(), "scenario")));
      const std::vector<Report> failures = try_seeds(known->first);
      if (!failures.empty()) known->second = failures[0].seed;
      return !failures.empty();
    }));
    return status.map([&] {
      return finding_of(smallest, *failing_seeds.at(smallest), steps_in(*original.text));
    });
  }

  const Exploration& exploration_;
  const engine::BatchOptions& options_;
  const Progress& progress_;
  const std::chrono::nanoseconds began_ = monotonic_now();
  std::uint64_t started_ = 0;
  bool owes_repeat_ = false;
  std::deque<std::uint64_t> under_way_;
  std::string last_digest_;
  std::unordered_set<std::uint64_t> digests_;
  std::set<std::string> kinds_;
  std::set<int> codes_;
  std::optional<Report> failure_;
  std::uint64_t failed_run_ = 0;
  Explored result_;
};

}  // namespace

Result<Explored> explore(const Exploration& exploration, engine::BatchOptions options,
                         const Progress& progress) {
  const Order& subject = exploration.subject;
  if (subject.path.empty() && !subject.fault_rules.empty())
    return fail("--fault needs a scenario file; a generated scenario has its own faults");
  if (!subject.path.empty()) {
    NPURIG_ASSIGN(const auto script, script_of(subject, options.run));
    if (script->scenario.real_time())
      return fail("{} runs in real time, where a seed picks no order", printable(subject.path));
  }
  options.run.tallies = true;
  options.has_small_files = subject.path.empty();
  return Explorer(exploration, options, progress).run();
}

}  // namespace npurig::search
