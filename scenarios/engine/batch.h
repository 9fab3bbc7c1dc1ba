// Several runs side by side, each in a process of its own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/engine/run.h"

namespace npurig::engine {

struct BatchOptions {
  RunOptions run;
  std::vector<std::string> fault_rules;
  unsigned jobs = 1;
  // Each run gets a new folder in this one. If it is empty, a temporary one that is then removed.
  std::string output_folder;
};

struct BatchResult {
  std::vector<Report> reports;
  int interrupted_by = 0;  // A signal. The runs that had not begun have no report.
};

// Runs the scenario files; an empty path stands for none. `on_report` hears of them in their order.
Result<BatchResult> run_batch(std::span<const std::string> paths, const BatchOptions& options,
                              const std::function<void(Report&)>& on_report);

}  // namespace npurig::engine
