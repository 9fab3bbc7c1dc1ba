// What a watchpoint needs to know of a tensor, and what it makes of that. Everything here requires
// a valid watchpoint.
#pragma once

#include "system/debugger/measure.h"
#include "system/debugger/watchpoint.h"

namespace npurig::debugger {

struct Verdict {
  bool hit = false;
  std::uint32_t error_code = 0;
  std::vector<Parameter> parameters;
};

bool needs_previous(Condition condition);

// Whether that is all that keeps a tensor from being judged.
inline bool lacks_previous(std::uint32_t error_code) {
  return error_code == kNoPrevious || error_code == kNoHistory;
}

// Asks for the quantities that `judge` will look at.
void request_quantities(const Watchpoint& watchpoint, Measures& measures);

// Requires: the requested quantities are measured, of at least one number. Not for kIsOverflow.
Verdict judge(const Watchpoint& watchpoint, const Measures& measures);

}  // namespace npurig::debugger
