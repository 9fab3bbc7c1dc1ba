// The vector part of the statistics, compiled for several instruction sets and chosen at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "system/base/bytes.h"
#include "system/tensor/data_type.h"

namespace npurig::statistics {

constexpr std::size_t kBlockNumbers = 2048;  // As doubles they fit in the first-level cache.
constexpr std::size_t kSummaryNumbers = 8192;

// Knuth's two-sum: `error` collects exactly what the additions to `sum` round away.
#define NPURIG_ADD_EXACTLY(sum, error, term)                           \
  do {                                                                 \
    const auto next = (sum) + (term);                                  \
    const auto added = next - (sum);                                   \
    (error) = (error) + (((sum) - (next - added)) + ((term) - added)); \
    (sum) = next;                                                      \
  } while (false)

// What is not counted here is NaN. All else is of the finite numbers.
struct BlockSummary {
  std::size_t count = 0;
  std::size_t positive_infinity = 0;
  std::size_t negative_infinity = 0;
  std::size_t finite = 0;
  std::size_t negative = 0;
  std::size_t positive = 0;
  long double min = 0;
  long double max = 0;
  long double sum = 0;
  long double sum_error = 0;
  long double squares = 0;
  bool fits_doubles = true;  // Whether doubles hold the numbers, and the sums of their squares.
};

// What to work out from numbers x and y at the same places, and from two constants a and b. The
// relative distance is abs((x - y) / y), with a added to both where y is 0.
enum class Formula : std::uint8_t {
  kSumOfSizes,
  kSumOfOffsets,         // x - a
  kSumOfSquaredOffsets,  // (x - a)^2
  kCountBetween,         // a <= x <= b
  kSumOfProducts,
  kSumOfDistances,
  kSumOfSquaredDistances,
  kLargestDistance,
  kCountApart,  // abs(x - y) > a + b * abs(y)
  kSumOfRelativeDistances,
  kLargestRelativeDistance,
  kCountRelativelyNear,  // The relative distance is below b.
};

template <class Real>
struct Operands {
  const Real* x;
  const Real* y;
  std::size_t count;
  Real a;
  Real b;
};

struct Kernel {
  std::string_view name;
  // Requires: a type that is not opaque, and at most kSummaryNumbers whole numbers. Unless `values`
  // is null, it gets each number rounded, with 0 for NaN and Inf.
  BlockSummary (*summarise)(DataType type, ByteView numbers, double* values);
  double (*evaluate)(Formula formula, const Operands<double>& operands);
};

// Those that this processor can run, the best first.
std::span<const Kernel> supported_kernels();
// The one in use, which is the best unless a test has put another here.
const Kernel*& kernel();

// For numbers that do not fit doubles.
long double evaluate_exactly(Formula formula, const Operands<long double>& operands);

}  // namespace npurig::statistics
