#include "scenarios/engine/perform.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "emulator/device/call.h"
#include "emulator/device/client_queues.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/call_step.h"
#include "scenarios/engine/deadlock.h"
#include "scenarios/engine/dump_steps.h"
#include "scenarios/engine/models.h"
#include "scenarios/engine/profiling_steps.h"
#include "scenarios/engine/stream_steps.h"
#include "scenarios/engine/tdt_device_steps.h"
#include "scenarios/engine/tdt_host_steps.h"
#include "scenarios/engine/validate.h"
#include "system/base/process.h"
#include "system/base/text.h"
#include "system/format/dump_protocol.h"

namespace npurig::engine {
namespace {

namespace hooks = emulator::hooks;
using scenario::Step;
using std::chrono::milliseconds;

// Virtual time is free, so its limit can be generous. In real time someone is waiting.
constexpr Nanos kVirtualStepLimit = std::chrono::minutes(10);
constexpr Nanos kRealStepLimit = std::chrono::minutes(1);
constexpr Nanos kEndOfTime = std::chrono::years(200);
constexpr milliseconds kDefaultPatience{2000};

[[noreturn]] void give_up(const Board& board, int actor, Phase phase, std::string_view message) {
  board.actors()[actor].message.assign(message);
  board.actors()[actor].phase = phase;
  board.ring();
  while (true) pause();
}

Result<> check_outcome(const Step& step, const Result<>& outcome) {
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
        caller_(hooks::caller()),
        actor_(stage, process, spec_) {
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
      calls.bind(pid_name(spec_.name()), getpid());
      for (int index = 0; index < spec_.step_size(); ++index) {
        status_.round = 0;
        status_.step = index;
        if (stage_.program) Actor::announce_progress();
        trace_step(caller_, stage_.script.root->at("actor", index_).at("step", index).line());
        require(run_step(spec_.step(index), {tdt, dump, profiling, stream, calls}));
      }
      status_.step = spec_.step_size();
      set_limit(default_limit_);
      require(stream.synchronize_if_needed());
      await_other_actors();
      set_limit(default_limit_);
      require(tdt.finish());
      require(stream.finish());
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
      case Step::kMark: return [&] { return set_mark(step.mark()); };
      case Step::kWaitFor: return [&] { return await_mark(step.wait_for()); };
      case Step::kStopProgram: return [&] { return stop_program(step.stop_program()); };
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
      case Step::ACTION_NOT_SET: break;
    }
    return fail("the step does nothing");
  }

  Result<> run_step(const Step& step, const Steps& steps) {
    const Nanos limit =
        step.has_limit_ms() ? milliseconds(step.limit_ms()) : default_limit_ + own_time(step);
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
      NPURIG_TRY(check_outcome(step, (*action)()));
    }
    return {};
  }

  // How long a step may wait by its own definition.
  static Nanos own_time(const Step& step) {
    if (step.has_udf_dump()) return dump::kStartTimeout + dump::kDumpTimeout;
    return milliseconds(step.sleep_ms() + step.model_step().duration_ms() +
                        step.tdt_stop().drain_ms() + step.stop_program().patience_ms() +
                        step.tdt_send().timeout_ms() + step.synchronize().timeout_ms());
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
    const auto is_done = [](const ActorStatus& other) {
      return other.phase == Phase::kStepsDone || other.phase == Phase::kFinished;
    };
    Actor::await([&] { return std::ranges::all_of(stage_.board.actors(), is_done); },
                 "the other actors to finish");
  }

  Result<> sleep(std::uint64_t duration_ms) {
    actor_.scheduler().sleep(milliseconds(duration_ms));
    return {};
  }

  Result<> set_mark(const std::string& name) {
    stage_.board.mark(name) = true;
    Actor::announce_progress();
    return {};
  }

  Result<> await_mark(const std::string& name) {
    Actor::await([&] { return stage_.board.mark(name).load(); },
                 fmt::format("the mark {}", quote(name)));
    return {};
  }

