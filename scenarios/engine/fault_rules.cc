#include "scenarios/engine/fault_rules.h"

#include <csignal>

#include "emulator/aicpu/services.h"
#include "emulator/lib/hooks.h"
#include "proto/abi/results.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/field_checks.h"
#include "system/base/text.h"
#include "system/format/tdt_entry.h"

namespace npurig::engine {
namespace {

using device::Point;
using scenario::Fault;
using Named = std::pair<std::string_view, int>;

constexpr auto kSignals = std::to_array<Named>({{"SIGTERM", SIGTERM},
                                                {"SIGINT", SIGINT},
                                                {"SIGHUP", SIGHUP},
                                                {"SIGQUIT", SIGQUIT},
                                                {"SIGKILL", SIGKILL},
                                                {"SIGUSR1", SIGUSR1},
                                                {"SIGUSR2", SIGUSR2}});
constexpr auto kFileErrors = std::to_array<Named>({{"ENOSPC", ENOSPC},
                                                   {"EDQUOT", EDQUOT},
                                                   {"EACCES", EACCES},
                                                   {"EROFS", EROFS},
                                                   {"EIO", EIO},
                                                   {"EFBIG", EFBIG},
                                                   {"ENAMETOOLONG", ENAMETOOLONG}});

constexpr auto kKinds = std::to_array<std::string_view>(
    {"error", "stall", "exhaust", "reorder", "drop", "corrupt", "dirty", "burst", "peer_loss",
     "process", "interleave", "reenter", "absent", "fs", "tree"});

struct EffectRow {
  device::Effect effect;
  std::string_view field;
  std::string_view kind;
  bool (*is_given)(const Fault&);
};

// clang-format off
constexpr auto kEffects = std::to_array<EffectRow>({
    {device::kFail, "fail", "error", [](const Fault& f) { return f.has_fail(); }},
    {device::kStall, "stall_ms", "stall", [](const Fault& f) { return f.stall_ms() != 0; }},
    {device::kHold, "hold_until", "interleave", [](const Fault& f) { return !f.hold_until().empty(); }},
    {device::kMark, "mark", "interleave", [](const Fault& f) { return !f.mark().empty(); }},
    {device::kSignal, "signal", "process", [](const Fault& f) { return !f.signal().empty(); }},
    {device::kDrop, "drop", "drop", [](const Fault& f) { return f.drop(); }},
    {device::kReorder, "reorder", "reorder", [](const Fault& f) { return f.reorder(); }},
    {device::kCorrupt, "corrupt", "corrupt", [](const Fault& f) { return f.has_corrupt(); }},
    {device::kDirty, "dirty", "dirty", [](const Fault& f) { return f.dirty(); }},
    {device::kExhaust, "exhaust", "exhaust", [](const Fault& f) { return f.exhaust(); }},
    {device::kSplit, "split_bytes", "burst", [](const Fault& f) { return f.split_bytes() != 0; }},
    {device::kLoseQueue, "lose", "peer_loss", [](const Fault& f) { return f.lose() == Fault::QUEUE; }},
    {device::kLoseDevice, "lose", "peer_loss", [](const Fault& f) { return f.lose() == Fault::DEVICE; }},
    {device::kAbsent, "absent", "absent", [](const Fault& f) { return !f.absent().empty(); }},
    {device::kFileError, "file_error", "fs", [](const Fault& f) { return !f.file_error().empty(); }},
    {device::kRename, "rename", "tree", [](const Fault& f) { return !f.rename().empty(); }},
});
// clang-format on

struct HeaderField {
  Point point;
  std::string_view name;
  std::size_t offset;
  std::size_t size_bytes;
};

#define TDT_FIELD(name)                                                                           \
  HeaderField {                                                                                   \
    Point::kQueueEntry, #name, offsetof(tdt::RecordHeader, name), sizeof(tdt::RecordHeader::name) \
  }
constexpr std::array kHeaderFields{
    TDT_FIELD(version),     TDT_FIELD(kind),
    TDT_FIELD(index),       TDT_FIELD(record_count),
    TDT_FIELD(acl_type),    TDT_FIELD(rank),
    TDT_FIELD(slice_count), TDT_FIELD(slice_id),
    TDT_FIELD(data_bytes),  HeaderField{Point::kDumpFile, "header_bytes", 0, 8}};

Result<int> look_up(std::span<const Named> known, const std::string& name, std::string_view noun,
                    const Place& field) {
  const auto found = std::ranges::find(known, name, &Named::first);
  if (found != known.end()) return found->second;
  return field.fail("{} is no {}{}", quote(name), noun,
                    suggest(name, names_in(known, &Named::first)));
}

bool is_library(std::string_view name) {
  return name == "libacl_rt.so" ||
         std::ranges::count(abi::functions(), name, &abi::FunctionInfo::library) != 0;
}

// Fills in a rule, and finds each mistake in its block on the way.
class Compiler {
 public:
  Compiler(const Script& script, const FaultSpec& fault, device::FaultRule& rule)
      : script_(script), spec_(fault.rule), place_(fault.place), rule_(rule) {}

