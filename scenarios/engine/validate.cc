#include "scenarios/engine/validate.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>

#include "emulator/aicpu/services.h"
#include "emulator/device/dump_config.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/field_checks.h"
#include "scenarios/engine/models.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/format/step_list.h"
#include "system/tdt/consumers.h"

namespace npurig::engine {
namespace {

using scenario::Check;
using scenario::Step;

constexpr auto kSignals = std::to_array<std::pair<std::string_view, int>>({{"SIGTERM", SIGTERM},
                                                                           {"SIGINT", SIGINT},
                                                                           {"SIGHUP", SIGHUP},
                                                                           {"SIGQUIT", SIGQUIT},
                                                                           {"SIGKILL", SIGKILL},
                                                                           {"SIGUSR1", SIGUSR1},
                                                                           {"SIGUSR2", SIGUSR2}});

Result<> check_path(const Place& block, std::string_view field, std::string_view path) {
  const Result<> checked = Folder::check_name(path);
  if (!checked) return block.at(field).fail("{}: {}", field, checked.error().message);
  return {};
}

Result<> check_pattern(const Place& block, std::string_view pattern) {
  if (pattern.find("**") != std::string_view::npos) {
    return block.at("path").fail("** means nothing here; a folder stands for all files below it");
  }
  return check_path(block, "path", pattern);
}

Result<> check_text(const scenario::Text& text, const Place& place) {
  const auto is_empty = [](const std::string& part) { return part.empty(); };
  if ((!text.has_equals() && text.contains().empty() && text.lacks().empty()) ||
      std::ranges::any_of(text.contains(), is_empty)) {
    return place.fail("this checks nothing; give equals, contains or lacks");
  }
  return {};
}

template <class Predicate>
bool any_step(const scenario::Scenario& scenario, Predicate predicate) {
  return std::ranges::any_of(scenario.actor(), [&](const scenario::Actor& actor) {
    return std::ranges::any_of(actor.step(), predicate);
  });
}

bool checks_totals(const scenario::TdtStop& stop) {
  return stop.has_delivered() || stop.has_dropped() || stop.has_entries_lost() ||
         stop.has_ends_of_sequence();
}

class Validator {
 public:
  Validator(const Script& script, Use use)
      : script_(script),
        use_(use),
        device_count_(script.scenario.device().has_count() ? script.scenario.device().count() : 1) {
  }

  Result<> check_all() {
    if (script_.root) NPURIG_TRY(check_scenario(script_.scenario, *script_.root));
    for (std::size_t i = 0; i < script_.faults.size(); ++i) {
      const auto& [rule, place] = script_.faults[i];
      if (i == device::kMaxFaultRules) return place.fail("there are more than {} fault rules", i);
      NPURIG_TRY(check_fault(rule, place));
    }
    return {};
  }

 private:
  Result<> check_scenario(const scenario::Scenario& scenario, const Place& root) {
    NPURIG_TRY(check_range(root.at("device"), "count", device_count_, 1, device::kMaxDevices));
    if (scenario.device().has_memory_mib()) {
      NPURIG_TRY(check_range(root.at("device"), "memory_mib", scenario.device().memory_mib(), 1,
                             device::kArenaBytes >> 20));
    }
    if (const std::size_t size = scenario.device().soc_name().size();
        scenario.device().has_soc_name()) {
      NPURIG_TRY(check_range(root.at("device"), "soc_name", size, 1,
                             device::Settings().soc_name.size() - 1, "bytes"));
    }
    NPURIG_TRY(check_models(script_));
    if (!scenario.program_stream().empty())
      NPURIG_TRY(check_program_allowed(root.at("program_stream", 0)));
    for (const scenario::Actor& actor : scenario.actor()) {
      for (const Step& step : actor.step()) {
        if (step.has_mark()) marks_.insert(step.mark());
      }
    }
    bound_ = bound_names(scenario);
    for (int i = 0; i < scenario.actor_size(); ++i) {
      if (i == kMostActors) return root.at("actor", i).fail("there are more than {} actors", i);
      NPURIG_TRY(check_actor(scenario.actor(i), root.at("actor", i)));
    }
    for (int i = 0; i < scenario.expect_size(); ++i) {
      NPURIG_TRY(check_expectation(scenario.expect(i), root.at("expect", i)));
    }
    NPURIG_TRY(check_models_are_run(script_));
    if (scenario.ByteSizeLong() == 0) return root.fail("the scenario is empty");
    if (use_ == Use::kRun && !checks_something(scenario)) {
      return root.fail(
          "the scenario checks nothing, so it could only pass; add a tdt_expect step, an "
          "expect_error "
          "or an expect block");
    }
    return {};
  }

