#include "system/tensor/small_float.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace npurig {
namespace {

// A rank counts the magnitudes of a type upwards from 0. Except in hifloat8 it equals the code.
struct Encoding {
  unsigned sign_bit;  // As a mask; 0 if there is none.
  int mantissa_bits;
  int bias;
  unsigned overflow_rank;  // One past the largest finite magnitude.
  bool has_infinity;       // At the overflow rank.
  unsigned nan_code;
};

constexpr Encoding encoding_of(DataType type) {
  switch (type) {
    case DataType::kFloat16: return {0x8000, 10, 15, 0x7C00, true, 0x7E00};
    case DataType::kBfloat16: return {0x8000, 7, 127, 0x7F80, true, 0x7FC0};
    case DataType::kFloat8E5m2: return {0x80, 2, 15, 0x7C, true, 0x7E};
    case DataType::kFloat8E4m3fn: return {0x80, 3, 7, 0x7F, false, 0x7F};
    case DataType::kFloat8E8m0: return {0, 0, 127, 0xFF, false, 0xFF};
    default: return {0x80, 0, 0, 0x7F, true, 0x80};  // hifloat8, whose fields vary in width.
  }
}

// Requires: within the normal range of a double.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// A prefix gives the widths of exponent and mantissa. The exponent is a sign and then a magnitude
// whose leading 1 is not stored.
double hifloat8_magnitude(unsigned code) {
  if (code == 0) return 0;
  if (code < 0x08) return power_of_two(static_cast<int>(code) - 23);
  const int exponent_bits = code >= 0x20 ? static_cast<int>(code >> 5) + 1 : code >= 0x10 ? 1 : 0;
  const int mantissa_bits = std::min(3, 5 - exponent_bits);
  int exponent = 0;
  if (exponent_bits > 0) {
    const unsigned top = 1U << (exponent_bits - 1);
    const unsigned field = code >> mantissa_bits;
    exponent = static_cast<int>(top | (field & (top - 1))) * ((field & top) != 0 ? -1 : 1);
  }
  const unsigned one = 1U << mantissa_bits;
  return (one | (code & (one - 1))) * power_of_two(exponent - mantissa_bits);
}

// Of a code without its sign, read as if no code stood for infinity or NaN.
double magnitude(DataType type, unsigned code) {
  if (type == DataType::kHifloat8) return hifloat8_magnitude(code);
  const Encoding encoding = encoding_of(type);
  const auto exponent = static_cast<int>(code >> encoding.mantissa_bits);
  if (type == DataType::kFloat8E8m0) return power_of_two(exponent - encoding.bias);
  const unsigned one = 1U << encoding.mantissa_bits;
  const unsigned significand = (code & (one - 1)) | (exponent == 0 ? 0 : one);
  return significand * power_of_two(std::max(exponent, 1) - encoding.bias - encoding.mantissa_bits);
}

unsigned code_at(DataType type, unsigned rank) {
  if (type != DataType::kHifloat8) return rank;
  static const auto ascending = [] {
    std::array<std::uint8_t, 128> codes{};
    std::iota(codes.begin(), codes.end(), 0);
    std::ranges::sort(codes, {}, hifloat8_magnitude);
    return codes;
  }();
  return ascending[rank];
}

unsigned nearest_rank(DataType type, double size) {
  const auto at = [type](unsigned rank) { return magnitude(type, code_at(type, rank)); };
  unsigned below = 0;
  unsigned above = encoding_of(type).overflow_rank;
  while (above - below > 1) {
    const unsigned middle = (below + above) / 2;
    (at(middle) <= size ? below : above) = middle;
  }
  const double tie = (at(below) + at(above)) / 2;
  if (size == tie) return code_at(type, below) % 2 == 0 ? below : above;
  return size < tie ? below : above;
}

}  // namespace

float decode_small_float(DataType type, std::uint16_t code) {
  if (type == DataType::kBfloat16) return std::bit_cast<float>(std::uint32_t{code} << 16);
  const Encoding encoding = encoding_of(type);
  const unsigned bare = code & ~encoding.sign_bit;
  const float sign = bare == code ? 1 : -1;
  if (encoding.has_infinity && bare == code_at(type, encoding.overflow_rank)) {
    return sign * std::numeric_limits<float>::infinity();
  }
  if (type == DataType::kHifloat8 ? code == encoding.nan_code : bare >= encoding.overflow_rank) {
    return std::numeric_limits<float>::quiet_NaN();
  }
  return sign * static_cast<float>(magnitude(type, bare));
}

std::optional<std::uint16_t> encode_small_float(DataType type, double value) {
  const Encoding encoding = encoding_of(type);
  if (std::isnan(value)) return encoding.nan_code;
  if (encoding.sign_bit == 0 && value <= 0) return std::nullopt;
  const unsigned rank = nearest_rank(type, std::abs(value));
  if (rank == encoding.overflow_rank && !(std::isinf(value) && encoding.has_infinity)) {
    return std::nullopt;
  }
  // The code that would be a negative zero is hifloat8's NaN.
  const bool negative = std::signbit(value) && (type != DataType::kHifloat8 || rank != 0);
  return code_at(type, rank) | (negative ? encoding.sign_bit : 0);
}

}  // namespace npurig
