// Statistics of a tensor's numbers, in one pass. This is a target of its own, npurig_statistics.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "system/base/bytes.h"
#include "system/base/result.h"
#include "system/tensor/data_type.h"

namespace npurig {

namespace statistics {
struct BlockSummary;
}

// The parts of a complex element count as two numbers, and a bool as 0 or 1.
struct Statistics {
  std::uint64_t count = 0;  // The sum of the next six.
  std::uint64_t nan = 0;
  std::uint64_t positive_infinity = 0;
  std::uint64_t negative_infinity = 0;
  std::uint64_t zero = 0;
  std::uint64_t negative = 0;  // Finite.
  std::uint64_t positive = 0;  // Finite.

  // Of the finite numbers; absent if there is none. A long double holds any 64-bit integer.
  std::optional<long double> min;
  std::optional<long double> max;
  std::optional<double> mean;
  double l2_norm = 0;  // Of the finite numbers. Infinite only if a double cannot hold it.
};

// Takes a tensor in pieces. Sums are compensated, and neither overflow nor underflow.
class StatisticsAccumulator {
 public:
  static Result<StatisticsAccumulator> create(DataType type);  // Fails for an opaque type.

  // `bytes` need not be aligned, and may end in the middle of a number.
  void add(ByteView bytes);
  void add(const statistics::BlockSummary& block);

  // Of all whole numbers so far.
  [[nodiscard]] Statistics result() const;

 private:
  explicit StatisticsAccumulator(DataType type) : type_(type) {}
  void add_block(ByteView numbers);

  DataType type_;
  Statistics counts_;
  long double min_ = std::numeric_limits<long double>::infinity();
  long double max_ = -std::numeric_limits<long double>::infinity();
  long double sum_ = 0;
  long double sum_error_ = 0;
  long double squares_ = 0;
  std::array<std::byte, 8> partial_{};  // The start of a number whose end has yet to come.
  std::size_t partial_bytes_ = 0;
};

}  // namespace npurig
