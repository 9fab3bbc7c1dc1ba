// The order in which a MindSpore dump says that its iterations ran.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/debugger/names.h"

namespace npurig::debugger {

// The iterations in which a graph ran, one a line. The error names the line.
Result<std::vector<std::uint32_t>> parse_history(std::string_view text);

// Which iteration came before another. Reads each history file once. Not thread-safe.
class History {
 public:
  struct Previous {
    std::optional<std::uint32_t> iteration;
    bool lacks_file = false;  // A MindSpore dump has no history of this graph.
  };

  // With no history file, it is the iteration with the number before.
  Previous before(const Place& folder, std::uint32_t iteration);

  std::vector<std::string> errors;  // For history files that are bad, and so count as absent.

 private:
  std::map<std::string, std::optional<std::vector<std::uint32_t>>> by_path_;
};

}  // namespace npurig::debugger
