// The fault blocks of a script, and their way to the machine.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "emulator/device/state.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

Result<> check_fault(const Script& script, const FaultSpec& fault, Use use);

// Requires: a rule that has been checked, and no other is being added. Fails if there are too many.
Result<> add_fault(device::State& state, const Script& script, const FaultSpec& fault);

// The device::Effect bits that the rule asks for.
std::uint32_t effects_of(const scenario::Fault& rule);

// "error", "stall" and so on: all the kinds of trouble that a scenario can cause.
std::span<const std::string_view> fault_kinds();
// Those that a rule with these effects causes.
std::vector<std::string_view> kinds_of(std::uint32_t effects);

// The number of a signal that a scenario may send, such as "SIGTERM". The error lies at `field`.
Result<int> signal_named(const std::string& name, const Place& field);

}  // namespace npurig::engine
