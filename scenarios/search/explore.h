// Runs generated scenarios, or one scenario on many seeds, until one fails.
#pragma once

#include <optional>
#include <set>

#include "scenarios/search/trial.h"

namespace npurig::search {

struct Exploration {
  engine::Order subject;  // With no path, scenarios are generated.
  std::uint64_t seed = 1;
  std::uint64_t runs = 0;
  std::chrono::nanoseconds time = device::kNever;  // It starts no run after this long.
};

struct Explored {
  std::uint64_t runs = 0;
  std::uint64_t repeated = 0;  // Of those, to see that they give the same digest.
  std::uint64_t orders = 0;    // Distinct digests.
  std::uint64_t digest = 0;    // Of all runs together.
  std::vector<std::string> unreached_kinds;
  std::vector<int> unreached_codes;  // Of those that the function table lists.

  std::optional<Finding> finding;
  std::string mismatch;  // If the finding is a scenario that gave two digests: those.
};

Result<Explored> explore(const Exploration& exploration, engine::BatchOptions options,
                         const Progress& progress);

}  // namespace npurig::search
