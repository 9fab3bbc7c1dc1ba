// A search of a whole dump as a person states it, for `npudump watch` and for scenarios.
#pragma once

#include <string>

#include "system/debugger/debugger.h"

namespace npurig::debugger {

struct Search {
  std::string conditions;  // For parse_conditions. Empty for any NaN or Inf.
  bool first = false;      // As Debugger::first_non_finite. It takes no conditions and no node.
  Selection selection;
};

struct SearchResult : Report {
  // Verdicts that lacked a previous tensor to compare with, as in a first step. They are not hits.
  std::uint64_t unjudged = 0;
};

// Looks at the inputs and outputs of every run. So that a gate that looked at nothing cannot
// pass, it fails if it finds no tensor, and a condition that fits none is among the errors.
Result<SearchResult> search(const std::string& root, const Search& search, std::size_t threads);

// "step 3, rank 0: conv1 output 0".
std::string describe(const TensorId& id);
// "max_gt, 7 against 5".
std::string describe_condition(const Hit& hit);

}  // namespace npurig::debugger
