// One check of watchpoints against a dump.
#pragma once

#include "system/debugger/debugger.h"

namespace npurig::debugger {

struct CheckRequest {
  const std::string& root;
  const Options& options;
  const std::map<std::uint32_t, Watchpoint>& watchpoints;
  std::atomic<double>& progress;
  std::optional<std::uint32_t> iteration;  // As for Debugger::check. If absent, as for check_all,
  IterationFilter wanted;                  // with this filter.
  bool error_on_no_value = false;
};

Result<Report> run_check(const CheckRequest& request);

}  // namespace npurig::debugger
