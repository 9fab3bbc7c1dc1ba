#include "system/profiling/state.h"

#include <algorithm>

#include "system/profiling/features.h"

namespace npurig::profiling {
namespace {

constexpr std::uint64_t kSubscriptionSwitches = PROF_TASK_TIME_MASK | PROF_TASK_TIME_L1_MASK;

Result<> check_device(std::uint32_t device) {
  if (device < kMostDevices) return {};
  return fail("the device is {}, and must be below {}", device, kMostDevices);
}

}  // namespace

Result<DueReports> State::apply(const Command& command) {
  switch (command.type) {
    case CommandType::kInit: init_switches_ = init_switches_.value_or(0) | command.switches; break;
    case CommandType::kStart: return start(command);
    case CommandType::kStop: stop(command); break;
    case CommandType::kFinalize: finalize(); break;
    case CommandType::kSubscribe: return subscribe(command.id);
    case CommandType::kUnsubscribe: NPURIG_TRY(unsubscribe(command.id)); break;
  }
  return DueReports();
}

DueReports State::start(const Command& command) {
  const Switches before = switches();
  if (command.whole_process) {
    process_switches_ |= command.switches;
    for (std::uint64_t& count : starts_) ++count;
  }
  for (const std::uint32_t device : command.devices) {
    device_switches_.at(device) |= command.switches;
    ++starts_.at(device);
  }
  const Switches after = switches();
  DueReports due;
  for (auto& [id, model] : models_) {
    if (Features(before[model.device]).op_detail() || !Features(after[model.device]).op_detail()) {
      continue;
    }
    make_due(model, due);
    if (command.drop_cache) model.cache.reset();
  }
  return due;
}

void State::stop(const Command& command) {
  if (command.whole_process) process_switches_ &= ~command.switches;
  for (const std::uint32_t device : command.devices) {
    device_switches_.at(device) &= ~command.switches;
  }
}

void State::finalize() {
  init_switches_.reset();
  process_switches_ = 0;
  device_switches_ = {};
  subscribed_graphs_.clear();
  for (auto& [id, model] : models_) model.subscribed_itself = model.subscribed_by_graph = false;
}

Result<DueReports> State::subscribe(std::uint32_t id) {
  if (id > INT32_MAX) return fail("the id is {}, and must be at most {}", id, INT32_MAX);
  DueReports due;
  if (training_) {
    subscribed_graphs_.insert(id);
    return due;
  }
  NPURIG_ASSIGN(Model* const model, loaded(id));
  if (!model->subscribed()) make_due(*model, due);
  model->subscribed_itself = true;
  return due;
}

Result<> State::unsubscribe(std::uint32_t id) {
  const auto model = models_.find(id);
  const bool is_model = model != models_.end() && model->second.subscribed_itself;
  // One number can name both a graph and a model. The mode then tells which is meant.
  if (is_model && !(training_ && subscribed_graphs_.contains(id))) {
    model->second.subscribed_itself = false;
    return {};
  }
  if (subscribed_graphs_.erase(id) == 0) {
    return fail("{} {} has no subscription", training_ ? "graph" : "model", id);
  }
  for (auto& [other_id, other] : models_) {
    if (other.graph == id) other.subscribed_by_graph = false;
  }
  return {};
}

Result<> State::add_graph(std::uint32_t graph, std::uint32_t device) {
  NPURIG_TRY(check_device(device));
  graph_devices_[graph] = device;
  return {};
}

Result<DueReports> State::load_model(ModelDescription description) {
  NPURIG_TRY(check_device(description.device));
  const auto [entry, is_new] = models_.try_emplace(description.id);
  if (!is_new) return fail("model {} is already loaded", description.id);
  Model& model = entry->second;
  model.device = description.device;
  model.graph = description.graph_id();
  model.cache = std::make_shared<const ModelDescription>(std::move(description));
  graph_models_[model.graph] = entry->first;
  DueReports due;
  if (Features(switches()[model.device]).task_time()) make_due(model, due);
  if (!model.cache->keep_cache) model.cache.reset();
  return due;
}

Result<> State::unload_model(std::uint32_t id) {
  NPURIG_ASSIGN(const Model* const model, loaded(id));
  // If the graph has been built again, it belongs to the newer model.
  if (model_of_graph(model->graph) == id) {
    graph_models_.erase(model->graph);
    graph_devices_.erase(model->graph);
  }
  models_.erase(id);
  return {};
}

Result<DueReports> State::prepare_model_run(std::uint32_t id) {
  NPURIG_ASSIGN(Model* const model, loaded(id));
  DueReports due;
  if (model->reported_at_start != starts_[model->device] &&
      Features(switches()[model->device]).task_time()) {
    make_due(*model, due);
  }
  return due;
}

Result<DueReports> State::prepare_graph_run(std::uint32_t graph) {
  NPURIG_ASSIGN(const std::uint32_t id, model_of_graph(graph));
  Model& model = models_.at(id);
  const bool was_subscribed = model.subscribed();
  model.subscribed_by_graph = subscribed_graphs_.contains(graph);
  if (was_subscribed || !model.subscribed()) return prepare_model_run(id);
  DueReports due;
  make_due(model, due);
  return due;
}

Result<std::uint32_t> State::model_of_graph(std::uint32_t graph) const {
  const auto found = graph_models_.find(graph);
  if (found == graph_models_.end()) return fail("graph {} has no loaded model", graph);
  return found->second;
}

Result<std::uint32_t> State::device_of_graph(std::uint32_t graph) const {
  const auto found = graph_devices_.find(graph);
  if (found == graph_devices_.end()) return fail("graph {} has not been added", graph);
  return found->second;
}

Subscriptions State::subscriptions() const {
  Subscriptions all{.graphs = subscribed_graphs_};
  for (const auto& [id, model] : models_) {
    if (model.subscribed()) all.models.insert(id);
  }
  return all;
}

State::Switches State::switches() const {
  Switches all = device_switches_;
  for (std::uint64_t& switches : all) switches |= process_switches_;
  for (const auto& [id, model] : models_) {
    if (model.subscribed()) all[model.device] |= kSubscriptionSwitches;
  }
  return all;
}

Result<State::Model*> State::loaded(std::uint32_t id) {
  const auto found = models_.find(id);
  if (found == models_.end()) return fail("model {} is not loaded", id);
  return &found->second;
}

void State::make_due(Model& model, DueReports& due) {
  model.reported_at_start = starts_[model.device];
  if (model.cache) due.push_back(model.cache);
}

}  // namespace npurig::profiling
