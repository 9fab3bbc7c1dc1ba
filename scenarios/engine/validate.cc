#include "scenarios/engine/validate.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>

#include "emulator/aicpu/services.h"
#include "emulator/device/dump_config.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/bundle.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/field_checks.h"
#include "scenarios/engine/models.h"
#include "scenarios/engine/step_traits.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/format/step_list.h"
#include "system/tdt/consumers.h"

namespace npurig::engine {
namespace {

using scenario::Check;
using scenario::Step;

constexpr int kMostActors = 256;
constexpr auto kVariables = std::to_array<std::string_view>(
    {"ASCEND_GLOBAL_LOG_LEVEL", "ASCEND_SLOG_PRINT_TO_STDOUT", "SHAREGROUP_PRECONFIG",
     "MS_DUMP_SLICE_SIZE", "MS_DUMP_WAIT_TIME", "DEVICE_ID", "RANK_ID", "RANK_SIZE"});

Result<> check_device(const scenario::Device& device, const Place& place) {
  if (device.has_count())
    NPURIG_TRY(check_range(place, "count", device.count(), 1, device::kMaxDevices));
  if (device.has_memory_mib())
    NPURIG_TRY(check_range(place, "memory_mib", device.memory_mib(), 1, device::kArenaBytes >> 20));
  if (device.has_soc_name()) {
    NPURIG_TRY(check_range(place, "soc_name", device.soc_name().size(), 1,
                           device::Settings().soc_name.size() - 1, "bytes"));
  }
  NPURIG_TRY(check_range(place, "streams", device.streams(), 0, device::kStreamsPerDevice));
  return check_time(place, "reclaim_ms", device.reclaim_ms());
}

Result<> check_setting(const scenario::Scenario& scenario, const Place& root) {
  NPURIG_TRY(check_device(scenario.device(), root.at("device")));
  NPURIG_TRY(check_device(scenario.probes().otherwise(), root.at("probes").at("otherwise")));
  for (const std::string& function : scenario.probes().function())
    NPURIG_TRY(function_named(function, root, "probes"));
  for (int i = 0; i < scenario.env_size(); ++i) {
    const std::string& name = scenario.env(i).name();
    if (std::ranges::count(kVariables, name) != 0) continue;
    return root.at("env", i).at("name").fail("a scenario may not set {}{}", quote(name),
                                             suggest(name, kVariables));
  }
  return {};
}

Result<> check_capacity(std::uint32_t capacity, const Place& block) {
  return check_range(block, "capacity", capacity, 2, 8192);
}

class Validator {
 public:
  Validator(const Script& script, Use use)
      : script_(script), use_(use), device_count_(script.device_count()) {}

  Result<> check_all() {
    if (script_.root) NPURIG_TRY(check_scenario(script_.scenario, *script_.root));
    for (std::size_t i = 0; i < script_.faults.size(); ++i) {
      if (i == device::kMaxFaultRules)
        return script_.faults[i].place.fail("there are more than {} fault rules", i);
      NPURIG_TRY(check_fault(script_, script_.faults[i], use_));
    }
    return {};
  }

