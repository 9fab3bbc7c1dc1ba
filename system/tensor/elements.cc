#include "system/tensor/elements.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "system/tensor/small_float.h"

namespace npurig {
namespace {

// Half-way from the largest float32 to 2^128.
constexpr double kFloat32Overflow = 0x1.ffffffp127;

// The type of one number: for a complex type, that of its parts.
DataType number_type(DataType type) {
  switch (type) {
    case DataType::kComplex32: return DataType::kFloat16;
    case DataType::kComplex64: return DataType::kFloat32;
    case DataType::kComplex128: return DataType::kFloat64;
    default: return type;
  }
}

bool holds_floats(DataType type) { return info(number_type(type)).kind == TypeKind::kFloat; }

std::uint64_t load_bits(DataType type, const std::byte* number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, number, number_bytes(type));
  return bits;
}

std::int64_t load_signed(DataType type, const std::byte* number) {
  const unsigned unused_bits = 64 - info(type).bits;
  return static_cast<std::int64_t>(load_bits(type, number) << unused_bits) >> unused_bits;
}

Result<> store_float(DataType type, double value, std::byte* number) {
  const DataType part = number_type(type);
  if (part == DataType::kFloat64) {
    store(number, value);
    return {};
  }
  if (part == DataType::kFloat32) {
    if (!std::isfinite(value) || std::abs(value) < kFloat32Overflow) {
      store(number, static_cast<float>(value));
      return {};
    }
  } else if (const auto code = encode_small_float(part, value)) {
    std::memcpy(number, &*code, number_bytes(type));
    return {};
  }
  return fail("{} is outside the range of {}", value, info(type).name);
}

// A double that rounds to any narrower type as `size` itself does. The bits that do not fit are
// folded into the last one that does, so that dropping them cannot make a tie.
double keeping_remainder(std::uint64_t size) {
  const int excess_bits = std::max(11 - std::countl_zero(size), 0);
  const std::uint64_t last_bit = std::uint64_t{1} << excess_bits;
  const std::uint64_t remainder = size & (last_bit - 1);
  return static_cast<double>(remainder == 0 ? size : (size - remainder) | last_bit);
}

Result<> store_whole(DataType type, bool negative, std::uint64_t size, std::byte* number) {
  if (holds_floats(type)) {
    const double value = number_type(type) == DataType::kFloat64 ? static_cast<double>(size)
                                                                 : keeping_remainder(size);
    return store_float(type, negative ? -value : value, number);
  }
  const bool is_signed = info(type).kind == TypeKind::kSigned;
  const unsigned value_bits = type == DataType::kBool ? 1 : info(type).bits - (is_signed ? 1 : 0);
  const std::uint64_t largest = UINT64_MAX >> (64 - value_bits);
  const std::uint64_t largest_negative = is_signed ? largest + 1 : 0;
  if (size > (negative ? largest_negative : largest)) {
    return fail("{}{} is outside the range of {}", negative ? "-" : "", size, info(type).name);
  }
  const std::uint64_t bits = negative ? 0 - size : size;
  std::memcpy(number, &bits, number_bytes(type));
  return {};
}

std::string format_float(DataType type, const std::byte* number) {
  const double value = load_number(type, number);
  if (std::isnan(value)) return "nan";
  if (type == DataType::kFloat32) return fmt::format("{}", static_cast<float>(value));
  std::string exact = fmt::format("{}", value);
  if (type == DataType::kFloat64 || std::isinf(value)) return exact;
  // Five digits tell apart all numbers of 16 bits.
  for (int digits = 1; digits <= 5; ++digits) {
    const std::string text = fmt::format("{:.{}e}", value, digits - 1);
    double rounded = 0;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    if (encode_small_float(type, rounded) != load_bits(type, number)) continue;
    // "450" would identify 448 too, but is no shorter.
    std::string brief = fmt::format("{}", rounded);
    if (brief.size() < exact.size()) return brief;
    break;
  }
  return exact;
}

}  // namespace

std::size_t number_bytes(DataType type) { return info(number_type(type)).bits / 8; }

double load_number(DataType type, const std::byte* number) {
  const DataType part = number_type(type);
  if (part == DataType::kFloat64) return load<double>(number);
  if (part == DataType::kFloat32) return load<float>(number);
  const std::uint64_t bits = load_bits(part, number);
  switch (info(part).kind) {
    case TypeKind::kFloat: return decode_small_float(part, static_cast<std::uint16_t>(bits));
    case TypeKind::kSigned: return static_cast<double>(load_signed(part, number));
    case TypeKind::kBool: return bits == 0 ? 0 : 1;
    default: return static_cast<double>(bits);
  }
}

Result<> store_number(DataType type, double value, std::byte* number) {
  if (holds_floats(type)) return store_float(type, value, number);
  if (value != std::trunc(value)) {
    return fail("{} is not a whole number, which {} needs", value, info(type).name);
  }
  if (std::abs(value) >= 0x1p64) {
    return fail("{} is outside the range of {}", value, info(type).name);
  }
  return store_whole(type, value < 0, static_cast<std::uint64_t>(std::abs(value)), number);
}

Result<> store_integer(DataType type, std::int64_t value, std::byte* number) {
  const auto bits = static_cast<std::uint64_t>(value);
  return store_whole(type, value < 0, value < 0 ? 0 - bits : bits, number);
}

Result<> store_unsigned(DataType type, std::uint64_t value, std::byte* number) {
  return store_whole(type, false, value, number);
}

std::string format_element(DataType type, const std::byte* element) {
  switch (info(type).kind) {
    case TypeKind::kBool: return load_bits(type, element) == 0 ? "false" : "true";
    case TypeKind::kSigned: return std::to_string(load_signed(type, element));
    case TypeKind::kFloat: return format_float(type, element);
    case TypeKind::kComplex: {
      const std::string imaginary = format_float(number_type(type), element + number_bytes(type));
      return fmt::format("({}{}{}j)", format_float(number_type(type), element),
                         imaginary.starts_with('-') ? "" : "+", imaginary);
    }
    default: return std::to_string(load_bits(type, element));
  }
}

}  // namespace npurig
