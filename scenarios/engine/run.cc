#include "scenarios/engine/run.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/deadlock.h"
#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/perform.h"
#include "scenarios/engine/program.h"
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

device::Settings settings_for(const scenario::Scenario& scenario, const RunOptions& options) {
  device::Settings settings{
      .lockstep = options.program.empty() && !scenario.real_time(),
      .queues_use_last_slot = scenario.device().queues_use_last_slot(),
      .seed = options.seed.value_or(scenario.has_seed() ? scenario.seed() : 1),
      .time_scale = options.time_scale};
  if (scenario.device().has_count()) settings.device_count = scenario.device().count();
  if (scenario.device().has_memory_mib())
    settings.device_memory_bytes = scenario.device().memory_mib() << 20;
  if (scenario.device().has_soc_name()) {
    settings.soc_name = {};
    std::ranges::copy(scenario.device().soc_name(), settings.soc_name.begin());
  }
  return settings;
}

class Run {
 public:
  Run(const Script& script, const Folder& output, const RunSetting& setting)
      : script_(script), output_(output), setting_(setting), options_(setting.options) {}

  Report run() && {
    const device::Settings settings = settings_for(script_.scenario, options_);
    report_.seed = settings.seed;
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
    judge({.script = script_,
           .state = rig().state(),
           .files = output_,
           .program = program_ ? &program_->result() : nullptr,
           .leaks_fail = !program_ || options_.strict,
           .ran_to_the_end = ran_to_the_end},
          report_);
    if (report_.status != Status::kPassed)
      report_.diagnosis += ran_to_the_end ? describe_last_calls(rig()) : last_calls;
    if (options_.keeps_files) write_trace();
    return std::move(report_);
  }

 private:
  [[nodiscard]] device::Rig& rig() const { return *machine_.rig; }

  Result<> start(const device::Settings& settings) {
    adopt_orphans();
    NPURIG_ASSIGN(signals_, catch_signals({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE}));
    if (options_.timeout != kNever) deadline_ = monotonic_now() + options_.timeout;
    NPURIG_ASSIGN(board_, Board::create(script_.scenario));
    NPURIG_ASSIGN(machine_, Machine::start(setting_.installation, settings, script_, output_));
    if (!options_.program.empty()) {
      Result<Program> program = Program::start(
          options_.program, {setting_.installation, machine_, output_, script_.scenario,
                             options_.program_side, options_.diverts_output});
      program_was_refused_ = !program;
      NPURIG_ASSIGN(program_, std::move(program));
    }
    return start_actors();
  }

  // The tasks are numbered here, so that their order owes nothing to the kernel's.
  Result<> start_actors() {
    device::Caller caller{.rig = rig()};
    std::vector<std::vector<Part>> processes;
    std::map<std::string_view, std::size_t> process_of;
    for (int index = 0; index < script_.scenario.actor_size(); ++index) {
      const scenario::Actor& actor = script_.scenario.actor(index);
      if (actor.thread_of().empty()) processes.emplace_back();
      process_of[actor.name()] =
          actor.thread_of().empty() ? processes.size() - 1 : process_of[actor.thread_of()];
      const auto side =
          actor.side() == scenario::DEVICE ? device::Side::kDevice : device::Side::kHost;
      device::Txn txn(caller);
      actor_tasks_.push_back(add_task(txn, 0, side, {.actor = actor.name()}));
      processes[process_of[actor.name()]].push_back({index, actor_tasks_.back()});
    }
    const Descriptor no_program;
    for (const std::vector<Part>& parts : processes) {
      const Stage stage{script_,
                        *setting_.cann,
                        rig(),
                        *board_,
                        output_,
                        machine_.socket,
                        program_ ? program_->process() : no_program};
      NPURIG_ASSIGN(const pid_t pid, fork_child(SIGKILL, [&] { perform(stage, parts); }));
      actor_processes_[pid] = parts[0].actor;
    }
    if (rig().settings().lockstep) {
      device::Txn txn(caller);
      resume(txn);
    }
    return {};
  }

  void end(Status status, std::string problem) {
    report_.add(status, std::move(problem));
    is_over_ = true;
  }

