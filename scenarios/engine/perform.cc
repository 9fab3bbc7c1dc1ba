#include "scenarios/engine/perform.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "emulator/device/call.h"
#include "emulator/device/client_queues.h"
#include "emulator/device/faults.h"
#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/call_step.h"
#include "scenarios/engine/callback_steps.h"
#include "scenarios/engine/control_steps.h"
#include "scenarios/engine/deadlock.h"
#include "scenarios/engine/dump_steps.h"
#include "scenarios/engine/models.h"
#include "scenarios/engine/profiling_steps.h"
#include "scenarios/engine/step_traits.h"
#include "scenarios/engine/stream_steps.h"
#include "scenarios/engine/tdt_device_steps.h"
#include "scenarios/engine/tdt_host_steps.h"
#include "system/base/text.h"
#include "system/format/dump_protocol.h"

namespace npurig::engine {
namespace {

using scenario::Step;
using std::chrono::milliseconds;

// Virtual time is free, so its limit can be generous. In real time someone is waiting.
constexpr Nanos kVirtualStepLimit = std::chrono::minutes(10);
constexpr Nanos kRealStepLimit = std::chrono::minutes(1);
constexpr Nanos kEndOfTime = std::chrono::years(200);

[[noreturn]] void give_up(const Board& board, int actor, Phase phase, std::string_view message) {
  board.actors()[actor].message.assign(message);
  board.actors()[actor].phase = phase;
  board.ring();
  while (true) pause();
}

Result<> check_outcome(const Step& step, const Result<>& outcome) {
  if (step.may_fail() && !outcome && outcome.error().code != 0) return {};
  if (!step.has_expect_error()) return outcome;
  const scenario::ExpectedError& expected = step.expect_error();
  if (!outcome && (expected.code() == 0 || expected.code() == outcome.error().code) &&
      outcome.error().message.find(expected.contains()) != std::string::npos) {
    return {};
  }
  return fail("expected an error{}{}, but {}",
              expected.code() == 0 ? "" : " with the code " + abi::describe_code(expected.code()),
              expected.contains().empty() ? "" : " that mentions " + quote(expected.contains()),
              outcome ? "the step succeeded" : "got: " + outcome.error().message);
}

class Performer {
 public:
  Performer(const Stage& stage, ActorProcess& process, int index)
      : stage_(stage),
        index_(index),
        spec_(stage.script.scenario.actor(index)),
        status_(stage.board.actors()[index]),
        caller_(link().caller()),
        actor_(stage, process, spec_),
        control_(stage, index) {
    caller_.on_limit = [this] {
      give_up(stage_.board, index_, Phase::kHung,
              fmt::format("{}still waiting after {} (a step's limit_ms changes this)",
                          all_wait_for_ever(caller_.rig) ? "deadlock: " : "",
                          describe_duration(limit_)));
    };
    for (const FaultSpec& fault : stage.script.faults) {
      default_limit_ += milliseconds(fault.rule.stall_ms());
    }
    default_limit_ += time_of_models(stage.script.scenario);
  }

  // Returns only if all went well.
  void run() {
    {
      TdtHostSteps tdt(actor_);
      DumpSteps dump(actor_);
      ProfilingSteps profiling(actor_);
      StreamSteps stream(actor_);
      CallSteps calls(actor_);
      CallbackSteps callbacks(actor_);
      calls.bind(pid_name(spec_.name()), getpid());
      for (int index = 0; index < spec_.step_size(); ++index) {
        status_.round = 0;
        status_.step = index;
        if (stage_.program) Actor::announce_progress();
        trace_step(caller_, index,
                   stage_.script.root->at("actor", index_).at("step", index).line());
        require(run_step(spec_.step(index), {tdt, dump, profiling, stream, calls, callbacks}));
      }
      status_.step = spec_.step_size();
      set_limit(default_limit_);
      require(stream.synchronize_if_needed());
      await_other_actors();
      set_limit(default_limit_);
      require(tdt.finish());
      require(stream.finish());
      require(callbacks.finish());
    }
    require(actor_.close_device());
  }

  void require(const Result<>& result) const {
    if (!result) give_up(stage_.board, index_, Phase::kFailed, result.error().message);
  }

 private:
  struct Steps {
    TdtHostSteps& tdt;
    DumpSteps& dump;
    ProfilingSteps& profiling;
    StreamSteps& stream;
    CallSteps& calls;
    CallbackSteps& callbacks;
  };

