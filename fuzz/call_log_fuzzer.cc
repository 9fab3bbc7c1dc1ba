// Any log is refused or becomes a scenario, which has an actor if the log has a whole call.
#include <cstdlib>

#include "scenarios/replay/recording.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto steps = npurig::replay::parse_call_log(7, {reinterpret_cast<const char*>(data), size});
  if (!steps) return 0;
  const auto scenario =
      npurig::replay::to_scenario(*steps, {.exit_status = 1, .has_hung = size % 2 == 0});
  const bool has_call = std::ranges::any_of(*steps, [](const auto& logged) {
    return logged.ended_ns != 0 && logged.step.call().function() == "aclInit";
  });
  if (has_call && scenario.actor().empty()) std::abort();
  return 0;
}