  Result<> compile(Use use) {
    rule_.origin.assign(place_.describe());
    rule_.effects = effects_of(spec_);
    NPURIG_TRY(find_site(use));
    NPURIG_TRY(set_scope(use));
    NPURIG_TRY(set_trigger());
    return set_effects();
  }

 private:
  Result<> find_site(Use use) {
    if (std::ranges::count(std::array{spec_.call(), spec_.at(), spec_.absent()}, "") != 2) {
      return place_.fail(
          R"(a fault needs a call, such as call: "acltdtSendTensor", or a point, such as at: "queue.entry", or absent, and just one of these)");
    }
    if (!spec_.at().empty()) {
      const std::optional point = device::find_point(spec_.at());
      if (!point) {
        return place_.at("at").fail(
            "there is no point {}{}", quote(spec_.at()),
            suggest(spec_.at(), names_in(device::kPoints, &device::PointInfo::name)));
      }
      point_ = *point;
      rule_.site = site_of(point_);
      return check_effects(info(point_).effects, spec_.at());
    }
    if (!spec_.absent().empty()) NPURIG_TRY(check_effects(device::kAbsent, "what is absent"));
    if (is_library(spec_.absent())) {
      Fault rest = spec_;
      rest.clear_absent();
      if (rest.ByteSizeLong() != 0)
        return place_.fail(
            "a library is absent for the whole run, so it takes no scope or trigger");
      return use == Use::kRun
                 ? place_.at("absent").fail("only a program under `npurig exec` can lack a library")
                 : Result<>();
    }
    const bool is_call = !spec_.call().empty();
    NPURIG_ASSIGN(const abi::Function function,
                  function_named(is_call ? spec_.call() : spec_.absent(), place_,
                                 is_call ? "call" : "absent"));
    rule_.site = device::site_of(function);
    if (!is_call)
      rule_.code = abi::is_driver_function(spec_.absent()) ? DRV_ERROR_NOT_SUPPORT
                                                           : ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    if (spec_.has_fail() && abi::info(function).returns == abi::Returns::kValue) {
      return place_.at("fail").fail("{} has no way to report a failure", spec_.call());
    }
    return check_effects(device::kCallEffects, "a call");
  }

  [[nodiscard]] Result<> check_effects(std::uint32_t allowed, std::string_view site) const {
    std::string fields;
    for (const EffectRow& row : kEffects) {
      const bool is_listed = row.effect == device::kAbsent || fields.ends_with(row.field);
      if ((allowed & row.effect) != 0 && !is_listed)
        fields += fmt::format("{}{}", fields.empty() ? "" : ", ", row.field);
    }
    if (rule_.effects == 0) return place_.fail("the fault needs an effect: {}", fields);
    for (const EffectRow& row : kEffects) {
      if ((rule_.effects & row.effect & ~allowed) == 0) continue;
      return place_.at(row.field).fail("{} does not apply to {}, which takes {}", row.field, site,
                                       fields.empty() ? "no effect" : fields);
    }
    return {};
  }