  Result<> check_actor(const scenario::Actor& actor, const Place& place) {
    const std::string& name = actor.name();
    if (name.empty() || name.size() > device::kMaxNameBytes) {
      return place.at("name").fail("an actor needs a name of 1 to {} bytes", device::kMaxNameBytes);
    }
    if (name == aicpu::kActor || name == emulator::kProgramActor) {
      return place.at("name").fail("the name {} is reserved for fault rules", quote(name));
    }
    if (!actor.thread_of().empty() && !actors_.contains(actor.thread_of())) {
      return place.at("thread_of")
          .fail("no earlier actor is named {}{}", quote(actor.thread_of()),
                suggest(actor.thread_of(), names_in(actors_)));
    }
    if (!actors_.insert(name).second)
      return place.at("name").fail("two actors are named {}", quote(name));
    if (!scenario::Side_IsValid(actor.side()))
      return place.at("side").fail("side must be HOST or DEVICE");
    NPURIG_TRY(check_range(place, "device", actor.device(), 0, device_count_ - 1));
    side_ = actor.side();
    listeners_.clear();
    send_capacities_.clear();
    has_run_model_ = false;
    for (int i = 0; i < actor.step_size(); ++i)
      NPURIG_TRY(check_step(actor.step(i), place.at("step", i)));
    return {};
  }

  Result<> check_step(const Step& step, const Place& place) {
    if (step.has_repeat()) NPURIG_TRY(check_range(place, "repeat", step.repeat(), 1, kMostRepeats));
    NPURIG_TRY(check_time(place, "limit_ms", step.limit_ms()));
    if (step.has_expect_error() && step.expect_error().code() == 0 &&
        step.expect_error().contains().empty()) {
      return place.at("expect_error")
          .fail("say which error: give a code other than 0, or contains");
    }
    if (step.has_expect_error() && (step.has_tdt_expect() || step.has_tdt_expect_problem() ||
                                    step.has_expect_profiling() || step.has_call())) {
      return place.at("expect_error")
          .fail("this step is a check itself, so it takes no expect_error{}",
                step.has_call() ? "; use returns" : "");
    }
    const Place action = place.at(chosen_field(step));
    switch (step.action_case()) {
      case Step::kTdtListen: return check_listen(step.tdt_listen(), action);
      case Step::kTdtEmit: return check_emit(step.tdt_emit(), action);
      case Step::kTdtEmitBytes:
        if (step.tdt_emit_bytes().entry().empty()) return action.fail("an entry cannot be empty");
        return check_channel(step.tdt_emit_bytes().channel(), scenario::DEVICE, action);
      case Step::kTdtExpect: return check_expect(step.tdt_expect(), action);
      case Step::kTdtExpectProblem:
        return check_listened(step.tdt_expect_problem().channel(), action);
      case Step::kTdtStop:
        if (step.has_expect_error() && checks_totals(step.tdt_stop())) {
          return place.at("expect_error").fail("a step that checks totals takes no expect_error");
        }
        NPURIG_TRY(check_time(action, "drain_ms", step.tdt_stop().drain_ms()));
        return check_listened(step.tdt_stop().channel(), action);
      case Step::kUdfDump: return check_dump(step.udf_dump(), action);
      case Step::kProfiling: return check_profiling(step.profiling(), action);
      case Step::kModelStep:
        NPURIG_TRY(check_side(scenario::HOST, action));
        return check_time(action, "duration_ms", step.model_step().duration_ms());
      case Step::kSleepMs: return check_time(place, "sleep_ms", step.sleep_ms());
      case Step::kMark: return {};
      case Step::kWaitFor:
        if (marks_.contains(step.wait_for())) return {};
        return action.fail("no step sets the mark {}{}", quote(step.wait_for()),
                           suggest(step.wait_for(), names_in(marks_)));
      case Step::kStopProgram: return check_stop_program(step.stop_program(), action);
      case Step::kTdtSend: return check_send(step.tdt_send(), action);
      case Step::kRunModel:
        NPURIG_TRY(check_side(scenario::HOST, action));
        NPURIG_TRY(check_model_name(script_.scenario, step.run_model().model(), action));
        has_run_model_ = true;
        return check_range(action, "steps", steps_of(step.run_model()), 1, kMostRepeats);
      case Step::kSynchronize:
        if (!has_run_model_) return action.fail("this actor has no earlier run_model to wait for");
        NPURIG_TRY(check_time(action, "timeout_ms", step.synchronize().timeout_ms()));
        return check_side(scenario::HOST, action);
      case Step::kSetDump: return check_set_dump(step.set_dump(), place);
      case Step::kCall: return check_call(step.call(), bound_, action);
      case Step::kAclProfiling: return check_acl_profiling(step.acl_profiling(), action);
      case Step::kExpectProfiling:
        if ((step.expect_profiling().switches_on() | step.expect_profiling().switches_off()) == 0) {
          return action.fail("this checks nothing; give switches_on or switches_off");
        }
        [[fallthrough]];
      case Step::kLoadModel:
      case Step::kUnloadModel: return check_side(scenario::HOST, action);
      case Step::ACTION_NOT_SET: break;
    }
    return place.fail("the step does nothing");
  }

