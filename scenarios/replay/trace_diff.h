// Compares the traces of two runs, which may be from different targets.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "system/base/result.h"

namespace npurig::replay {

struct TracedCall {
  std::string function;
  std::string arguments;  // "device=0, timeout_ms=10"
  std::string result;
  std::string data;  // A hash of what it received, or empty.
  bool operator==(const TracedCall&) const = default;
};

// What can be compared: the calls that host threads made themselves. How often a poll came to
// nothing is a matter of timing, so those are left out, and a failure in a row counts once.
struct Trace {
  std::string target;
  std::map<std::string, std::vector<TracedCall>> lanes;
};

// The text of a trace.json.
Result<Trace> parse_trace(std::string_view text);
// That file, or the folder that holds it.
Result<Trace> read_trace(const std::string& path);

struct Difference {
  std::string lane;
  std::string_view kind;  // "order", "arguments", "code" or "data".
  std::size_t call = 0;   // Counted from 1.
  std::string first;
  std::string second;
};

// The first in each lane.
std::vector<Difference> differences(const Trace& first, const Trace& second);

}  // namespace npurig::replay
