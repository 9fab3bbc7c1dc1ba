// Random commands, loads and runs against a plain model. Each thread has a device and ids of its
// own, so its share of the outcome is the same in every interleaving.
#include <rapidcheck/state.h>

#include <list>

#include "system/profiling/step_collector.h"
#include "tests/support/checks.h"
#include "tests/system/profiling/fake_engine.h"

namespace npurig::test {
namespace {

enum class Verb : std::uint8_t {
  kStart,
  kBadStart,
  kStop,
  kLoad,
  kUnload,
  kSubscribe,
  kUnsubscribe,
  kRun,
};

struct Action {
  Verb verb;
  std::uint32_t slot;  // One of the device's two graphs, each with one model.
  std::uint64_t switches;
  bool flag;  // Drop the cache.
};

struct Slot {
  bool loaded = false;
  bool cached = false;
  bool asked = false;
  bool subscribed = false;
  bool fresh = false;  // It has reported since the last start.
  int reports = 0;

  void report() {
    reports += cached ? 1 : 0;
    fresh = true;
  }
};

struct Device {
  std::uint64_t started = 0;
  std::array<Slot, 2> slots;

  [[nodiscard]] std::uint64_t switches() const {
    return started | (slots[0].subscribed || slots[1].subscribed ? kSubscribed : 0);
  }
  [[nodiscard]] bool timed() const { return (switches() & kSubscribed) != 0; }

  void start(const Action& action) {
    const bool replay = (~started & action.switches & kOpDetail) != 0;
    started |= action.switches;
    for (Slot& slot : slots) {
      slot.fresh = false;
      if (!slot.loaded || !replay) continue;
      slot.report();
      if (action.flag) slot.cached = false;
    }
  }

  // Returns whether the action is accepted.
  bool perform(const Action& action, bool training) {
    Slot& slot = slots.at(action.slot);
    switch (action.verb) {
      case Verb::kStart: start(action); return true;
      case Verb::kBadStart: return false;
      case Verb::kStop: started &= ~action.switches; return true;
      case Verb::kLoad:
        if (std::exchange(slot.loaded, true)) return false;
        slot.cached = true;
        slot.fresh = false;
        if (timed()) slot.report();
        slot.cached = !action.flag;
        return true;
      case Verb::kUnload:
        slot.subscribed = false;
        slot.asked = slot.asked && training;
        return std::exchange(slot.loaded, false);
      case Verb::kSubscribe:
        slot.asked = training || slot.loaded;
        if (!training && slot.loaded && !std::exchange(slot.subscribed, true)) slot.report();
        return slot.asked;
      case Verb::kUnsubscribe: slot.subscribed = false; return std::exchange(slot.asked, false);
      case Verb::kRun:
        if (!slot.loaded) return false;
        if (slot.asked && !std::exchange(slot.subscribed, true)) slot.report();
        if (!slot.fresh && timed()) slot.report();
        return true;
    }
    return false;
  }
};

struct Model {
  bool training = false;
  std::array<Device, FakeEngine::kDevices> devices;
};

struct System {
  FakeEngine engine;
  std::map<std::uint32_t, int> reports;  // By model.
};

std::uint32_t graph_of(std::uint32_t device, std::uint32_t slot) { return 10 * device + slot; }
std::uint32_t model_of(std::uint32_t device, std::uint32_t slot) {
  return 100 + graph_of(device, slot);
}

bool perform(FakeEngine& engine, std::uint32_t device, const Action& action, bool training) {
  const std::uint32_t graph = graph_of(device, action.slot);
  const std::uint32_t model = model_of(device, action.slot);
  switch (action.verb) {
    case Verb::kStart: return engine.start(action.switches, {device}, action.flag ? 1 : 0);
    case Verb::kBadStart: return engine.start(action.switches, {device, FakeEngine::kDevices}, 1);
    case Verb::kStop: return engine.stop(action.switches, {device});
    case Verb::kLoad: return engine.load(model, device, graph, !action.flag).has_value();
    case Verb::kUnload: return engine.control().unload_model(model).has_value();
    case Verb::kSubscribe: return engine.subscribe(training ? graph : model);
    case Verb::kUnsubscribe: return engine.unsubscribe(training ? graph : model);
    case Verb::kRun: {
      profiling::StepCollector steps(engine.cann(), engine.control(), device, model);
      return engine.control().prepare_graph_run(graph) && steps.begin_step() && steps.end_step();
    }
  }
  return false;
}

void expect_same(const Model& model, System& system) {
  for (const std::uint32_t id : system.engine.reported_models()) ++system.reports[id];
  profiling::Subscriptions expected;
  for (std::uint32_t device = 0; device < model.devices.size(); ++device) {
    RC_ASSERT(system.engine.control().switches(device) == model.devices[device].switches());
    for (const std::uint32_t index : {0U, 1U}) {
      const Slot& slot = model.devices[device].slots[index];
      RC_ASSERT(system.reports[model_of(device, index)] == slot.reports);
      if (slot.subscribed) expected.models.insert(model_of(device, index));
      if (slot.asked && model.training) expected.graphs.insert(graph_of(device, index));
    }
  }
  const bool same_subscriptions = system.engine.control().subscriptions() == expected;
  RC_ASSERT(same_subscriptions);
}

// Each device's thread goes through its own actions, all at once.
struct Burst : rc::state::Command<Model, System> {
  std::array<std::array<Action, 4>, FakeEngine::kDevices> actions{};