  Result<> check_side(scenario::Side needed, const Place& place) const {
    if (side_ == needed) return {};
    return place.fail("this step needs an actor with side: {}", scenario::Side_Name(needed));
  }

  Result<> check_channel(const std::string& channel, scenario::Side side,
                         const Place& place) const {
    NPURIG_TRY(check_channel_name(channel, place));
    return check_side(side, place);
  }

  Result<> check_listened(const std::string& channel, const Place& place) const {
    if (listeners_.contains(channel)) return {};
    return place.at("channel").fail(
        "this actor has no earlier tdt_listen on {}{}", quote(channel),
        suggest(channel, names_in(listeners_, [](const auto& pair) -> std::string_view {
                  return pair.first;
                })));
  }

  Result<> claim_file(const Place& block, std::string_view field, const std::string& path) {
    NPURIG_TRY(check_path(block, field, path));
    if (files_.insert(std::filesystem::path(path).lexically_normal()).second) return {};
    return block.at(field).fail("{} is already the file of another channel or of the trace",
                                quote(path));
  }

  Result<> check_send(const scenario::TdtSend& send, const Place& place) {
    const std::uint32_t capacity =
        send_capacities_.try_emplace(send.channel(), send.capacity()).first->second;
    if (send.has_capacity() && send.capacity() != capacity)
      return place.at("capacity").fail("only the first tdt_send on a channel sets its capacity");
    NPURIG_TRY(check_channel(send.channel(), scenario::HOST, place));
    if (send.has_capacity()) NPURIG_TRY(check_range(place, "capacity", send.capacity(), 2, 8192));
    NPURIG_TRY(check_time(place, "timeout_ms", send.timeout_ms()));
    if (send.tensor().empty() && !send.end_of_sequence()) {
      return place.fail("there is nothing to send; give a tensor or end_of_sequence");
    }
    return check_tensors(send.tensor(), script_.folder, place, "tensor");
  }

  Result<> check_set_dump(const std::string& json, const Place& step) const {
    NPURIG_TRY(check_side(scenario::HOST, step.at("set_dump")));
    const auto config = device::parse_dump_config(json, 0);
    if (!config) return step.at("set_dump").fail("{}", config.error().message);
    return config->path.empty() ? Result<>() : check_path(step, "set_dump", config->path);
  }

  Result<> check_listen(const scenario::TdtListen& listen, const Place& place) {
    NPURIG_TRY(check_channel(listen.channel(), scenario::HOST, place));
    listeners_[listen.channel()] = &listen;
    if (listen.has_capacity())
      NPURIG_TRY(check_range(place, "capacity", listen.capacity(), 2, 8192));
    if (listen.has_print_text()) return claim_file(place, "print_text", listen.print_text());
    if (listen.has_print_file()) return claim_file(place, "print_file", listen.print_file());
    if (listen.has_summary() && !tdt::summary_kind_of(listen.channel())) {
      return place.at("summary").fail(
          "summaries come only on the four summary channels, such as \"{}\"",
          tdt::summary_channel(tdt::SummaryKind::kScalar));
    }
    if (!listen.has_dump()) return {};
    if (const auto steps = StepList::parse(listen.dump().steps()); !steps) {
      return place.at("dump").at("steps").fail("{}", steps.error().message);
    }
    if (listen.dump().folder().empty()) return {};
    return check_path(place.at("dump"), "folder", listen.dump().folder());
  }

