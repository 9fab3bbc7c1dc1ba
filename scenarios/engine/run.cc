#include "scenarios/engine/run.h"

#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/bundle.h"
#include "scenarios/engine/deadlock.h"
#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/perform.h"
#include "scenarios/engine/program.h"
#include "scenarios/engine/step_traits.h"
#include "scenarios/engine/tally.h"
#include "scenarios/engine/verdict.h"
#include "system/base/futex.h"
#include "system/base/process.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using namespace std::chrono_literals;

// How long a program has to end by itself, after a signal or the death of npurigd.
constexpr Nanos kGrace = 500ms;
// The machine cannot wake this process, so once the program has ended it looks again this often.
constexpr Nanos kSettlingInterval = 200us;
// An actor whose wait ends this soon after the program may still finish.
constexpr Nanos kSettlingTime = 2s;

device::Settings settings_for(const scenario::Scenario& scenario, const RunSetting& setting) {
  const RunOptions& options = setting.options;
  const bool is_lockstep =
      options.program.arguments.empty() && options.lab == nullptr && !scenario.real_time();
  device::Settings settings{
      .lockstep = is_lockstep,
      .queues_use_last_slot = scenario.device().queues_use_last_slot(),
      .counts_calls = options.counts_calls,
      .hashes_data = options.keeps_files || (options.keeps_failures && is_lockstep),
      .seed =
          setting.seed.value_or(options.seed.value_or(scenario.has_seed() ? scenario.seed() : 1)),
      .time_scale = options.time_scale,
      .driver_version = scenario.device().driver_version(),
      .reclaim_delay = std::chrono::milliseconds(scenario.device().reclaim_ms())};
  if (scenario.device().has_streams()) settings.stream_limit = scenario.device().streams();
  if (scenario.device().has_count()) settings.device_count = scenario.device().count();
  if (scenario.device().has_memory_mib())
    settings.device_memory_bytes = scenario.device().memory_mib() << 20;
  if (scenario.device().has_soc_name()) {
    settings.soc_name = {};
    std::ranges::copy(scenario.device().soc_name(), settings.soc_name.begin());
  }
  return settings;
}

// In lockstep one task runs at a time. On one core the next takes over at once, where waking
// another core would take ten times as long.
void stay_on(std::optional<int> own_core) {
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(own_core.value_or(sched_getcpu()), &core);
  sched_setaffinity(0, sizeof core, &core);
}

class Run {
 public:
  Run(const Script& script, const Folder& output, const RunSetting& setting)
      : script_(script), output_(output), setting_(setting), options_(setting.options) {}

  Report run() && {
    const device::Settings settings = settings_for(script_.scenario, setting_);
    report_.name = script_.name();
    report_.seed = settings.seed;
    if (options_.lab != nullptr) report_.target = options_.lab->description;
    if (const Result<> started = start(settings); !started) {
      report_.add(program_was_refused_ ? Status::kInvalid : Status::kBroken,
                  started.error().message);
      kill_children();
      return std::move(report_);
    }
    while (!is_over_) look_and_wait();
    report_.rig_time_ns = rig().now().count();
    const bool ran_to_the_end = report_.status == Status::kPassed;
    if (!ran_to_the_end) report_.diagnosis = describe_waits(rig());
    if (settings.lockstep) report_.digest = fmt::format("{:016x}", rig().state().digest);
    const std::string last_calls = ran_to_the_end ? "" : describe_last_calls(rig());

    stop_everything();
    judge_exits();
    if (program_ && options_.lab != nullptr && ran_to_the_end) judge_lab_program();
    judge({.script = script_,
           .state = rig().state(),
           .files = output_,
           .program = program_ ? &program_->result() : nullptr,
           .leaks_fail = !program_ || options_.strict,
           .ran_to_the_end = ran_to_the_end},
          report_);
    if (report_.status != Status::kPassed)
      report_.diagnosis += ran_to_the_end ? describe_last_calls(rig()) : last_calls;
    if (options_.tallies) report_.activity = tally(rig().state(), script_, *board_, output_);
    if (options_.keeps_files ||
        (options_.keeps_failures && report_.status != Status::kPassed && !was_interrupted_))
      leave_bundle();
    return std::move(report_);
  }

 private:
  [[nodiscard]] device::Rig& rig() const { return *machine_.rig; }