  Result<Action> prepare(const Step& step, const Steps& steps) {
    switch (step.action_case()) {
      case Step::kTdtListen: return [&] { return steps.tdt.listen(step.tdt_listen()); };
      case Step::kTdtEmit: return prepare_emit(actor_, step.tdt_emit());
      case Step::kTdtEmitBytes: return [&] { return emit_bytes(actor_, step.tdt_emit_bytes()); };
      case Step::kTdtExpect: return steps.tdt.prepare_expect(step.tdt_expect());
      case Step::kTdtExpectProblem:
        return [&] { return steps.tdt.expect_problem(step.tdt_expect_problem()); };
      case Step::kTdtStop: return [&] { return steps.tdt.stop(step.tdt_stop()); };
      case Step::kUdfDump: return steps.dump.prepare_dump(step.udf_dump());
      case Step::kProfiling: return [&] { return steps.profiling.send(step.profiling()); };
      case Step::kModelStep:
        return [&] { return steps.profiling.run_model_step(step.model_step()); };
      case Step::kSleepMs: return [&] { return sleep(step.sleep_ms()); };
      case Step::kMark: return [&] { return control_.set_mark(step.mark()); };
      case Step::kWaitFor: return [&] { return control_.await_mark(step.wait_for()); };
      case Step::kStopProgram: return [&] { return control_.stop_program(step.stop_program()); };
      case Step::kTdtSend: return steps.stream.prepare_send(step.tdt_send());
      case Step::kRunModel: return [&] { return steps.stream.run_model(step.run_model()); };
      case Step::kSynchronize: return [&] { return steps.stream.synchronize(step.synchronize()); };
      case Step::kSetDump: return [&] { return steps.stream.set_dump(step.set_dump()); };
      case Step::kCall: return steps.calls.prepare(step.call());
      case Step::kAclProfiling:
        return [&] { return steps.profiling.collect(step.acl_profiling()); };
      case Step::kLoadModel: return [&] { return steps.profiling.load_model(step.load_model()); };
      case Step::kUnloadModel:
        return [&] { return steps.profiling.unload_model(step.unload_model()); };
      case Step::kExpectProfiling:
        return [&] { return steps.profiling.expect(step.expect_profiling()); };
      case Step::kExpect: return [&] { return control_.check(step.expect()); };
      case Step::kWaitUntil:
        return [&] { return control_.await_check(step.wait_until(), actor_.scheduler()); };
      case Step::kJoin: return [&] { return control_.join(step.join()); };
      case Step::kSignal: return [&] { return control_.send_signal(step.signal()); };
      case Step::kExit: control_.exit(step.exit(), steps.calls.last_failure());
      case Step::kFork: return [&] { return control_.fork(step.fork()); };
      case Step::kOnCallback: return [&] { return steps.callbacks.listen(step.on_callback()); };
      case Step::kFile: return [&] { return steps.dump.change_file(step.file()); };
      case Step::kTdtEmitEntry: return [&] { return emit_entry(actor_, step.tdt_emit_entry()); };
      case Step::kTdtTake: return [&] { return take_entry(actor_, step.tdt_take()); };
      case Step::ACTION_NOT_SET: break;
    }
    return fail("the step does nothing");
  }

  // Whether the program closes its channel before, during or after an emit is up to the kernel, so
  // all three end in the same finding.
  bool lost_to_the_program(const Step& step, const Error& error) {
    const std::string_view channel = traits_of(step).emitted_channel;
    return stage_.program && !channel.empty() && !step.has_expect_error() &&
           (error.code == DRV_ERROR_NOT_EXIST || error.code == DRV_ERROR_QUEUE_FULL) &&
           report_closed_channel(caller_, spec_.device(), channel);
  }

  Result<> run_step(const Step& step, const Steps& steps) {
    const Nanos limit = step.has_limit_ms() ? milliseconds(step.limit_ms())
                                            : default_limit_ + traits_of(step).own_time +
                                                  milliseconds(step.at_least_ms());
    set_limit(limit);
    const Result<Action> action = prepare(step, steps);
    // Only the device's errors have a code. A mistake in the step itself is never the expected one.
    if (!action && action.error().code == 0) return Failure(action.error());
    if (!action) return check_outcome(step, Failure(action.error()));
    for (std::uint64_t round = 0; round < std::max<std::uint64_t>(step.repeat(), 1); ++round) {
      if (caller_.rig.now() > kEndOfTime)
        return fail("the scenario has run for 200 years of virtual time");
      status_.round = round;
      set_limit(limit);
      const Nanos began = caller_.rig.now();
      const Result<> outcome = (*action)();
      if (!outcome && lost_to_the_program(step, outcome.error())) return {};
      NPURIG_TRY(check_outcome(step, outcome));
      if (const Nanos took = caller_.rig.now() - began; took < milliseconds(step.at_least_ms())) {
        return fail("expected it to block for {} ms, but it took {}", step.at_least_ms(),
                    describe_duration(took));
      }
    }
    return {};
  }

  void set_limit(Nanos limit) {
    limit_ = limit;
    const device::Txn txn(caller_);
    // Time that is up exactly at the limit has not passed it.
    txn.state().tasks[caller_.task].limit =
        limit == kNever ? kNever : caller_.rig.now() + limit + Nanos(1);
  }

