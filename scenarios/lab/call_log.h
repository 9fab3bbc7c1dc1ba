// The log of a program's calls, from which `npurig record` makes a scenario.
//
// Each process appends to <folder>/<pid>. A line is a thread's id, the times at which a call began
// and ended, and the text of a scenario's step. A call that can block also gets a line when it
// begins, with 0 for its end. Handles are named by their value, as in "0x1f" and "qid:3".
#pragma once

#include <string>
#include <vector>

#include "scenarios/calls/parameters.h"
#include "scenarios/lab/passage.h"

namespace npurig::lab {

const std::vector<calls::Parameter>& parameters_for(abi::Function function);

// It does nothing for a null passage, or unless the environment names a folder.
class LoggedCall {
 public:
  explicit LoggedCall(const Passage* passage);
  void finish() const;  // Requires: the passage has its result.

 private:
  const Passage* passage_;
  std::int64_t began_ns_ = 0;
  std::string inputs_;
};

}  // namespace npurig::lab
