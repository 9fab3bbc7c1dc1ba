#include "scenarios/engine/batch.h"

#include <poll.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <map>

#include "scenarios/engine/children.h"
#include "scenarios/engine/hardware.h"
#include "scenarios/engine/scenario_text.h"
#include "system/base/futex.h"
#include "system/base/parallel.h"
#include "system/base/process.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMemoryFolder = "/dev/shm";
constexpr std::string_view kInterrupted = "interrupted";

// Only the name: the runner makes the folder, once it is sure to remove it too.
Result<std::string> temporary_path(bool prefers_memory) {
  std::error_code error;
  const bool is_in_memory = prefers_memory && access(kMemoryFolder, W_OK) == 0;
  const fs::path parent =
      is_in_memory ? kMemoryFolder : fs::absolute(fs::temp_directory_path(error), error);
  std::uint64_t random = 0;
  if (error) return fail("cannot use the folder for temporary files: {}", error.message());
  if (getrandom(&random, sizeof random, 0) != sizeof random) return fail_errno("getrandom");
  return parent / fmt::format("npurig-{:016x}", random);
}

// Never one that exists, so that no check can pass on the files of an earlier run.
Result<std::string> new_output_folder(const std::string& parent, const std::string& name) {
  std::error_code error;
  NPURIG_TRY(Folder::create(parent));
  for (int number = 1;; ++number) {
    std::string path =
        fs::absolute(parent, error) / (number == 1 ? name : fmt::format("{}.{}", name, number));
    if (mkdir(path.c_str(), 0777) == 0) return path;
    if (errno != EEXIST) return fail_errno(fmt::format("cannot create {}", printable(path)));
  }
}

std::optional<std::string> reason_to_skip(const Script& script, const RunOptions& options) {
  if (options.lab == nullptr) return std::nullopt;
  if (const std::uint32_t needed = script.scenario.device().count();
      needed > options.lab->device_count) {
    return fmt::format("it needs {} devices, and has {}", needed, options.lab->device_count);
  }
  if (auto reason = why_not_on_devices(script, environment("ASCEND_RT_VISIBLE_DEVICES")))
    return reason;
  return why_not_on_hardware(script, !options.program.arguments.empty());
}

// A probe that could not even open its device says nothing about its assumption.
bool shows_departure(const Script& script, const Report& report) {
  if (report.status != Status::kFailed || !script.scenario.has_probes()) return false;
  const Cause& cause = report.causes[0];
  if (cause.actor.empty()) return cause.kind != Cause::kHang && cause.kind != Cause::kOther;
  const auto& steps = script.scenario.actor(script.actor_named(cause.actor)).step();
  if (cause.index >= steps.size()) return true;
  const std::string& function = steps[cause.index].call().function();
  return std::ranges::count(script.scenario.probes().function(), function) != 0 ||
         (function != "aclInit" && !function.ends_with("SetDevice"));
}

class Batch {
 public:
  Batch(const std::function<std::optional<Order>()>& next, const BatchOptions& options,
        const std::function<void(Report&)>& on_report)
      : next_(next), options_(options), on_report_(on_report) {}

  Result<> run() && {
    NPURIG_ASSIGN(installation_, Installation::find());
    adopt_orphans();
    // An ignored SIGCHLD is inherited, and would make children vanish without a status.
    std::signal(SIGCHLD, SIG_DFL);
    NPURIG_ASSIGN(signals_, catch_signals({SIGINT, SIGTERM, SIGHUP}));
    bool has_more = true;
    while (true) {
      while (has_more && running_.size() < options_.jobs && interrupted_by_ == 0) {
        const std::optional<Order> order = next_();
        has_more = order.has_value();
        if (has_more) start(*order);
        publish();
      }
      publish();
      if (running_.empty()) break;
      wait_for_news();
    }
    return interrupted_by_ == 0 ? Result<>()
                                : Failure(Error{std::string(kInterrupted), interrupted_by_});
  }

 private:
  struct Job {
    std::size_t index = 0;
    Report heading;  // Its name and path.
    std::chrono::nanoseconds started{};
    std::optional<std::uint64_t> seed;
    std::optional<int> core;
    std::string folder;
    pid_t pid = 0;
    Descriptor reader;
    std::string text;
  };

  void start(const Order& order) {
    const std::string& path = order.path;
    const std::vector<std::string>& program = options_.run.program.arguments;
    Job job{.index = started_++,
            .heading = {.name = path.empty() ? program[0] : path, .path = path},
            .started = monotonic_now(),
            .seed = order.seed,
            .core = least_busy_core()};
    const auto script = script_of(order, options_.run);
    if (!script) return refuse(job, Status::kInvalid, script.error());
    if (!path.empty()) job.heading.name = (*script)->name();

    if (const std::optional<std::string> reason = reason_to_skip(**script, options_.run)) {
      return finish(job, {.status = Status::kSkipped, .warnings = {*reason}});
    }
    if (options_.run.lab != nullptr) move_device_actors_to_hosts(**script);
    const auto folder = options_.output_folder.empty()
                            ? temporary_path(options_.has_small_files)
                            : new_output_folder(options_.output_folder,
                                                fs::path(path.empty() ? program[0] : path).stem());
    if (!folder)
      return refuse(job, options_.output_folder.empty() ? Status::kBroken : Status::kInvalid,
                    folder.error());
    job.folder = *folder;
    if (const Result<> forked = fork_runner(job, **script); !forked) {
      return refuse(job, Status::kBroken, forked.error());
    }
    running_.push_back(std::move(job));
  }