  Burst() {
    for (auto& list : actions) {
      for (Action& action : list) {
        const auto bits = *rc::gen::resize(100, rc::gen::arbitrary<std::uint8_t>());
        action = {static_cast<Verb>(bits & 7), bits >> 3 & 1U,
                  (bits & 16 ? kTaskTime : 0) | (bits & 32 ? kOpDetail : 0), bits >= 192};
      }
    }
  }

  void apply(Model& model) const override {
    for (std::size_t device = 0; device < actions.size(); ++device) {
      for (const Action& action : actions[device]) {
        model.devices[device].perform(action, model.training);
      }
    }
  }

  void run(const Model& before, System& system) const override {
    Model model = before;
    std::atomic<int> wrong_answers = 0;
    std::list<Thread> threads;
    for (std::uint32_t device = 0; device < actions.size(); ++device) {
      threads.emplace_back(Scheduler::real(), "device", [&, device] {
        for (const Action& action : actions[device]) {
          const bool accepted = model.devices[device].perform(action, model.training);
          if (perform(system.engine, device, action, model.training) != accepted) ++wrong_answers;
        }
      });
    }
    threads.clear();
    RC_ASSERT(wrong_answers.load() == 0);
    expect_same(model, system);
  }

  void show(std::ostream& out) const override {
    for (const auto& list : actions) {
      for (const auto& [verb, slot, switches, flag] : list) {
        out << fmt::format("({} {} {:#x} {}) ", static_cast<int>(verb), slot, switches, flag);
      }
      out << "| ";
    }
  }
};

// Nothing is subscribed afterwards, so this is also where the mode can change.
struct Finalize : rc::state::Command<Model, System> {
  bool training = *rc::gen::arbitrary<bool>();

  void apply(Model& model) const override {
    model.training = training;
    for (Device& device : model.devices) {
      device.started = 0;
      for (Slot& slot : device.slots) slot.asked = slot.subscribed = false;
    }
  }

  void run(const Model& before, System& system) const override {
    RC_ASSERT(system.engine.finalize());
    system.engine.control().set_training(training);
    expect_same(nextState(before), system);
  }
};

TEST(ProfilingModel, ThreadsOnSeveralDevicesMatchAPlainModel) {
  check_property([] {
    System system;
    const auto commands =
        rc::state::gen::execOneOfWithArgs<Burst, Burst, Burst, Burst, Burst, Finalize>();
    rc::state::runAll(*rc::gen::scale(0.3, rc::state::gen::commands(Model(), commands)), Model(),
                      system);
  });
}

}  // namespace
}  // namespace npurig::test
