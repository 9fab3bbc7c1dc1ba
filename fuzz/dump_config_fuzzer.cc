// Any text is a dump configuration or an error with a code, and one that is on has a folder.
#include <cstdint>
#include <cstdlib>

#include "emulator/device/dump_config.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto config =
      npurig::device::parse_dump_config({reinterpret_cast<const char*>(data), size}, 1);
  if (config ? config->is_on && config->path.empty() : config.error().code == 0) std::abort();
  return 0;
}