  // If there are cores to spare, the kernel knows better which are free.
  [[nodiscard]] std::optional<int> least_busy_core() const {
    if (options_.jobs < cores_.size()) return std::nullopt;
    return std::ranges::min(
        cores_, {}, [&](int core) { return std::ranges::count(running_, core, &Job::core); });
  }

  // In the runner.
  [[nodiscard]] Report run_in_folder(const Job& job, const Script& script) const {
    const bool exists = !options_.output_folder.empty() || mkdir(job.folder.c_str(), 0700) == 0;
    const Result<Folder> folder =
        exists ? Folder::open(job.folder)
               : fail_errno(fmt::format("cannot create {}", printable(job.folder)));
    Report report;
    if (folder)
      report = run_script(script, *folder,
                          {installation_, cann_.get(), options_.run, job.seed, job.core});
    if (!folder) report.add(Status::kBroken, folder.error().message);
    if (shows_departure(script, report)) {
      const scenario::Assumption& assumption = script.scenario.probes();
      report.departure = assumption.has_otherwise() ? to_line(assumption.otherwise()) : "-";
    }
    if (exists) remove_temporary_files(job);
    return report;
  }

  Result<> fork_runner(Job& job, const Script& script) {
    // Loaded here, once, so that every actor inherits the libraries.
    if (!cann_ && options_.run.lab == nullptr && !script.scenario.actor().empty()) {
      NPURIG_ASSIGN(cann_, Cann::load(installation_.cann));
    }
    NPURIG_ASSIGN(Pipe pipe, Pipe::create());
    // The runner outlives a killed npurig for long enough to clean up.
    NPURIG_ASSIGN(job.pid, fork_child(SIGHUP, [&] {
                    pipe.reader = {};
                    const Report report = run_in_folder(job, script);
                    (void)write_all(pipe.writer.get(), bytes_of(to_json(report, Audience::kParent)),
                                    "the report");
                  }));
    job.reader = std::move(pipe.reader);
    return {};
  }

  void remove_temporary_files(const Job& job) const {
    std::error_code ignored;
    if (options_.output_folder.empty() && !job.folder.empty()) fs::remove_all(job.folder, ignored);
  }

  void refuse(const Job& job, Status status, const Error& error) {
    Report report;
    report.add(status, error.message);
    remove_temporary_files(job);
    finish(job, std::move(report));
  }

  void finish(const Job& job, Report report) {
    report.name = job.heading.name;
    report.path = job.heading.path;
    if (options_.run.lab != nullptr) report.target = options_.run.lab->description;
    report.wall_time_ns = (monotonic_now() - job.started).count();
    if (!options_.output_folder.empty()) report.output_folder = job.folder;
    finished_.emplace(job.index, std::move(report));
  }

  void wait_for_news() {
    std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}};
    for (const Job& job : running_) watched.push_back({job.reader.get(), POLLIN, 0});
    poll(watched.data(), watched.size(), -1);

    if (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) == sizeof signal) {
      interrupted_by_ = static_cast<int>(signal.ssi_signo);
      for (const Job& job : running_) kill(job.pid, interrupted_by_);
    }
    for (auto job = running_.begin(); job != running_.end();) {
      if (read_available(job->reader, job->text)) {
        ++job;
      } else {
        const Job ended = std::move(*job);
        job = running_.erase(job);
        collect(ended);
      }
    }
  }

  void collect(const Job& job) {
    const Ending ending = wait_for_child(job.pid);
    if (std::optional<Report> report = report_from_json(job.text); report && ending.status == 0) {
      return finish(job, std::move(*report));
    }
    std::vector<pid_t> other_runners;
    for (const Job& other : running_) other_runners.push_back(other.pid);
    kill_children(other_runners);
    refuse(job, Status::kBroken, {fmt::format("the process that ran it {}", ending.describe())});
  }

  void publish() {
    while (auto node = finished_.extract(published_)) {
      ++published_;
      on_report_(node.mapped());
    }
  }

  const std::function<std::optional<Order>()>& next_;
  const BatchOptions& options_;
  const std::function<void(Report&)>& on_report_;
  const std::vector<int> cores_ = usable_cores();
  Installation installation_;
  std::unique_ptr<Cann> cann_;
  Descriptor signals_;
  std::list<Job> running_;
  std::map<std::size_t, Report> finished_;  // Until their turn to be published.
  std::size_t started_ = 0;
  std::size_t published_ = 0;
  int interrupted_by_ = 0;
};

}  // namespace

bool is_interruption(const Error& error) {
  return error.code != 0 && error.message.starts_with(kInterrupted);
}

Result<std::unique_ptr<Script>> script_of(const Order& order, const RunOptions& options) {
  const Use use = options.program.arguments.empty() ? Use::kRun : Use::kExec;
  return order.text ? parse_script(order.path, *order.text, order.fault_rules, use)
                    : load_script(order.path, order.fault_rules, use);
}

Result<> run_batch(const std::function<std::optional<Order>()>& next, const BatchOptions& options,
                   const std::function<void(Report&)>& on_report) {
  return Batch(next, options, on_report).run();
}

Result<std::vector<Report>> run_all(std::span<const Order> orders, const BatchOptions& options) {
  std::vector<Report> reports;
  auto next = orders.begin();
  NPURIG_TRY(run_batch([&] { return next == orders.end() ? std::nullopt : std::optional(*next++); },
                       options, [&](Report& report) { reports.push_back(std::move(report)); }));
  return reports;
}

}  // namespace npurig::engine