  void await_other_actors() {
    status_.phase = Phase::kStepsDone;
    Actor::announce_progress();
    set_limit(kNever);
    control_.join_all();
  }

  Result<> sleep(std::uint64_t duration_ms) {
    actor_.scheduler().sleep(milliseconds(duration_ms));
    return {};
  }

  const Stage& stage_;
  int index_;
  const scenario::Actor& spec_;
  ActorStatus& status_;
  device::Caller& caller_;
  Actor actor_;
  ControlSteps control_;
  Nanos default_limit_ = caller_.rig.settings().lockstep ? kVirtualStepLimit : kRealStepLimit;
  Nanos limit_ = kNever;
};

// The last actor of a process to finish cleans up after all of them.
[[noreturn]] void play(const Stage& stage, ActorProcess& process, Part part,
                       std::atomic<std::size_t>& playing) {
  try {
    device::Caller& caller = link().become_task(part.task);
    if (caller.side == device::Side::kDevice) {
      device::Txn txn(caller);
      txn.set(txn.process().plays_device, true);
    }
    Performer performer(stage, process, part.actor);
    if (stage.script.scenario.actor(part.actor).launched())
      performer.require(bind_to_host().map([](std::int32_t /*host_pid*/) {}));
    performer.run();
    const bool is_last = --playing == 0;
    if (is_last) process.profiling.reset();
    if (is_last && process.acl_initialized)
      performer.require(check_code(abi::Function::aclFinalize, stage.cann->aclFinalize()));
    stage.board.actors()[part.actor].phase = Phase::kFinished;
    if (is_last) {
      link().leave_process();
      _exit(EXIT_SUCCESS);
    }
    link().leave_task();
  } catch (const std::bad_alloc&) {
    give_up(stage.board, part.actor, Phase::kBroken, "out of memory");
  } catch (const std::exception& error) {
    give_up(stage.board, part.actor, Phase::kBroken, error.what());
  }
  while (true) pause();
}

// The vendor's libraries start threads, so each process loads them for itself, after its fork.
Result<Cann*> load_lab(const Stage& stage, int actor) {
  const std::string tree = stage.lab->tree();
  void* core = dlopen(fmt::format("{}/lib64/{}", tree, lab::kCoreLibrary).c_str(), RTLD_NOW);
  if (core == nullptr) return fail("{}", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const bool feeds_channels = any_step(
      stage.script.scenario, [](const Step& step) { return !device_channel(step).empty(); });
  link() = *reinterpret_cast<const lab::Link* (*)(bool)>(dlsym(core, lab::kLinkFunction))(
      feeds_channels);
  NPURIG_ASSIGN(static const std::unique_ptr<Cann> cann, Cann::load(tree));
  cann->on_missing = [&stage, actor](abi::Function function) {
    give_up(stage.board, actor, Phase::kBroken,
            fmt::format("{} of the install at {} has no {}", abi::info(function).library,
                        stage.lab->root(), abi::info(function).name));
  };
  return cann.get();
}

}  // namespace

void perform(Stage stage, std::span<const Part> parts) {
  if (stage.lab != nullptr) {
    const Result<Cann*> loaded = load_lab(stage, parts[0].actor);
    if (!loaded) give_up(stage.board, parts[0].actor, Phase::kBroken, loaded.error().message);
    stage.cann = *loaded;
  }
  const scenario::Actor& first = stage.script.scenario.actor(parts[0].actor);
  device::Hello hello{
      .role = device::Role::kActor,
      .side = first.side() == scenario::DEVICE ? device::Side::kDevice : device::Side::kHost};
  hello.name.assign(first.name());
  if (const Result<> joined = link().join(stage.rig, stage.socket, hello); !joined) {
    give_up(stage.board, parts[0].actor, Phase::kBroken, joined.error().message);
  }
  // The paths that steps pass to the ABI are relative to it.
  if (chdir(stage.output.path().c_str()) != 0) {
    give_up(stage.board, parts[0].actor, Phase::kBroken, "cannot enter the output folder");
  }
  device::apply_rules_to_files([] { return &link().caller(); });
  {
    // A kill must find each of them, even one whose thread has yet to start.
    device::Caller caller{.rig = stage.rig};
    device::Txn txn(caller);
    for (const Part& part : parts)
      txn.set(txn.state().tasks[part.task].process, find_process(txn.state(), getpid()));
  }
  ActorProcess process;
  std::atomic<std::size_t> playing = parts.size();
  for (const Part& part : parts.subspan(1)) {
    std::thread([&, part] { play(stage, process, part, playing); }).detach();
  }
  play(stage, process, parts[0], playing);
}

}  // namespace npurig::engine
