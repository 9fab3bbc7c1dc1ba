// Whether profiling is on, as a graph engine learns it: from commands that reach its callback.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "system/base/result.h"
#include "system/base/scheduler.h"
#include "system/profiling/element_names.h"
#include "system/profiling/features.h"
#include "system/profiling/state.h"

namespace npurig {
class Cann;
}

namespace npurig::profiling {

// START turns its switches on for the devices that it lists, and STOP turns its switches off for
// them. A subscription turns task times on for its model's device while it lasts. FINALIZE ends all
// of that, and leaves the models and graphs. INIT is not needed first. A refused command or call
// changes nothing.
//
// Thread-safe. The callback has no context argument, so a process has at most one at a time.
class Control {
 public:
  // The runtime ignores what a callback returns, so this is the only place where a refusal shows.
  // It runs on the thread that sent the command, with no lock held, perhaps before attach()
  // returns. It may be empty, and must not throw or destroy the Control.
  using RefusalHandler = std::function<void(const Error&)>;

  // What older runtimes hand over in a call of the kind REPORTER.
  using ReportFunction = std::int32_t (*)(std::uint32_t module, std::uint32_t type, void* data,
                                          std::uint32_t length);

  static constexpr std::uint64_t kNoStep = INT64_MAX;

  // Registers the callback as the graph engine's module. Destruction removes it, and waits
  // for calls that are still running. Must not outlive its Cann, Scheduler or Reporter. Without a
  // reporter, steps are marked on the device and no host record is made.
  static Result<std::unique_ptr<Control>> attach(Cann& cann, Scheduler& scheduler,
                                                 RefusalHandler on_refusal,
                                                 Reporter* reporter = nullptr);
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  ~Control();

  // Carries out a command that did not come through the callback, such as one in text form.
  Result<> apply(const Command& command);

  // In training, a subscription names a graph, and takes hold when that graph next runs.
  void set_training(bool training);

  Result<> add_graph(std::uint32_t graph, std::uint32_t device);  // Overwrites.

  // A model reports its ops when it is loaded with task times on, when it is subscribed, when op
  // details come on for its device, and at its first run with task times on after any other START.
  Result<> load_model(ModelDescription model);
  Result<> unload_model(std::uint32_t model);  // Its graph's entries go with it.

  // Call one of them before each run.
  Result<> prepare_model_run(std::uint32_t model);
  Result<> prepare_graph_run(std::uint32_t graph);

  // The name is hashed at once if task events and model loads are on for any device, and again at
  // each START of task events.
  void add_element(std::string_view name);
  [[nodiscard]] const ElementNames& elements() const { return elements_; }

  [[nodiscard]] Result<std::uint32_t> model_of_graph(std::uint32_t graph) const;
  [[nodiscard]] Result<std::uint32_t> device_of_graph(std::uint32_t graph) const;
  [[nodiscard]] Subscriptions subscriptions() const;

  // None of the following takes a lock.

  // The switches that are on for `device`; 0 while it is not being profiled.
  [[nodiscard]] std::uint64_t switches(std::uint32_t device) const {
    return device < switches_.size() ? switches_[device].load() : 0;
  }
  [[nodiscard]] Features features(std::uint32_t device) const { return Features(switches(device)); }

  // Whether runs are profiled on the calling thread's device. False if it has none.
  [[nodiscard]] bool profiles_runs() const;

  // A graph compiler asks these two, to know whether to build trace points into a graph.
  [[nodiscard]] bool initialised() const { return initialised_; }
  [[nodiscard]] bool wants_training_trace(std::uint32_t device) const;

  [[nodiscard]] std::uint64_t step_index() const { return step_index_; }  // Of the last STEPINFO.
  [[nodiscard]] ReportFunction report_function() const { return report_function_; }
  [[nodiscard]] Reporter* reporter() const { return reporter_; }

  // A record that the reporter does not take fails no command and no step. It is counted here.
  [[nodiscard]] std::uint64_t lost_records() const { return lost_records_; }

  // Hands a record of the calling thread to the reporter, and returns whether it was taken.
  // Requires: there is a reporter.
  template <class Record>
  bool report(prof::Content content, Record record) const {  // NOLINT(*-nodiscard)
    record.head.thread = reporter_->thread();
    const bool taken =
        reporter_->report(content, prof::Lifetime::kAging, object_bytes(record)).has_value();
    if (!taken) ++lost_records_;
    return taken;
  }

  // Queues a mark on `stream`, whether or not profiling is on, and reports the call.
  [[nodiscard]] Result<> mark_step(Cann& cann, std::uint64_t step, std::uint64_t model,
                                   std::uint16_t tag, void* stream) const;

 private:
  Control(Cann& cann, Scheduler& scheduler, RefusalHandler on_refusal, Reporter* reporter);
  static std::int32_t callback(std::uint32_t kind, void* data, std::uint32_t length);
  Result<> handle(std::uint32_t kind, void* data, std::uint32_t length);
  Result<> handle_step(const void* data, std::uint32_t length);
  Result<> carry_out(const Command& command);
  Result<> change(const std::function<Result<DueReports>()>& change_state);

  Cann& cann_;
  Scheduler& scheduler_;
  const RefusalHandler on_refusal_;
  Reporter* const reporter_;
  bool registered_ = false;
  std::atomic<std::uint32_t> running_calls_ = 0;
  ElementNames elements_;

  mutable std::mutex mutex_;  // Never held across an ABI call, a wait or a call of the reporter.
  State state_;

  // Copies of the state, written under the lock and read without it.
  std::array<std::atomic<std::uint64_t>, kMostDevices> switches_{};
  std::atomic<std::uint64_t> init_switches_ = 0;
  std::atomic<bool> initialised_ = false;

  std::atomic<std::uint64_t> step_index_ = kNoStep;
  std::atomic<ReportFunction> report_function_ = nullptr;
  mutable std::atomic<std::uint64_t> lost_records_ = 0;
};

}  // namespace npurig::profiling
