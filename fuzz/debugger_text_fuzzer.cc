// Any text as a list of conditions, a history file, and the path of a dumped file.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "system/debugger/history.h"
#include "system/debugger/names.h"
#include "system/debugger/watchpoint.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig::debugger;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto watchpoints = parse_conditions(text)) {
    for (const Watchpoint& watchpoint : *watchpoints) {
      if (!validate(watchpoint)) std::abort();
    }
  }
  if (const auto history = parse_history(text); history && !std::ranges::is_sorted(*history)) {
    std::abort();
  }
  const std::string_view name = without_scope(text);
  const std::string_view folder = text.substr(0, size - name.size());
  if (!text.starts_with(place_of(folder).rank_folder)) std::abort();
  const FileName file = parse_file_name(folder, name);
  if (file.kind == FileKind::kRaw && file.node != flatten(file.node)) std::abort();
  return 0;
}