  template <std::size_t kCapacity>
  Result<> set_text(device::FixedText<kCapacity>& target, std::string_view field,
                    const std::string& text) const {
    target.assign(text);
    return check_range(place_, field, text.size(), 0, kCapacity, "bytes");
  }

  Result<> set_mark(device::Mark& target, std::string_view field, const std::string& name) const {
    if (name.empty()) return {};
    NPURIG_TRY(check_mark(script_, name, place_.at(field)));
    target = script_.marks.at(name);
    return {};
  }

  Result<> set_scope(Use use) {
    std::vector<std::string_view> actors =
        names_in(script_.scenario.actor(), &scenario::Actor::name);
    actors.push_back(aicpu::kActor);
    if (use != Use::kRun) actors.push_back(emulator::kProgramActor);
    if (!spec_.actor().empty() && std::ranges::count(actors, spec_.actor()) == 0) {
      return place_.at("actor").fail("no actor is named {}{}", quote(spec_.actor()),
                                     suggest(spec_.actor(), actors));
    }
    rule_.actor.assign(spec_.actor());
    if (spec_.has_device()) {
      NPURIG_TRY(check_range(place_, "device", spec_.device(), 0, script_.device_count() - 1));
      rule_.devices = std::uint64_t{1} << spec_.device();
    }
    NPURIG_TRY(set_text(rule_.channel, "channel", spec_.channel()));
    NPURIG_TRY(set_text(rule_.about, "about", spec_.about()));
    NPURIG_TRY(check_time(place_, "after_ms", spec_.after_ms()));
    rule_.not_before = std::chrono::milliseconds(spec_.after_ms());
    NPURIG_TRY(set_mark(rule_.after, "after", spec_.after()));
    return set_mark(rule_.until, "until", spec_.until());
  }

  Result<> set_trigger() {
    if (spec_.has_nth() && spec_.nth() == 0) return place_.at("nth").fail("nth counts from 1");
    if (spec_.has_nth() && (spec_.has_from() || spec_.has_times())) {
      return place_.at("nth").fail("give nth, or else from and times");
    }
    if (spec_.has_from()) NPURIG_TRY(check_range(place_, "from", spec_.from(), 1, INT64_MAX));
    if (spec_.has_times()) NPURIG_TRY(check_range(place_, "times", spec_.times(), 1, INT64_MAX));
    rule_.first = std::max({spec_.nth(), spec_.from(), std::uint64_t{1}});
    rule_.last = spec_.has_nth()     ? rule_.first
                 : spec_.has_times() ? rule_.first + spec_.times() - 1
                                     : UINT64_MAX;
    rule_.chance = spec_.has_chance() ? spec_.chance() : 1;
    if (rule_.chance > 0 && rule_.chance <= 1) return {};
    return place_.at("chance").fail("chance must be above 0 and at most 1");
  }

  Result<> set_effects() {
    if (spec_.has_fail()) rule_.code = spec_.fail();
    if (spec_.has_fail() && spec_.fail() == 0)
      return place_.at("fail").fail("0 is success, not a failure");
    NPURIG_TRY(check_time(place_, "stall_ms", spec_.stall_ms()));
    rule_.stall = std::chrono::milliseconds(spec_.stall_ms());
    NPURIG_TRY(set_mark(rule_.hold_until, "hold_until", spec_.hold_until()));
    NPURIG_TRY(set_mark(rule_.mark, "mark", spec_.mark()));
    rule_.split_bytes = spec_.split_bytes();
    if (!spec_.signal().empty()) {
      NPURIG_ASSIGN(rule_.signal, signal_named(spec_.signal(), place_.at("signal")));
      if (spec_.actor() == aicpu::kActor)
        return place_.at("signal").fail("the device takes no signal; try lose: DEVICE");
      if (rule_.signal != SIGKILL && !script_.scenario.actor().empty() &&
          spec_.actor() != emulator::kProgramActor) {
        return place_.at("signal").fail(R"(an actor takes only SIGKILL; add actor: "program")");
      }
    }
    if (!spec_.file_error().empty()) {
      NPURIG_ASSIGN(rule_.code, look_up(kFileErrors, spec_.file_error(), "error of a file",
                                        place_.at("file_error")));
    }
    if (!spec_.rename().empty() &&
        (spec_.rename().find('/') != std::string::npos || !Folder::check_name(spec_.rename()))) {
      return place_.at("rename").fail("give the name of a file, without a folder");
    }
    NPURIG_TRY(set_text(rule_.new_name, "rename", spec_.rename()));
    return spec_.has_corrupt() ? set_corruption(spec_.corrupt(), place_.at("corrupt")) : Result<>();
  }

