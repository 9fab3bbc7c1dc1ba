#include "scenarios/engine/hardware.h"

#include <set>

#include "emulator/aicpu/services.h"
#include "proto/abi/results.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/scenario_text.h"
#include "scenarios/engine/step_traits.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using scenario::Actor;
using scenario::Step;
using Reason = std::optional<std::string>;

const Actor& process_of(const Script& script, const Actor& actor) {
  return actor.thread_of().empty()
             ? actor
             : process_of(script, script.scenario.actor(script.actor_named(actor.thread_of())));
}

// The processes that make the channels which the actor feeds. Null for one that no step makes.
std::set<const Actor*> owners_for(const Script& script, const Actor& feeder) {
  std::set<const Actor*> owners;
  for (const Step& step : feeder.step()) {
    const std::string_view channel = device_channel(step);
    if (channel.empty()) continue;
    const auto makes_it = [&](const Step& other) {
      return other.tdt_listen().channel() == channel || other.tdt_send().channel() == channel;
    };
    const auto owner = std::ranges::find_if(script.scenario.actor(), [&](const Actor& host) {
      return host.device() == feeder.device() && std::ranges::any_of(host.step(), makes_it);
    });
    owners.insert(owner == script.scenario.actor().end() ? nullptr : &process_of(script, *owner));
  }
  return owners;
}

Reason for_check(const scenario::Check& check) {
  if (check.finding().any_count()) return std::nullopt;
  if (!check.has_queue() && !check.has_finding() && !check.has_profiled_steps())
    return std::nullopt;
  return fmt::format("its {} check looks inside the emulator", chosen_field(check));
}

Reason for_actor(const Script& script, const Actor& actor, bool has_program) {
  const bool on_device = actor.side() == scenario::DEVICE;
  if (actor.launched()) return "a host process cannot launch one on the device";
  for (const Step& step : actor.step()) {
    if (on_device && step.has_udf_dump())
      return "a host process cannot make a UDF dump on the device";
    if (on_device && step.has_call()) return "a host process cannot make calls on the device";
    if (step.has_stop_program()) return "stop_program looks inside the emulator's queues";
    if (step.has_fork()) return "the vendor's libraries do not survive a fork";
    if (std::ranges::any_of(step.call().arg(), &scenario::Argument::has_wild))
      return "a wild handle could crash the vendor's libraries";
    if (step.has_signal() && step.signal().actor() != "program" &&
        script.scenario.actor(script.actor_named(step.signal().actor())).side() ==
            scenario::DEVICE) {
      return "a device actor is a thread of its host there, and cannot be killed alone";
    }
    if (Reason reason = for_check(step.has_expect() ? step.expect() : step.wait_until()))
      return reason;
  }
  if (!on_device) return std::nullopt;
  const std::set<const Actor*> owners = owners_for(script, actor);
  if (owners.size() > 1 || owners.contains(nullptr)) {
    return fmt::format(
        "only the process that owns a channel can feed it, and the channels of {} are not those of "
        "one actor{}",
        quote(actor.name()), has_program ? ": they may be the program's" : "");
  }
  return std::nullopt;
}

Reason for_fault(const scenario::Fault& rule, bool has_program) {
  const std::optional point = device::find_point(rule.at());
  if ((point && info(*point).is_on_device) || rule.actor() == aicpu::kActor) {
    return fmt::format("a fault at {} lies inside the emulator", point ? rule.at() : rule.actor());
  }
  if (has_program && !rule.absent().empty())
    return "nothing of a real install can be hidden from a program";
  if (rule.lose() != scenario::Fault::NO_PEER)
    return "a real queue or device cannot be made to fail";
  if (!rule.signal().empty() && !rule.actor().empty() && rule.actor() != "program") {
    return "a fault that kills an actor may also kill its host there";
  }
  return std::nullopt;
}

}  // namespace

Reason why_not_on_hardware(const Script& script, bool has_program) {
  const scenario::Scenario& scenario = script.scenario;
  scenario::Device limits = scenario.device();
  limits.clear_count();
  if (limits.ByteSizeLong() != 0)
    return fmt::format("hardware cannot be given {}", to_line(limits));
  if (!scenario.model().empty()) return "only the emulator can play a scripted model";
  for (const Actor& actor : scenario.actor()) {
    if (Reason reason = for_actor(script, actor, has_program)) return reason;
  }
  for (const FaultSpec& fault : script.faults) {
    if (Reason reason = for_fault(fault.rule, has_program)) return reason;
  }
  for (const scenario::Check& check : scenario.expect()) {
    if (Reason reason = for_check(check)) return reason;
  }
  return std::nullopt;
}

Reason why_not_on_devices(const Script& script, std::string_view chosen) {
  const std::vector ids = split(chosen, ',');
  bool is_renumbered = false;
  for (std::size_t i = 0;
       !chosen.empty() && i < std::min<std::size_t>(ids.size(), script.device_count()); ++i)
    is_renumbered |= number_in<std::size_t>(ids[i]) != i;
  const auto calls_driver = [](const Step& step) {
    return abi::is_driver_function(step.call().function());
  };
  if (!is_renumbered || !any_step(script.scenario, calls_driver)) return std::nullopt;
  return "it calls the driver, whose device 0 is not the first of those chosen";
}

void move_device_actors_to_hosts(Script& script) {
  for (Actor& actor : *script.scenario.mutable_actor()) {
    if (actor.side() != scenario::DEVICE) continue;
    const std::set<const Actor*> owners = owners_for(script, actor);
    if (!owners.empty() && *owners.begin() != &actor)
      actor.set_thread_of((*owners.begin())->name());
  }
}

}  // namespace npurig::engine
