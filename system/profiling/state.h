// What a graph engine remembers about profiling. It makes no calls and has no lock.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "system/profiling/command.h"
#include "system/profiling/model_report.h"

namespace npurig::profiling {

// The models that a change has made due to report, in the order of their ids.
using DueReports = std::vector<std::shared_ptr<const ModelDescription>>;

struct Subscriptions {
  std::set<std::uint32_t> models;
  std::set<std::uint32_t> graphs;  // Whether or not they have run.

  bool operator==(const Subscriptions&) const = default;
};

// A function that fails changes nothing. Control describes what each one does.
class State {
 public:
  using Switches = std::array<std::uint64_t, kMostDevices>;

  // Requires: the command's devices have been checked.
  Result<DueReports> apply(const Command& command);

  void set_training(bool training) { training_ = training; }
  Result<> add_graph(std::uint32_t graph, std::uint32_t device);
  Result<DueReports> load_model(ModelDescription description);
  Result<> unload_model(std::uint32_t id);
  Result<DueReports> prepare_model_run(std::uint32_t id);
  Result<DueReports> prepare_graph_run(std::uint32_t graph);

  [[nodiscard]] Result<std::uint32_t> model_of_graph(std::uint32_t graph) const;
  [[nodiscard]] Result<std::uint32_t> device_of_graph(std::uint32_t graph) const;
  [[nodiscard]] Subscriptions subscriptions() const;

  // These are worked out from the starts and subscriptions that remain, and never kept beside them.
  [[nodiscard]] Switches switches() const;
  [[nodiscard]] std::optional<std::uint64_t> init_switches() const { return init_switches_; }

 private:
  struct Model {
    std::uint32_t device = 0;
    std::uint32_t graph = 0;
    std::shared_ptr<const ModelDescription> cache;  // Null once dropped.
    bool subscribed_itself = false;
    bool subscribed_by_graph = false;
    std::optional<std::uint64_t> reported_at_start;  // Its device's count of starts then.

    [[nodiscard]] bool subscribed() const { return subscribed_itself || subscribed_by_graph; }
  };

  DueReports start(const Command& command);
  void stop(const Command& command);
  void finalize();
  Result<DueReports> subscribe(std::uint32_t id);
  Result<> unsubscribe(std::uint32_t id);
  Result<Model*> loaded(std::uint32_t id);
  void make_due(Model& model, DueReports& due);

  bool training_ = false;
  std::optional<std::uint64_t> init_switches_;  // Empty before INIT.
  std::uint64_t process_switches_ = 0;
  Switches device_switches_{};
  std::array<std::uint64_t, kMostDevices> starts_{};
  std::map<std::uint32_t, Model> models_;
  std::map<std::uint32_t, std::uint32_t> graph_models_;
  std::map<std::uint32_t, std::uint32_t> graph_devices_;
  std::set<std::uint32_t> subscribed_graphs_;
};

}  // namespace npurig::profiling