  // One that waits for a mark first may be waiting for the stop.
  [[nodiscard]] bool another_actor_has_more_to_emit() const {
    for (int other = 0; other < stage_.script.scenario.actor_size(); ++other) {
      const auto& steps = stage_.script.scenario.actor(other).step();
      for (int at = stage_.board.actors()[other].step; other != index_ && at < steps.size(); ++at) {
        if (steps[at].has_tdt_emit() || steps[at].has_tdt_emit_bytes()) return true;
        if (steps[at].has_stop_program() ||
            (steps[at].has_wait_for() && !stage_.board.mark(steps[at].wait_for())))
          break;
      }
    }
    return false;
  }

  Result<> stop_program(const scenario::StopProgram& step) {
    Actor::await([&] { return !another_actor_has_more_to_emit(); }, "the other actors to emit");
    const milliseconds patience =
        step.has_patience_ms() ? milliseconds(step.patience_ms()) : kDefaultPatience;
    if (!await_drained(caller_, patience)) {
      // No receiver is left to ask for more, so the program may be on its way out.
      pollfd ended{stage_.program.get(), POLLIN, 0};
      poll(&ended, 1, static_cast<int>(patience.count()));
    }
    // A program that has ended by itself needs no signal, and is judged like any other.
    signal_process(stage_.program, step.has_signal() ? *signal_named(step.signal()) : SIGTERM);
    return {};
  }

  const Stage& stage_;
  int index_;
  const scenario::Actor& spec_;
  ActorStatus& status_;
  device::Caller& caller_;
  Actor actor_;
  Nanos default_limit_ = caller_.rig.settings().lockstep ? kVirtualStepLimit : kRealStepLimit;
  Nanos limit_ = kNever;
};

// The last actor of a process to finish cleans up after all of them.
[[noreturn]] void play(const Stage& stage, ActorProcess& process, Part part,
                       std::atomic<std::size_t>& playing) {
  try {
    device::Caller& caller = hooks::become_task(part.task);
    if (caller.side == device::Side::kDevice) {
      device::Txn txn(caller);
      txn.set(txn.process().plays_device, true);
    }
    Performer performer(stage, process, part.actor);
    performer.run();
    const bool is_last = --playing == 0;
    if (is_last) process.profiling.reset();
    if (is_last && process.acl_initialized)
      performer.require(check_code(abi::Function::aclFinalize, stage.cann.aclFinalize()));
    stage.board.actors()[part.actor].phase = Phase::kFinished;
    if (is_last) {
      hooks::leave_process();
      _exit(EXIT_SUCCESS);
    }
    hooks::leave_task();
  } catch (const std::bad_alloc&) {
    give_up(stage.board, part.actor, Phase::kBroken, "out of memory");
  } catch (const std::exception& error) {
    give_up(stage.board, part.actor, Phase::kBroken, error.what());
  }
  while (true) pause();
}

}  // namespace

void perform(const Stage& stage, std::span<const Part> parts) {
  const scenario::Actor& first = stage.script.scenario.actor(parts[0].actor);
  device::Hello hello{
      .role = device::Role::kActor,
      .side = first.side() == scenario::DEVICE ? device::Side::kDevice : device::Side::kHost};
  hello.name.assign(first.name());
  if (const Result<> joined = hooks::join(stage.rig, stage.socket, hello); !joined) {
    give_up(stage.board, parts[0].actor, Phase::kBroken, joined.error().message);
  }
  // The paths that steps pass to the ABI are relative to it.
  if (chdir(stage.output.path().c_str()) != 0) {
    give_up(stage.board, parts[0].actor, Phase::kBroken, "cannot enter the output folder");
  }
  ActorProcess process;
  std::atomic<std::size_t> playing = parts.size();
  for (const Part& part : parts.subspan(1)) {
    std::thread([&, part] { play(stage, process, part, playing); }).detach();
  }
  play(stage, process, parts[0], playing);
}

}  // namespace npurig::engine
