// Fails each call of a scenario or a program in turn, and sorts what comes of it.
#pragma once

#include "scenarios/search/trial.h"

namespace npurig::search {

struct Sweep {
  engine::Order subject;
  std::uint64_t most_calls = 0;  // Of each function: the first so many, and the last.
  bool all_layers = false;       // Otherwise only the functions that the subject itself calls.
  bool has_timeout =
      false;  // Otherwise a program hangs if it takes much longer than without faults.
};

enum class Harm : std::uint8_t { kCrash, kHang, kMisuse, kLostData, kLeak };
std::string_view name_of(Harm harm);

struct WeakPoint {
  Harm harm;
  std::string rule;  // The text of the fault block.
  std::string function;
  std::string problem;
};

struct Swept {
  std::uint64_t runs = 0;
  std::uint64_t unreached = 0;  // Runs in which the call did not come, as with a poll.
  std::uint64_t left_out = 0;   // Calls past `most_calls`.
  std::vector<WeakPoint> points;
  std::vector<std::string> usual_leaks;  // Those of the run without a fault.
};

// Fails if the subject does not pass without a fault, or makes no call that can fail.
Result<Swept> sweep(const Sweep& sweep, engine::BatchOptions options, const Progress& progress);

}  // namespace npurig::search