  Result<> start(const device::Settings& settings) {
    adopt_orphans();
    NPURIG_ASSIGN(signals_, catch_signals({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE}));
    if (options_.timeout != kNever) deadline_ = monotonic_now() + options_.timeout;
    NPURIG_ASSIGN(board_, Board::create(script_.scenario));
    for (const scenario::Variable& variable : script_.scenario.env()) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
      setenv(variable.name().c_str(), variable.value().c_str(), 1);
    }
    if (settings.lockstep) stay_on(setting_.core);
    NPURIG_ASSIGN(machine_,
                  Machine::start(setting_.installation, settings, script_, output_,
                                 options_.lab == nullptr ? device::Placement::kCommonAddress
                                                         : device::Placement::kAnywhere));
    if (!options_.program.arguments.empty()) {
      Result<Program> program = Program::start(
          options_.program, {setting_.installation, machine_, output_, script_, options_.lab});
      program_was_refused_ = !program;
      NPURIG_ASSIGN(program_, std::move(program));
    }
    return start_actors();
  }

  // The tasks are numbered here, so that their order owes nothing to the kernel's.
  Result<> start_actors() {
    device::Caller caller{.rig = rig()};
    std::map<int, std::vector<Part>> processes;  // By their first actor.
    for (int index = 0; index < script_.scenario.actor_size(); ++index) {
      const scenario::Actor& actor = script_.scenario.actor(index);
      if (!actor.fork_of().empty()) continue;
      int first = index;
      while (!script_.scenario.actor(first).thread_of().empty())
        first = script_.actor_named(script_.scenario.actor(first).thread_of());
      const auto side =
          actor.side() == scenario::DEVICE ? device::Side::kDevice : device::Side::kHost;
      device::Txn txn(caller);
      const device::Index task = add_task(txn, 0, side, {.actor = actor.name()});
      board_->actors()[index].task = txn.state().tasks.ref(task);
      std::vector<Part>& parts = processes[first];
      parts.insert(first == index ? parts.begin() : parts.end(), {index, task});
    }
    const Descriptor no_program;
    for (const auto& [first, parts] : processes) {
      const Stage stage{
          script_, setting_.cann, options_.lab,    rig(),
          *board_, output_,       machine_.socket, program_ ? program_->process() : no_program};
      NPURIG_ASSIGN(const pid_t pid,
                    fork_child(SIGKILL, [&, own = std::span(parts)] { perform(stage, own); }));
      actor_processes_[pid] = first;
    }
    if (rig().settings().lockstep) {
      device::Txn txn(caller);
      resume(txn);
    }
    return {};
  }

  void end(Status status, std::string problem, Cause cause = {}) {
    report_.add(status, std::move(problem), std::move(cause));
    is_over_ = true;
  }

  void look_and_wait() {
    while (const std::optional<Ending> ending = take_ended_child()) note(*ending);
    if (!is_over_) look_at_actors();
    const bool program_has_ended = program_ && program_->result().ending;
    if (is_over_ ||
        (actor_processes_.empty() && !has_running_fork() && (!program_ || program_has_ended))) {
      is_over_ = true;
    } else if (monotonic_now() >= deadline_) {
      end(Status::kFailed,
          fmt::format("the run did not end within {} of real time (see --timeout)",
                      describe_duration(options_.timeout)),
          {Cause::kHang});
    } else if (program_has_ended && actors_are_stuck()) {
      report_unfinished_actors();
    } else if (program_has_ended || (actor_processes_.empty() && has_running_fork())) {
      wait_for_news(monotonic_now() + kSettlingInterval);
    } else if (!program_ || deadline_ == kNever) {
      wait_for_news(deadline_);
    } else if (deadlock_watch_.is_deadlocked(rig())) {
      end(Status::kFailed,
          "deadlock: all threads wait for each other, with no time-out (--timeout 0 allows that)",
          {Cause::kHang});
    } else {
      wait_for_news(std::min(deadline_, deadlock_watch_.next_look()));
    }
  }

  void wait_for_news(Nanos until) {
    std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}};
    if (!is_over_) watched.push_back({board_->bell().get(), POLLIN, 0});
    if (program_) program_->watch(watched);
    const Nanos left = std::max(until - monotonic_now(), Nanos{});
    const timespec timeout{.tv_sec = left / 1s, .tv_nsec = (left % 1s).count()};
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    if (program_) program_->copy_output();

    signalfd_siginfo signal{};
    while (read(signals_.get(), &signal, sizeof signal) == sizeof signal) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (number == SIGCHLD || number == SIGPIPE || is_over_) continue;
      end(Status::kFailed, fmt::format("the run was interrupted by SIG{}", sigabbrev_np(number)));
      was_interrupted_ = true;
      // What the terminal sent has reached the program too.
      if (program_ && signal.ssi_code != SI_KERNEL) signal_for_program_ = number;
      program_may_end_itself_ = true;
    }
  }

  void note(const Ending& ending) {
    if (ending.pid == machine_.daemon) {
      machine_.daemon = 0;
      declare_gone(rig());
      program_may_end_itself_ = true;
      end(Status::kBroken, fmt::format("npurigd {}", ending.describe()));
    } else if (program_ && ending.pid == program_->pid()) {
      program_->result().ending = ending;
      program_ended_at_ = rig().now();
    } else if (const auto actor = actor_processes_.extract(ending.pid); actor && !is_over_) {
      if (ending.status == 0 || (ending.signal == SIGKILL && task_of(actor.mapped()).may_die))
        return;
      end_at(actor.mapped(), Status::kBroken, Cause::kCrash, "its process " + ending.describe());
    }
  }

  [[nodiscard]] const device::Task& task_of(int actor) const {
    return rig().state().tasks[board_->actors()[actor].task.load().index];
  }

  [[nodiscard]] bool is_alive(int actor) const {
    return rig().state().tasks.holds(board_->actors()[actor].task);
  }

  [[nodiscard]] bool has_running_fork() const {
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      if (!script_.scenario.actor(actor).fork_of().empty() && is_alive(actor)) return true;
    }
    return false;
  }

  void end_at(int actor, Status status, Cause::Kind kind, const std::string& text) {
    end(status, fmt::format("{}: {}", position_of(actor), text),
        {kind, script_.scenario.actor(actor).name(), board_->actors()[actor].step, text});
  }

  void judge_exits() {
    const bool had_passed = report_.status == Status::kPassed;
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      const ActorStatus& status = board_->actors()[actor];
      if (status.exit_status != 0)
        end_at(actor, Status::kFailed, Cause::kExit, std::string(status.message.view()));
      const bool has_begun = status.task.load().index != 0;
      if (had_passed && has_begun && status.phase != Phase::kFinished && !task_of(actor).may_die) {
        end_at(actor, Status::kBroken, Cause::kCrash, "its process died");
      } else if (had_passed && status.phase != Phase::kFinished && has_unmade_check(actor)) {
        end_at(actor, Status::kFailed, Cause::kStep,
               "its process ended, or never began, with a check still to make; give that check to "
               "an actor that lives");
      }
    }
  }

  // What a callback has heard is checked after the last step.
  [[nodiscard]] bool has_unmade_check(int actor) const {
    const auto& steps = script_.scenario.actor(actor).step();
    for (int at = 0; at < steps.size(); ++at) {
      if (traits_of(steps[at]).is_check &&
          (at >= board_->actors()[actor].step || steps[at].has_on_callback()))
        return true;
    }
    return false;
  }

  // Nothing else would show that the program has gone past the pass-through libraries.
  void judge_lab_program() {
    const device::State& state = rig().state();
    for (device::Index task = 1; task <= state.tasks.rows_touched; ++task) {
      if (state.tasks[task].actor.view() == emulator::kProgramActor) return;
    }
    report_.add(Status::kFailed, "no call of the program was seen; is the install in its RPATH?");
  }

  [[nodiscard]] std::string position_of(int actor) const {
    return describe_position(script_, actor, board_->actors()[actor]);
  }

  void look_at_actors() {
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      const ActorStatus& status = board_->actors()[actor];
      const Phase phase = status.phase;
      if (phase < Phase::kFailed) continue;
      end_at(actor, phase == Phase::kBroken ? Status::kBroken : Status::kFailed,
             phase == Phase::kHung ? Cause::kHang : Cause::kStep,
             std::string(status.message.view()));
      if (phase == Phase::kHung) describe_actors_in_steps(Cause::kHang, "waits too");
    }
  }

  // Whether the steps that are left can never end, now that the program has. It tells the actors
  // of that end first.
  [[nodiscard]] bool actors_are_stuck() const {
    // The lock's holder may be stopped, and this process has to stay awake.
    if (rig().state().lock_holder != 0) return false;
    device::Caller caller{.rig = rig()};
    device::Txn txn(caller);
    device::State& state = txn.state();
    if (find_process(state, program_->pid()) != 0) return false;
    if (!state.program_has_ended) {
      txn.set(state.program_has_ended, true);
      txn.notify(state.topology);
    }
    const auto is_stuck = [&](const device::Task& task) {
      return is_blocked(rig(), task) && task.wait.deadline > program_ended_at_ + kSettlingTime;
    };
    bool any_in_steps = false;
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      if (board_->actors()[actor].phase != Phase::kInSteps || !is_alive(actor)) continue;
      if (!is_stuck(task_of(actor))) return false;
      any_in_steps = true;
    }
    // An actor that waits for a thread of its own is not stuck while that thread runs.
    for (device::Index task = state.live_tasks.head; task != 0; task = state.tasks[task].next) {
      const bool is_ours =
          state.processes[state.tasks[task].process].role != device::Role::kProgram;
      const bool is_service =
          state.processes[state.tasks[task].process].role == device::Role::kDaemon;
      // A receiver polls for as long as it lives, so only time shows that nothing will come of
      // that.
      const bool has_had_time = !is_service && rig().now() > program_ended_at_ + kSettlingTime &&
                                is_blocked(rig(), state.tasks[task]);
      if (is_ours && !is_stuck(state.tasks[task]) && !has_had_time) return false;
    }
    return any_in_steps;
  }

  void describe_actors_in_steps(Cause::Kind kind, const std::string& remark) {
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      if (board_->actors()[actor].phase != Phase::kInSteps || !is_alive(actor)) continue;
      end_at(actor, Status::kFailed, kind, remark);
    }
  }

  void report_unfinished_actors() {
    describe_actors_in_steps(Cause::kLoss, "not finished when the program ended");
  }

  void stop_program() {
    if (signal_for_program_ != 0) signal_process(program_->process(), signal_for_program_);
    const Nanos until = monotonic_now() + (program_may_end_itself_ ? kGrace : 0s);
    while (!program_->result().ending && monotonic_now() < until) {
      wait_for_news(until);
      while (const std::optional<Ending> ending = take_ended_child()) note(*ending);
    }
    if (!program_->result().ending) signal_process(program_->process(), SIGKILL);
  }

  void stop_everything() {
    if (program_) stop_program();
    for (const auto& [pid, actor] : actor_processes_) kill(pid, SIGKILL);
    if (machine_.daemon != 0) {
      if (const Ending ending = machine_.stop(); ending.status != 0) {
        report_.add(Status::kBroken, fmt::format("npurigd {}", ending.describe()));
      }
    }
    kill_children();
    // A guest lives on, and its calls now fail.
    if (options_.program.has_guests) declare_gone(rig());
    while (program_ && program_->copy_output()) {
    }
  }

  void leave_bundle() {
    const Result<std::string> path =
        options_.keeps_files ? output_.path() : make_temporary_folder("npurig-failure");
    const Result<> written = path.and_then(Folder::open).and_then([&](const Folder& folder) {
      report_.output_folder = folder.path();
      return write_bundle(folder, rig(), script_, report_);
    });
    if (!written) report_.add(Status::kBroken, written.error().message);
  }

  const Script& script_;
  const Folder& output_;
  const RunSetting& setting_;
  const RunOptions& options_;
  Report report_;

  Descriptor signals_;
  Nanos deadline_ = kNever;
  std::unique_ptr<Board> board_;
  Machine machine_;
  std::optional<Program> program_;

  std::map<pid_t, int> actor_processes_;  // Those that are alive, each with its first actor.

  DeadlockWatch deadlock_watch_;
  Nanos program_ended_at_{};
  bool is_over_ = false;
  bool was_interrupted_ = false;
  bool program_was_refused_ = false;
  bool program_may_end_itself_ = false;
  int signal_for_program_ = 0;
};

}  // namespace

Report run_script(const Script& script, const Folder& output, const RunSetting& setting) {
  return Run(script, output, setting).run();
}

}  // namespace npurig::engine
