// Any text is refused, or is a trace that does not differ from itself.
#include <cstdlib>

#include "scenarios/replay/trace_diff.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto trace = npurig::replay::parse_trace({reinterpret_cast<const char*>(data), size});
  if (trace && !differences(*trace, *trace).empty()) std::abort();
  return 0;
}