  void look_and_wait() {
    while (const std::optional<Ending> ending = take_ended_child()) note(*ending);
    if (!is_over_) look_at_actors();
    const bool program_has_ended = program_ && program_->result().ending;
    if (is_over_ || (actor_processes_.empty() && (!program_ || program_has_ended))) {
      is_over_ = true;
    } else if (monotonic_now() >= deadline_) {
      end(Status::kFailed, fmt::format("the run did not end within {} of real time (see --timeout)",
                                       describe_duration(options_.timeout)));
    } else if (program_has_ended && actors_are_stuck()) {
      report_unfinished_actors();
    } else if (program_has_ended) {
      wait_for_news(monotonic_now() + kSettlingInterval);
    } else if (!program_ || deadline_ == kNever) {
      wait_for_news(deadline_);
    } else if (deadlock_watch_.is_deadlocked(rig())) {
      end(Status::kFailed,
          "deadlock: all threads wait for each other, with no time-out (--timeout 0 allows that)");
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
      if (ending.status == 0) return;
      end(Status::kBroken,
          fmt::format("{}: its process {}", position_of(actor.mapped()), ending.describe()));
    }
  }

  [[nodiscard]] std::string position_of(int actor) const {
    return describe_position(script_, actor, board_->actors()[actor]);
  }

  void look_at_actors() {
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      const ActorStatus& status = board_->actors()[actor];
      const Phase phase = status.phase;
      if (phase < Phase::kFailed) continue;
      end(phase == Phase::kBroken ? Status::kBroken : Status::kFailed,
          fmt::format("{}: {}", position_of(actor), status.message.view()));
      if (phase == Phase::kHung) describe_actors_in_steps("waits too");
    }
  }

  // Whether the steps that are left can never end, now that the program has.
  [[nodiscard]] bool actors_are_stuck() const {
    // The lock's holder may be stopped, and this process has to stay awake.
    if (rig().state().lock_holder != 0) return false;
    device::Caller caller{.rig = rig()};
    const device::Txn txn(caller);
    const device::State& state = txn.state();
    if (find_process(state, program_->pid()) != 0) return false;
    const auto is_stuck = [&](const device::Task& task) {
      return is_blocked(rig(), task) && task.wait.deadline > program_ended_at_ + kSettlingTime;
    };
    bool any_in_steps = false;
    for (std::size_t actor = 0; actor < actor_tasks_.size(); ++actor) {
      if (board_->actors()[actor].phase != Phase::kInSteps) continue;
      if (!is_stuck(state.tasks[actor_tasks_[actor]])) return false;
      any_in_steps = true;
    }
    // An actor that waits for a thread of its own is not stuck while that thread runs.
    for (device::Index task = state.live_tasks.head; task != 0; task = state.tasks[task].next) {
      const bool is_ours =
          state.processes[state.tasks[task].process].role != device::Role::kProgram;
      const bool is_service =
          state.processes[state.tasks[task].process].role == device::Role::kDaemon;
      if (is_ours &&
          !(is_service ? is_stuck(state.tasks[task]) : is_blocked(rig(), state.tasks[task])))
        return false;
    }
    return any_in_steps;
  }

  void describe_actors_in_steps(std::string_view remark) {
    for (int actor = 0; actor < script_.scenario.actor_size(); ++actor) {
      if (board_->actors()[actor].phase != Phase::kInSteps) continue;
      end(Status::kFailed, fmt::format("{}: {}", position_of(actor), remark));
    }
  }

  void report_unfinished_actors() {
    describe_actors_in_steps("not finished when the program ended");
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
    if (program_) program_->copy_output();
  }

  void write_trace() {
    const auto file = output_.new_log("trace.txt", 0644);
    const Result<> written =
        file ? write_all(file->get(), bytes_of(describe_trace(rig())), "trace.txt")
             : Failure(file.error());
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
  std::vector<device::Index> actor_tasks_;
  std::map<pid_t, int> actor_processes_;  // Those that are alive, each with its first actor.

  DeadlockWatch deadlock_watch_;
  Nanos program_ended_at_{};
  bool is_over_ = false;
  bool program_was_refused_ = false;
  bool program_may_end_itself_ = false;
  int signal_for_program_ = 0;
};

}  // namespace

Report run_script(const Script& script, const Folder& output, const RunSetting& setting) {
  return Run(script, output, setting).run();
}

}  // namespace npurig::engine
