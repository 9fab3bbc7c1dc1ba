// Finds the whole records in one data file of a PROF_* directory.
#pragma once

#include <functional>

#include "system/base/files.h"
#include "system/format/prof_records.h"

namespace npurig::prof {

struct Damage {
  std::uint64_t records = 0;  // Each stretch of bad bytes counts for as many as it could hold.
  std::uint64_t first_offset = 0;
};

// Reads `file` to its end in constant memory, and gives `sink` runs of whole records. After bytes
// that are no record it goes on at the next one. Requires: `content` is not text.
Result<Damage> scan_records(const Descriptor& file, Content content,
                            const std::function<void(ByteView)>& sink);

}  // namespace npurig::prof
