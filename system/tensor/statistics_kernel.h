// The vector part of the statistics, compiled for several instruction sets and chosen at run time.
#pragma once

#include <array>
#include <cstdint>

#include "system/base/bytes.h"
#include "system/tensor/data_type.h"

namespace npurig::statistics {

constexpr std::size_t kBlockNumbers = 2048;  // As doubles they fit in the first-level cache.
constexpr std::size_t kMostLanes = 8;

// Of one block, with every number rounded to a double. What is not counted here is NaN.
struct BlockSummary {
  std::uint64_t positive_infinity = 0;
  std::uint64_t negative_infinity = 0;
  std::uint64_t finite = 0;
  std::uint64_t negative = 0;
  std::uint64_t positive = 0;
  double min = 0;
  double max = 0;
  std::array<double, 2 * kMostLanes> sum_terms{};  // Each lane's sum, and its rounding errors.
  double squares = 0;
};

// Requires: a type that is not opaque, and at most kBlockNumbers whole numbers.
BlockSummary summarise_block(DataType type, ByteView numbers);

using BlockValues = std::array<double, kBlockNumbers>;

// Rounds each number to a double. Requires: the same, and `values` aligned to 64 bytes.
void widen_block(DataType type, ByteView numbers, BlockValues& values);

}  // namespace npurig::statistics
