// Any text must load as a scenario or get an error that starts with its place.
#include <cstdlib>

#include "scenarios/engine/script.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto script =
      npurig::engine::parse_script("/nonexistent/s", text, {}, npurig::engine::Use::kEither);
  if (!script && !script.error().message.starts_with("/nonexistent/s:")) std::abort();
  return 0;
}
