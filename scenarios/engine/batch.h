// Several runs side by side, each in a process of its own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/engine/run.h"

namespace npurig::engine {

// One run to be made.
struct Order {
  std::string path;                 // Empty for no scenario.
  std::optional<std::string> text;  // In place of the content of that file.
  std::vector<std::string> fault_rules;
  std::optional<std::uint64_t> seed;
};

struct BatchOptions {
  RunOptions run;
  unsigned jobs = 1;
  // Each run gets a new folder in this one. If it is empty, a temporary one that is then removed.
  std::string output_folder;
  bool has_small_files = false;  // Then the temporary ones are kept in memory, if that can be done.
};

bool is_interruption(const Error& error);

// Parses and validates it, for a run with a program or without one.
Result<std::unique_ptr<Script>> script_of(const Order& order, const RunOptions& options);

// Makes the runs that `next` orders, until it gives none. `on_report` hears of them in that order.
// A signal ends it early, with an error that is_interruption, whose code is the signal.
Result<> run_batch(const std::function<std::optional<Order>()>& next, const BatchOptions& options,
                   const std::function<void(Report&)>& on_report);

// The same for a list.
Result<std::vector<Report>> run_all(std::span<const Order> orders, const BatchOptions& options);

}  // namespace npurig::engine
