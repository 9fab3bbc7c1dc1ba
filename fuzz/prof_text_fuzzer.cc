// The input is the four control files of a PROF_* directory, with "|" between them, and then lines
// of the dictionaries. Each gives a usable clock or an error.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "system/format/prof_text.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig::prof;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  const auto next = [&] {
    const std::string part(rest.substr(0, rest.find('|')));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    return part;
  };
  const ControlFiles files{next(), next(), next(), next()};
  for (const auto& source : {parse_host(files), parse_device(files)}) {
    if (!source) continue;
    const Clock& clock = source->clock;
    if (!(clock.tick_ns > 0) || clock.time_ns(clock.origin_stamp) != clock.origin_ns) std::abort();
  }
  while (!rest.empty()) {
    Names names;
    const std::string line = next();
    if (names.add_type(line) && names.add_hash(line)) std::abort();
  }
  return 0;
}
