// Any text as mapping.csv, and as a name in it. Names have to survive being written and read.
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const std::string text(reinterpret_cast<const char*>(data), size);
  dump::NameMap names = dump::parse_mapping(text).value_or(dump::NameMap{});
  if (!text.empty()) names[text] = text;
  std::string rows;
  for (const auto& [short_name, full_name] : names)
    rows += dump::mapping_row(short_name, full_name);
  const Result<dump::NameMap> again = dump::parse_mapping(rows);
  if (!again || *again != names) std::abort();
  return 0;
}
