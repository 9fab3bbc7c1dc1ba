// All quantities of a tensor, in one pass over it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "system/tensor/statistics.h"

namespace npurig::debugger {

class TensorReader;

struct Range {
  double start = 0;  // Both inclusive.
  double end = 0;

  auto operator<=>(const Range&) const = default;
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;

  auto operator<=>(const Tolerance&) const = default;
};

struct Change {
  long double abs_mean = 0;  // Of the differences from the previous tensor.
  long double previous_abs_mean = 0;
};

struct Measures {
  Statistics statistics;
  bool of_integers = false;

  // These are measured only if they are present beforehand, and mean nothing unless every number
  // is finite.
  std::optional<double> abs_mean;
  std::optional<double> deviation;  // Of a sample, and 0 for one number.
  std::map<Range, std::uint64_t> in_range;
  std::map<Tolerance, bool> all_close;

  // Absent unless there is a previous tensor, with as many elements and numbers, all finite.
  std::optional<Change> change;
};

// Reads both to their ends. `previous` may be null. Requires: `current` is not of an opaque type.
void measure(TensorReader& current, TensorReader* previous, Measures& measures);

}  // namespace npurig::debugger
