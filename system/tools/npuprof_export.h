// Turns a PROF_* directory into a timeline and tables.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/files.h"
#include "system/format/prof_reader.h"

namespace npurig::prof {

constexpr auto kExportNames = std::to_array<std::string_view>(
    {"timeline.json", "api_statistic.csv", "op_summary.csv", "op_statistic.csv", "step_trace.csv",
     "task_time.csv", "msprof_tx.csv"});

struct ExportedFile {
  std::string name;
  std::uint64_t entries = 0;  // Rows of a table, or spans of the timeline.
};

// Writes those of kExportNames that would not be empty, and replaces no file. What it could not
// use is in the reader's losses afterwards. It fails only if a file cannot be written.
Result<std::vector<ExportedFile>> export_profile(Reader& reader, const Folder& out);

}  // namespace npurig::prof
