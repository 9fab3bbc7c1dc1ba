// Any bytes as an overflow record, as they are and filled up to the usual size. What decodes has to
// be an object whose brackets close.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_overflow.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const ByteView given = std::as_bytes(std::span(data, size));
  std::string filled(text_of(given));
  filled.resize(dump::kOverflowBytes);
  for (const ByteView payload : {given, bytes_of(filled)}) {
    const Result<std::string> json = dump::overflow_to_json(payload);
    if (!json) continue;
    if (!json->ends_with('}') || std::ranges::count(*json, '{') != std::ranges::count(*json, '}')) {
      std::abort();
    }
  }
  return 0;
}
