// Which steps to dump.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "system/base/result.h"

namespace npurig {

class StepList {
 public:
  StepList() = default;  // Every step.

  // Items N or A-B (inclusive), separated by "|" or "_", with blanks allowed around numbers:
  // "0|5|10-20". Empty text means every step. The error names the item that is wrong, which a
  // range with A above B is too.
  static Result<StepList> parse(std::string_view text);

  [[nodiscard]] bool contains(std::uint64_t step) const;

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges_;
};

}  // namespace npurig
