// Reads the logs that scenarios/lab/call_log.h describes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proto/scenario.pb.h"
#include "system/base/result.h"

namespace npurig::replay {

struct LoggedStep {
  int process = 0;
  int thread = 0;
  std::int64_t began_ns = 0;
  std::int64_t ended_ns = 0;  // 0 for a call that never returned.
  scenario::Step step;
};

// A last line without its line feed is passed over: the process was killed as it wrote.
Result<std::vector<LoggedStep>> parse_call_log(int process, std::string_view text);

// Those of all processes. Fails if a log has a gap.
Result<std::vector<LoggedStep>> read_call_logs(const std::string& folder);

}  // namespace npurig::replay
