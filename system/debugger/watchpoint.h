// Watchpoints: which tensors to look at, and what counts as a hit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"

namespace npurig::debugger {

// The values are MindSpore's.
enum class Condition : std::int32_t {
  kHasNan = 0,
  kHasInf = 1,
  kIsOverflow = 2,  // The device wrote an overflow file for the op. Values play no part.
  kMaxGt = 3,
  kMaxLt = 4,
  kMinGt = 5,
  kMinLt = 6,
  kMaxMinGt = 7,
  kMaxMinLt = 8,
  kMeanGt = 9,
  kMeanLt = 10,
  kSdGt = 11,
  kSdLt = 12,
  kGeneralOverflow = 13,
  kInit = 14,
  kTooLarge = 15,
  kTooSmall = 16,
  kAllZero = 17,
  kChangeTooLarge = 18,
  kChangeTooSmall = 19,
  kNotChanged = 20,
  kRange = 21,
};

// Why a condition could not be judged. The values are MindSpore's. Its 8, for a tensor above the
// memory limit, has no use here.
enum ErrorBit : std::uint32_t {
  kHoldsNan = 1,
  kHoldsInf = 2,
  kNoPrevious = 4,  // Also if the previous tensor has another size, or holds NaN or Inf.
  kNoHistory = 16,  // In place of kNoPrevious, if a MindSpore dump lacks the graph's history too.
  kNoValue = 32,    // The tensor has no numbers.
};

struct Parameter {
  std::string name;
  bool disabled = false;
  double value = 0;
  bool hit = false;                    // Set by a check,
  std::optional<double> actual_value;  // as this is, if the parameter was judged.
};

struct WatchedNode {
  std::string name = "*";                               // "*" is every node.
  std::optional<std::vector<std::uint32_t>> rank_ids;   // Absent means all.
  std::optional<std::vector<std::uint32_t>> graph_ids;  // Absent means all.
  bool is_output = true;                                // Its outputs, or else its inputs.
};

struct Watchpoint {
  Condition condition = Condition::kGeneralOverflow;
  std::vector<Parameter> parameters;  // In any order. One that is absent is disabled.
  std::vector<WatchedNode> nodes;
};

// Fails for an unknown condition, and for a parameter that is foreign to it, repeated, or NaN.
Result<> validate(const Watchpoint& watchpoint);

// "has_nan", "too_large". Requires: a known condition.
std::string_view condition_name(Condition condition);

// Watchpoints with no nodes, from text like "has_nan,max_gt=100,too_large:abs_mean_gt=5:max_gt=9".
// "=" directly after a condition sets its first parameter. Also refuses one that could never hit.
Result<std::vector<Watchpoint>> parse_conditions(std::string_view text);

}  // namespace npurig::debugger