 private:
  Result<> check_scenario(const scenario::Scenario& scenario, const Place& root) {
    NPURIG_TRY(check_setting(scenario, root));
    if (script_.marks.size() > device::kMaxMarks)
      return root.fail("there are more than {} marks", device::kMaxMarks);
    NPURIG_TRY(check_models(script_));
    if (!scenario.program_stream().empty())
      NPURIG_TRY(check_program_allowed(use_, root.at("program_stream", 0)));
    bound_ = bound_names(scenario);
    for (int i = 0; i < scenario.actor_size(); ++i) {
      if (i == kMostActors) return root.at("actor", i).fail("there are more than {} actors", i);
      NPURIG_TRY(check_actor(scenario.actor(i), root.at("actor", i)));
    }
    for (int i = 0; i < scenario.expect_size(); ++i) {
      NPURIG_TRY(validate_check(scenario.expect(i), script_, use_, root.at("expect", i)));
    }
    NPURIG_TRY(check_models_are_run(script_));
    if (scenario.ByteSizeLong() == 0) return root.fail("the scenario is empty");
    if (use_ == Use::kRun && !checks_something(scenario)) {
      return root.fail(
          "the scenario checks nothing, so it could only pass; add a tdt_expect step, an "
          "expect_error or an expect block");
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
    if (!actor.fork_of().empty() && (!actor.thread_of().empty() || !forked_.contains(name))) {
      return place.at("fork_of").fail(
          "no earlier actor has a fork step for it, or it has thread_of too");
    }
    if (!actor.thread_of().empty() && forked_.contains(actor.thread_of())) {
      return place.at("thread_of").fail("a forked process has only one thread");
    }
    if (actor.launched() && (actor.side() != scenario::DEVICE || !actor.thread_of().empty()))
      return place.at("launched").fail("launched needs side: DEVICE, and no thread_of");
    actor_ = &actor;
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
    if (step.has_expect_error() && (traits_of(step).is_check || step.has_call())) {
      return place.at("expect_error")
          .fail("this step is a check itself, so it takes no expect_error{}",
                step.has_call() ? "; use returns" : "");
    }
    NPURIG_TRY(check_time(place, "at_least_ms", step.at_least_ms()));
    if (step.may_fail() && step.has_expect_error())
      return place.at("may_fail").fail("give may_fail or expect_error");
    return check_action(step, place, place.at(chosen_field(step)));
  }

  Result<> check_action(const Step& step, const Place& place, const Place& action) {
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
        NPURIG_TRY(check_time(action, "drain_ms", step.tdt_stop().drain_ms()));
        return check_listened(step.tdt_stop().channel(), action);
      case Step::kUdfDump: return check_dump(step.udf_dump(), action);
      case Step::kProfiling: return check_profiling(step.profiling(), action);
      case Step::kModelStep:
        NPURIG_TRY(check_side(scenario::HOST, action));
        return check_time(action, "duration_ms", step.model_step().duration_ms());
      case Step::kSleepMs: return check_time(place, "sleep_ms", step.sleep_ms());
      case Step::kMark: return {};
      case Step::kWaitFor: return check_mark(script_, step.wait_for(), action);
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
      case Step::kExpect:
      case Step::kWaitUntil: {
        const Check& check = step.has_expect() ? step.expect() : step.wait_until();
        if (check.has_program()) return action.fail("the program can be checked only at the end");
        return validate_check(check, script_, use_, action);
      }
      case Step::kJoin: return check_other_actor(step.join(), action);
      case Step::kSignal: return check_signal(step.signal(), action);
      case Step::kExit: return check_exit(step, place);
      case Step::kFork: return check_fork(step, action);
      case Step::kOnCallback: return check_callback(step.on_callback(), action);
      case Step::kFile: return check_file(step.file(), action);
      case Step::kTdtEmitEntry: return check_entry(step.tdt_emit_entry(), action);
      case Step::kTdtTake:
        return step.tdt_take().empty() ? action.fail("give the name of a channel") : Result<>();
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
    if (send.has_capacity()) NPURIG_TRY(check_capacity(send.capacity(), place));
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
    if (listen.has_capacity()) NPURIG_TRY(check_capacity(listen.capacity(), place));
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

  Result<> check_stop_program(const scenario::StopProgram& stop, const Place& place) const {
    if (stop.has_signal()) NPURIG_TRY(signal_named(stop.signal(), place.at("signal")));
    NPURIG_TRY(check_time(place, "patience_ms", stop.patience_ms()));
    return check_program_allowed(use_, place);
  }

  Result<> check_other_actor(const std::string& name, const Place& field) const {
    if (script_.actor_named(name) >= 0) return {};
    return field.fail("no actor is named {}{}", quote(name),
                      suggest(name, names_in(script_.scenario.actor(), &scenario::Actor::name)));
  }

  Result<> check_signal(const scenario::Signal& step, const Place& place) const {
    if (step.has_signal()) NPURIG_TRY(signal_named(step.signal(), place.at("signal")));
    if (step.actor() == emulator::kProgramActor) return check_program_allowed(use_, place);
    if (step.has_signal() && step.signal() != "SIGKILL")
      return place.at("signal").fail("an actor takes only SIGKILL");
    return check_other_actor(step.actor(), place.at("actor"));
  }

  Result<> check_exit(const Step& step, const Place& place) const {
    if (&step != &*actor_->step().rbegin()) return place.fail("no step can follow an exit");
    if (step.has_repeat() || step.has_expect_error() || step.at_least_ms() != 0)
      return place.fail("an exit takes no repeat, expect_error or at_least_ms");
    return check_range(place, "exit", step.exit(), 0, 255);
  }

  Result<> check_fork(const Step& step, const Place& field) {
    NPURIG_TRY(check_other_actor(step.fork(), field));
    const scenario::Actor& child = script_.scenario.actor(script_.actor_named(step.fork()));
    if (child.fork_of() != actor_->name())
      return field.fail("{} needs fork_of: {}", quote(step.fork()), quote(actor_->name()));
    if (child.side() != side_) return field.fail("a fork is on the same side as its parent");
    if (step.has_repeat() || !forked_.insert(step.fork()).second)
      return field.fail("an actor can be forked only once");
    return {};
  }

  Result<> check_callback(const scenario::OnCallback& step, const Place& place) const {
    if (step.kind() != scenario::OnCallback::PROFILING &&
        step.kind() != scenario::OnCallback::DUMP) {
      return place.at("kind").fail("give kind: PROFILING or DUMP");
    }
    for (int i = 0; i < step.call_size(); ++i)
      NPURIG_TRY(check_call(step.call(i), bound_, place.at("call", i)));
    return check_side(scenario::HOST, place);
  }

  Result<> check_file(const scenario::File& step, const Place& place) const {
    NPURIG_TRY(check_path(place, "path", step.path()));
    if (std::ranges::count(kBundleFiles,
                           std::filesystem::path(step.path()).lexically_normal().native()) != 0)
      return place.at("path").fail("{} is a file of the run's bundle", quote(step.path()));
    if (step.content_case() == scenario::File::CONTENT_NOT_SET)
      return place.fail("give text, npy or remove");
    return step.has_npy() ? check_tensor(step.npy(), script_.folder, place.at("npy")) : Result<>();
  }

  static Result<> check_entry(const scenario::TdtEmitEntry& step, const Place& place) {
    if (step.name().empty() && step.item().empty()) return place.fail("an entry cannot be empty");
    std::uint64_t size_bytes = 0;
    for (int i = 0; i < step.item_size(); ++i) {
      NPURIG_TRY(check_range(place.at("item", i), "size_bytes", step.item(i).size_bytes(), 0,
                             kLargestCallBufferBytes - size_bytes));
      size_bytes += step.item(i).size_bytes();
      NPURIG_TRY(check_range(place.at("item", i), "slice_count", step.item(i).slice_count(), 0,
                             UINT16_MAX));
      NPURIG_TRY(
          check_range(place.at("item", i), "slice_id", step.item(i).slice_id(), 0, UINT16_MAX));
    }
    return check_channel_name(step.channel(), place);
  }

  const Script& script_;
  Use use_;
  std::uint32_t device_count_;
  std::set<std::string_view> actors_;
  std::set<std::string_view> forked_;
  std::set<std::string> bound_;
  std::set<std::string> files_{kBundleFiles.begin(), kBundleFiles.end()};
  // Of the actor that is being checked.
  const scenario::Actor* actor_ = nullptr;
  scenario::Side side_ = scenario::HOST;
  bool has_run_model_ = false;
  std::map<std::string_view, std::uint32_t> send_capacities_;
  std::map<std::string_view, const scenario::TdtListen*> listeners_;
};

}  // namespace

Result<> validate(const Script& script, Use use) { return Validator(script, use).check_all(); }

bool checks_something(const scenario::Scenario& scenario) {
  const auto can_fail = [](const Check& check) { return !check.finding().any_count(); };
  return std::ranges::any_of(scenario.expect(), can_fail) ||
         any_step(scenario, [](const Step& step) {
           const StepTraits traits = traits_of(step);
           return traits.is_check || traits.has_outcome || step.has_expect_error() ||
                  step.at_least_ms() != 0 || step.has_limit_ms();
         });
}

bool is_about_program(const scenario::Scenario& scenario) {
  return std::ranges::any_of(scenario.expect(), &Check::has_program) ||
         any_step(scenario, [](const Step& step) { return traits_of(step).is_about_program; });
}

}  // namespace npurig::engine