  Result<> check_emit(const scenario::TdtEmit& emit, const Place& place) const {
    NPURIG_TRY(check_channel(emit.channel(), scenario::DEVICE, place));
    if (emit.tensor().empty() && emit.name().empty() && !emit.end_of_sequence()) {
      return place.fail("there is nothing to emit; give a tensor, a name or end_of_sequence");
    }
    return check_tensors(emit.tensor(), script_.folder, place, "tensor");
  }

  Result<> check_expect(const scenario::TdtExpect& expect, const Place& place) const {
    NPURIG_TRY(check_listened(expect.channel(), place));
    const scenario::TdtListen& listen = *listeners_.at(expect.channel());
    if (listen.has_dump() || listen.has_print_text() || listen.has_print_file()) {
      return place.fail("this channel's outputs go to files; check those in an expect block");
    }
    return check_tensors(expect.tensor(), script_.folder, place, "tensor");
  }

  Result<> check_dump(const scenario::UdfDump& dump, const Place& place) const {
    NPURIG_TRY(check_side(scenario::DEVICE, place));
    if (dump.op().empty()) return place.fail("the dump needs an op name");
    if (dump.input().empty() && dump.output().empty())
      return place.fail("the dump needs an input or output");
    if (dump.has_folder()) NPURIG_TRY(check_path(place, "folder", dump.folder()));
    NPURIG_TRY(check_tensors(dump.input(), script_.folder, place, "input"));
    return check_tensors(dump.output(), script_.folder, place, "output");
  }

  Result<> check_profiling(const scenario::Profiling& profiling, const Place& place) const {
    NPURIG_TRY(check_side(scenario::HOST, place));
    if (profiling.command() == scenario::Profiling::NO_COMMAND ||
        !scenario::Profiling::Command_IsValid(profiling.command())) {
      return place.at("command").fail("give a command, such as START or STOP");
    }
    if (std::cmp_greater(profiling.devices_size(), device::kMaxDevices)) {
      return place.at("devices").fail("a command lists at most {} devices", device::kMaxDevices);
    }
    return {};
  }

  Result<> check_acl_profiling(const scenario::AclProfiling& step, const Place& place) const {
    if (!step.has_start() && !step.has_stop()) return place.fail("give start {{}} or stop {{}}");
    for (const std::uint32_t device : step.start().devices())
      NPURIG_TRY(check_range(place.at("start"), "devices", device, 0, device_count_ - 1));
    if (step.start().has_folder())
      NPURIG_TRY(check_path(place.at("start"), "folder", step.start().folder()));
    return check_side(scenario::HOST, place);
  }

  Result<> check_program_allowed(const Place& place) const {
    if (use_ != Use::kRun) return {};
    return place.fail("this is about a program; use `npurig exec --scenario FILE -- PROGRAM`");
  }

  Result<> check_stop_program(const scenario::StopProgram& stop, const Place& place) const {
    if (stop.has_signal() && !signal_named(stop.signal())) {
      return place.at("signal").fail(
          "{} is no signal that a scenario may send{}", quote(stop.signal()),
          suggest(stop.signal(), names_in(kSignals, [](const auto& pair) -> std::string_view {
                    return pair.first;
                  })));
    }
    NPURIG_TRY(check_time(place, "patience_ms", stop.patience_ms()));
    return check_program_allowed(place);
  }

