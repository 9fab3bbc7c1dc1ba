// The models of a scenario, and their way to the device.
#pragma once

#include "emulator/device/state.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

// Checks the model and program_stream blocks.
Result<> check_models(const Script& script);

// `block` has a field "model" with this name.
Result<> check_model_name(const scenario::Scenario& scenario, const std::string& name,
                          const Place& block);

// Refuses a model, or a batch that one expects, that no step or launch gets to.
Result<> check_models_are_run(const Script& script);

// The rest requires a script that has been checked.

std::uint32_t model_number(const scenario::Scenario& scenario, const std::string& name);

template <class Launch>
std::uint64_t steps_of(const Launch& launch) {
  return launch.has_steps() ? launch.steps() : 1;
}

// A serialised device_script::Script.
Result<std::string> compile_models(const Script& script);

void add_scripted_launches(const scenario::Scenario& scenario, device::State& state);

// How long all runs of models may take by their own definition, time-outs included.
device::Nanos time_of_models(const scenario::Scenario& scenario);

}  // namespace npurig::engine
