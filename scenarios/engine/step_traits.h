// What the rest of the engine needs to know about a step, apart from how to check and perform it.
#pragma once

#include <chrono>
#include <string_view>

#include "proto/scenario.pb.h"

namespace npurig::engine {

struct StepTraits {
  bool is_check = false;     // It is there for what it states, so it has to be made.
  bool has_outcome = false;  // It is there for what it does, but that can turn out wrong.
  bool is_about_program = false;
  std::chrono::nanoseconds own_time{};  // How long it may wait by its own definition.
  std::string_view emitted_channel{};   // That which it feeds, as a device operator does.
  std::string_view fault_kind{};        // Some kinds of trouble are steps, not rules.
};

// It borrows from the step.
StepTraits traits_of(const scenario::Step& step);

// The channel whose device end the step plays, by feeding it or by taking from it, or empty.
std::string_view device_channel(const scenario::Step& step);

}  // namespace npurig::engine
