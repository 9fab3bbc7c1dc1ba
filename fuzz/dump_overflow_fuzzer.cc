// Any bytes as an overflow record, as they are and filled up to the usual size. What decodes has to
// be an object whose brackets close, and that names the same task.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_overflow.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const ByteView given = std::as_bytes(std::span(data, size));
  std::string filled(text_of(given));
  filled.resize(dump::kOverflowBytes);
  (void)dump::overflowed_task_in_json(text_of(given));
  for (const ByteView payload : {given, bytes_of(filled)}) {
    const Result<std::string> json = dump::overflow_to_json(payload);
    if (!json) continue;
    const std::optional task = dump::overflowed_task(payload);
    const std::optional again = dump::overflowed_task_in_json(*json);
    if (task && (!again || again->task != task->task || again->stream != task->stream))
      std::abort();
    if (!json->ends_with('}') || std::ranges::count(*json, '{') != std::ranges::count(*json, '}')) {
      std::abort();
    }
  }
  return 0;
}
