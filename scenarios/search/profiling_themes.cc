// Scenarios that switch profiling, with a plain model of what must then be on and be recorded.
#include <fmt/format.h>

#include <set>

#include "scenarios/search/draft.h"

namespace npurig::search {
namespace {

constexpr std::uint64_t kTaskTime = 0x802;
constexpr std::uint64_t kTrainingTrace = 0x40;
constexpr std::uint64_t kOther = 0x4;  // It traces no steps.
constexpr std::uint64_t kAll = kTaskTime | kTrainingTrace | kOther;

class ControlModel {
 public:
  explicit ControlModel(Draft& draft) : draft_(draft), host_(draft.actor("trainer")) {}

  void move(Picker pick) {
    const unsigned kind = pick.below(12);
    const std::uint64_t switches = pick.among({kTaskTime, kTrainingTrace, kOther, kAll});
    const unsigned own = draft_.device;
    const unsigned idle = draft_.device_count - 1;
    const auto devices = pick.among<std::vector<unsigned>>(
        {{own}, {own}, {idle}, {idle, own}, {own, own}, {own, idle + 1}});
    const unsigned model = 1 + pick.below(2);
    if (kind < 3) return run_step(kind == 2);
    if (kind < 8) return switch_devices(kind < 6, switches, devices);
    if (kind == 8) {
      host_.add("profiling {{ command: FINALIZE }}");
      switches_ = 0;
      subscribed_.clear();
    } else if (kind == 9) {
      if (loaded_.insert(model).second)
        return host_.add("load_model {{ model: {} op: \"add\" }}", model);
      host_.add("unload_model: {}", model);
      loaded_.erase(model);
      subscribed_.erase(model);
    } else {
      const bool subscribes = kind == 10;
      // A subscription needs a model, so this saves the moves that would get there by chance.
      if (subscribes && !pick.one_in(4) && loaded_.insert(model).second)
        host_.add("load_model {{ model: {} op: \"add\" }}", model);
      const bool works = subscribes ? loaded_.contains(model) : subscribed_.erase(model) != 0;
      if (subscribes && works) subscribed_.insert(model);
      command(
          fmt::format("{} model: {}", subscribes ? "MODEL_SUBSCRIBE" : "MODEL_UNSUBSCRIBE", model),
          works);
    }
  }

  void finish() {
    host_.add("expect_profiling {{ switches_on: {:#x} switches_off: {:#x} }}", on(), kAll & ~on());
    draft_.checks.add("profiled_steps {{ device: {} model: 7 steps: [{}] }}", draft_.device,
                      fmt::join(recorded_, ", "));
  }

 private:
  [[nodiscard]] std::uint64_t on() const {
    return switches_ | (subscribed_.empty() ? 0 : kTaskTime);
  }

  void command(const std::string& fields, bool works) {
    host_.add("profiling {{ command: {} }}{}", fields,
              works ? "" : R"( expect_error { contains: "refused" })");
  }

  void switch_devices(bool starts, std::uint64_t switches, const std::vector<unsigned>& devices) {
    const std::set<unsigned> distinct(devices.begin(), devices.end());
    const bool works =
        distinct.size() == devices.size() && *distinct.rbegin() < draft_.device_count;
    command(fmt::format("{} devices: [{}] switches: {:#x}", starts ? "START" : "STOP",
                        fmt::join(devices, ", "), switches),
            works);
    if (works && distinct.contains(draft_.device))
      switches_ = starts ? switches_ | switches : switches_ & ~switches;
  }

  void run_step(bool first_mark_fails) {
    ++steps_;
    const bool is_traced = (on() & (kTaskTime | kTrainingTrace)) != 0;
    if (is_traced && first_mark_fails) {
      draft_.fault("trainer",
                   fmt::format("call: \"rtProfilerTraceEx\" nth: {} fail: 507899", ++marks_));
      return host_.add("model_step {{ model: 7 }} expect_error {{ code: 507899 }}");
    }
    host_.add("model_step {{ model: 7 duration_ms: 1 }}");
    if (!is_traced) return;
    marks_ += 2;
    recorded_.push_back(steps_);
  }

  Draft& draft_;
  Lines& host_;
  std::uint64_t switches_ = 0;
  std::set<unsigned> loaded_;
  std::set<unsigned> subscribed_;
  unsigned steps_ = 0;
  unsigned marks_ = 0;
  std::vector<unsigned> recorded_;
};

}  // namespace

void control_profiling(Draft& draft, Picker /*setting*/, Moves moves) {
  ControlModel model(draft);
  for (const Choices& move : moves) model.move(Picker(move));
  model.finish();
}

void collect_profiles(Draft& draft, Picker setting, Moves moves) {
  Lines& model = draft.model("net");
  model.add("name: \"conv\" duration_us: 30 output {{ dtype: FLOAT16 shape: [8, 8] values: 1 }}");
  model.add("name: \"relu\"");
  Lines& host = draft.actor("host");
  const unsigned trouble = setting.below(5);
  if (trouble == 1) draft.fault("host", R"(at: "profile.record" chance: 0.3 reorder: true)");
  if (trouble == 2) draft.faults.add("at: \"memory.allocate\" chance: 0.9 dirty: true");
  if (trouble == 3) {
    draft.fault("host", R"(absent: "aclrtGetSocName")");
    host.add(R"(call {{ function: "aclrtGetSocName" arg {{ name: "result" null: true }} }})");
  }
  if (trouble == 4)
    host.add("on_callback {{ kind: PROFILING call {{ function: \"aclrtGetDevice\" }} }}");
  unsigned collections = 0;
  for (const Choices& move : moves.first(std::min<std::size_t>(moves.size(), 3))) {
    Picker pick(move);
    const bool collects = !pick.one_in(3) || collections == 0;
    const unsigned steps = 1 + pick.below(2);
    const std::string folder = fmt::format("{}_{}", draft.name("profile"), ++collections);
    if (collects) host.add("acl_profiling {{ start {{ folder: \"{}\" }} }}", folder);
    host.add("run_model {{ model: \"{}\" steps: {} }}", draft.name("net"), steps);
    host.add("synchronize {{}}");
    if (!collects) continue;
    host.add("acl_profiling {{ stop {{}} }}");
    draft.checks.add("profile {{ path: \"{}\" device: {} tasks: {} steps: {} ops: [{}] }}", folder,
                     draft.device, 2 * steps, steps,
                     steps == 1 ? R"("conv", "relu")" : R"("conv", "relu", "conv", "relu")");
  }
}

}  // namespace npurig::search