  Result<> check_expectation(const Check& check, const Place& block) const {
    const Place place = block.at(chosen_field(check));
    switch (check.subject_case()) {
      case Check::kNpyFile:
        NPURIG_TRY(check_pattern(place, check.npy_file().path()));
        return check_tensor(check.npy_file().tensor(), script_.folder, place.at("tensor"));
      case Check::kDumpFile:
        NPURIG_TRY(check_pattern(place, check.dump_file().path()));
        NPURIG_TRY(check_tensors(check.dump_file().input(), script_.folder, place, "input"));
        return check_tensors(check.dump_file().output(), script_.folder, place, "output");
      case Check::kTextFile:
        NPURIG_TRY(check_pattern(place, check.text_file().path()));
        return check_text(check.text_file().text(), place.at("text"));
      case Check::kFiles:
        if (!check.files().has_count())
          return place.fail("give the count of files that must match");
        return check_pattern(place, check.files().path());
      case Check::kProfiledSteps:
        return check_range(place, "device", check.profiled_steps().device(), 0, device_count_ - 1);
      case Check::kFinding:
        if (check.finding().contains().empty())
          return place.fail("give text that the finding contains");
        return {};
      case Check::kProfile: return check_path(place, "path", check.profile().path());
      case Check::kQueue:
        if (!check.queue().has_enqueued() && !check.queue().has_dequeued() &&
            !check.queue().has_refused_full() && !check.queue().has_refused_empty()) {
          return place.fail("this checks nothing; give a total, such as enqueued");
        }
        return {};
      case Check::kProgram:
        if (check.program().has_output())
          NPURIG_TRY(check_text(check.program().output(), place.at("output")));
        if (check.program().has_error_output()) {
          NPURIG_TRY(check_text(check.program().error_output(), place.at("error_output")));
        }
        return check_program_allowed(place);
      case Check::SUBJECT_NOT_SET: break;
    }
    return block.fail("this block checks nothing");
  }

  Result<> check_fault(const scenario::Fault& rule, const Place& place) const {
    if (rule.call().empty())
      return place.fail("a fault needs a call, such as call: \"acltdtSendTensor\"");
    NPURIG_ASSIGN(const abi::Function function, function_named(rule.call(), place, "call"));
    std::vector<std::string_view> scopes = names_in(actors_);
    scopes.push_back(aicpu::kActor);
    if (use_ != Use::kRun) scopes.push_back(emulator::kProgramActor);
    if (!rule.actor().empty() && std::ranges::find(scopes, rule.actor()) == scopes.end()) {
      return place.at("actor").fail("no actor is named {}{}", quote(rule.actor()),
                                    suggest(rule.actor(), scopes));
    }
    if (rule.has_nth() && rule.nth() == 0) return place.at("nth").fail("nth counts from 1");
    if (rule.has_fail() && rule.fail() == 0)
      return place.at("fail").fail("0 is success, not a failure");
    if (rule.has_fail() && abi::info(function).returns == abi::Returns::kValue) {
      return place.at("fail").fail("{} has no way to report a failure", rule.call());
    }
    if (!rule.has_fail() && rule.stall_ms() == 0)
      return place.fail("the fault needs fail or stall_ms");
    return check_time(place, "stall_ms", rule.stall_ms());
  }

  const Script& script_;
  Use use_;
  std::uint32_t device_count_;
  std::set<std::string_view> actors_;
  std::set<std::string_view> marks_;
  std::set<std::string> bound_;
  std::set<std::string> files_{"trace.txt"};
  // Of the actor that is being checked.
  scenario::Side side_ = scenario::HOST;
  bool has_run_model_ = false;
  std::map<std::string_view, std::uint32_t> send_capacities_;
  std::map<std::string_view, const scenario::TdtListen*> listeners_;
};

}  // namespace

Result<> validate(const Script& script, Use use) { return Validator(script, use).check_all(); }

bool checks_something(const scenario::Scenario& scenario) {
  return !scenario.expect().empty() || any_step(scenario, [](const Step& step) {
    return step.has_tdt_expect() || step.has_tdt_expect_problem() || step.has_expect_error() ||
           step.has_call() || step.has_expect_profiling() || step.has_run_model() ||
           checks_totals(step.tdt_stop());
  });
}

bool needs_program(const scenario::Scenario& scenario) {
  return std::ranges::any_of(scenario.expect(), &Check::has_program) ||
         any_step(scenario, &Step::has_stop_program) || !scenario.program_stream().empty();
}

std::optional<int> signal_named(std::string_view name) {
  for (const auto& [known, number] : kSignals) {
    if (known == name) return number;
  }
  return std::nullopt;
}

}  // namespace npurig::engine
