#include "scenarios/engine/verdict.h"

#include <algorithm>

#include "system/base/text.h"

namespace npurig::engine {
namespace {

using scenario::Check;

std::string describe(const device::Finding& finding) {
  return fmt::format(
      "{}: {}{}", finding.kind.view(), finding.text.view(),
      finding.repeats == 0 ? "" : fmt::format(" (and {} more like it)", finding.repeats));
}

bool has_scope(const device::FaultRule& rule) {
  return rule.devices != 0 || !rule.channel.view().empty() || !rule.about.view().empty() ||
         rule.after != 0 || rule.until != 0 || rule.not_before != device::Nanos{};
}

std::string why_unfired(const device::FaultRule& rule) {
  if (rule.occasions >= rule.first) {
    if ((rule.effects & device::kCorrupt) != 0) return "it lay past the end of the data";
    if ((rule.effects & device::kLoseQueue) != 0) return "there was no queue to lose";
    return "an earlier rule failed the same call";
  }
  const bool is_call = rule.site <= abi::functions().size();
  const std::string_view site =
      is_call ? abi::info(abi::Function{rule.site}).name
              : info(static_cast<device::Point>(device::kMaxFunctions - rule.site)).name;
  return fmt::format("{} was {} {}{}", site, is_call ? "called" : "passed",
                     count_of(rule.occasions, "time"), has_scope(rule) ? " in its scope" : "");
}

class Judge {
 public:
  Judge(const Evidence& evidence, Report& report)
      : evidence_(evidence), script_(evidence.script), state_(evidence.state), report_(report) {}

  void judge_all() {
    if (evidence_.program != nullptr) judge_exit_status();
    judge_findings();
    if (!evidence_.ran_to_the_end) return;
    const auto& checks = script_.scenario.expect();
    const std::vector results = run_checks(std::span(checks.data(), checks.size()), evidence_);
    for (int i = 0; i < checks.size(); ++i) {
      if (results[i]) continue;
      const std::string& why = results[i].error().message;
      report_.add(Status::kFailed,
                  fmt::format("{}: {}: {}", script_.root->at("expect", i).describe(),
                              chosen_field(checks[i]), why),
                  {Cause::kCheck, "", i, why});
    }
    judge_fault_rules();
    judge_launches();
  }

 private:
  void judge_exit_status() {
    const std::optional<Ending>& ending = evidence_.program->ending;
    const auto states_status = [](const Check& check) { return check.program().has_exit_status(); };
    const auto check = std::ranges::find_if(script_.scenario.expect(), states_status);
    const int expected =
        check == script_.scenario.expect().end() ? 0 : check->program().exit_status();
    if (!ending || ending->status == 0 || ending->status == expected) return;
    report_.program_status = ending->status;
    report_.add(Status::kFailed, fmt::format("the program {}", ending->describe()),
                {ending->signal == 0 ? Cause::kExit : Cause::kCrash});
  }

  void judge_findings() {
    for (const device::Finding& finding : findings_of(state_)) {
      const std::string text = describe(finding);
      const auto expects_it = [&](const Check& check) {
        return check.has_finding() && mentions(finding, check.finding().contains());
      };
      if (std::ranges::any_of(script_.scenario.expect(), expects_it) ||
          any_step(script_.scenario, [&](const scenario::Step& step) {
            return expects_it(step.expect()) || expects_it(step.wait_until());
          }))
        continue;
      if (finding.severity == device::Severity::kError ||
          (finding.severity == device::Severity::kLeak && evidence_.leaks_fail)) {
        const bool is_loss = finding.kind.view() == "unreceived entries";
        report_.add(Status::kFailed, text,
                    {finding.severity == device::Severity::kLeak ? Cause::kLeak
                     : is_loss                                   ? Cause::kLoss
                                                                 : Cause::kFinding});
      } else {
        report_.warnings.push_back(text);
      }
    }
    if (state_.findings_dropped != 0) {
      report_.warnings.push_back(
          fmt::format("{} found no room", count_of(state_.findings_dropped, "more finding")));
    }
  }

  void judge_fault_rules() {
    for (const device::FaultRule& rule :
         std::span(state_.fault_rules.data(), state_.fault_rule_count)) {
      const bool had_its_chance = rule.chance < 1 && rule.occasions >= rule.first;
      if (rule.firings != 0 || had_its_chance || (rule.effects & device::kAbsent) != 0) continue;
      const std::string why = why_unfired(rule);
      report_.add(Status::kFailed,
                  fmt::format("{}: the fault never fired: {}", rule.origin.view(), why),
                  {.kind = Cause::kUnfired, .text = why});
    }
  }

  void judge_launches() {
    std::size_t next = 0;
    for (int i = 0; i < script_.scenario.program_stream_size(); ++i) {
      for (int j = 0; j < script_.scenario.program_stream(i).launch_size(); ++j) {
        const device::ScriptedLaunch& launch = state_.scripted_launches.at(next++);
        if (launch.synchronized == launch.count) continue;
        const bool was_made = launch.stream == 0 ? state_.program_has_default_stream.get()
                                                 : launch.stream <= state_.program_streams_made;
        const std::string cause =
            was_made ? fmt::format("the program waited for {} of {}", launch.synchronized.get(),
                                   count_of(launch.count, "run"))
                     : fmt::format("the program never made stream {}", launch.stream);
        report_.add(
            Status::kFailed,
            fmt::format("{}: {}", script_.root->at("program_stream", i).at("launch", j).describe(),
                        cause),
            {.kind = Cause::kLoss, .text = cause});
      }
    }
  }

  const Evidence& evidence_;
  const Script& script_;
  const device::State& state_;
  Report& report_;
};

}  // namespace

void judge(const Evidence& evidence, Report& report) { Judge(evidence, report).judge_all(); }

}  // namespace npurig::engine
