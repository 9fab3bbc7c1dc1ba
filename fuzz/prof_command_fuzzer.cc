// The input is a profiling command: in text form, with "|" between its name and its items, and also
// the start of one in binary form. A command that passes the checks can be applied.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "system/profiling/features.h"
#include "system/profiling/state.h"

namespace {

using namespace npurig::profiling;

void try_out(const npurig::Result<Command>& command) {
  if (!command || (!command->devices.empty() && !check_devices(command->devices, 1000))) return;
  State state;
  if (!state.apply(*command) || command->type != CommandType::kStart) return;
  for (const std::uint32_t device : command->devices) {
    if (state.switches().at(device) != command->switches) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  MsprofCommandHandle handle{};
  std::copy_n(data, std::min(size, sizeof handle), reinterpret_cast<std::uint8_t*>(&handle));
  try_out(parse_binary_command(&handle, sizeof handle));

  std::string_view rest(reinterpret_cast<const char*>(data), size);
  const auto next = [&] {
    const std::string_view part = rest.substr(0, rest.find('|'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    return part;
  };
  TextCommand text{.name = next(), .switches = PROF_TASK_TIME_MASK};
  while (!rest.empty()) text.items.push_back(next());
  try_out(parse_text_command(text));
  return 0;
}