  Result<> set_corruption(const Fault::Corrupt& corrupt, const Place& place) {
    if (corrupt.field().empty() == corrupt.bytes().empty() &&
        (!corrupt.has_truncate() || !corrupt.field().empty())) {
      return place.fail("give a field and its value, or an offset and bytes, or truncate");
    }
    if (corrupt.field().empty() ? corrupt.value() != 0 : corrupt.offset() != 0)
      return place.fail("a value goes with a field, and an offset with bytes");
    rule_.kept_bytes = corrupt.has_truncate() ? corrupt.truncate() : UINT64_MAX;
    if (rule_.kept_bytes == 0 || (corrupt.has_truncate() && point_ == Point::kProfileRecord)) {
      return place.at("truncate").fail("it cannot be cut to that size; try drop");
    }
    rule_.patch_offset = corrupt.offset();
    rule_.patch.assign(corrupt.bytes());
    if (corrupt.field().empty())
      return check_range(place, "bytes", corrupt.bytes().size(), 0, 64, "bytes");
    std::vector<std::string_view> known;
    for (const HeaderField& field : kHeaderFields) {
      if (field.point != point_) continue;
      known.push_back(field.name);
      if (field.name != corrupt.field()) continue;
      rule_.patch_offset = field.offset;
      rule_.patch.assign(text_of(object_bytes(corrupt.value()).first(field.size_bytes)));
      return {};
    }
    return place.at("field").fail("{} has no field {}{}", spec_.at(), quote(corrupt.field()),
                                  suggest(corrupt.field(), known));
  }

  const Script& script_;
  const Fault& spec_;
  const Place& place_;
  device::FaultRule& rule_;
  Point point_ = Point::kNone;
};

}  // namespace

Result<> check_fault(const Script& script, const FaultSpec& fault, Use use) {
  device::FaultRule unused{};
  return Compiler(script, fault, unused).compile(use);
}

Result<> add_fault(device::State& state, const Script& script, const FaultSpec& fault) {
  if (state.fault_rule_count == device::kMaxFaultRules) {
    return fault.place.fail("there are more than {} fault rules", device::kMaxFaultRules);
  }
  device::FaultRule& rule = state.fault_rules[state.fault_rule_count];
  NPURIG_TRY(Compiler(script, fault, rule).compile(Use::kEither));
  ++state.fault_rule_count;
  state.has_fault_rule[rule.site] = true;
  if ((rule.effects & device::kLoseDevice) == 0) return {};
  for (const abi::FunctionInfo& function : abi::functions()) {
    if (function.reach == abi::Reach::kShared)
      state.has_fault_rule[device::site_of(function.id)] = true;
  }
  return {};
}

std::uint32_t effects_of(const Fault& rule) {
  std::uint32_t effects = 0;
  for (const EffectRow& row : kEffects) effects |= row.is_given(rule) ? row.effect : 0U;
  return effects;
}

std::span<const std::string_view> fault_kinds() { return kKinds; }

std::vector<std::string_view> kinds_of(std::uint32_t effects) {
  std::vector<std::string_view> kinds;
  for (const EffectRow& row : kEffects) {
    if ((effects & row.effect) != 0) kinds.push_back(row.kind);
  }
  return kinds;
}

Result<int> signal_named(const std::string& name, const Place& field) {
  return look_up(kSignals, name, "signal that a scenario may send", field);
}

}  // namespace npurig::engine
