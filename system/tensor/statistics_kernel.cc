#include "system/tensor/statistics_kernel.h"

#include <algorithm>
#include <limits>

#include "system/tensor/elements.h"

// Highway includes this file once for each instruction set. Those before AVX2 are left to the
// portable one, to save compile time.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "system/tensor/statistics_kernel.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace npurig::statistics::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, kMostLanes>;
using Floats = hn::Rebind<float, Doubles>;
using Words = hn::Rebind<std::int32_t, Doubles>;
using Counts = hn::Rebind<std::int64_t, Doubles>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Tag>
HWY_INLINE auto load_lanes(Tag tag, const std::byte* numbers) {
  alignas(64) std::array<hn::TFromD<Tag>, kMostLanes> lanes;
  std::memcpy(lanes.data(), numbers, hn::Lanes(tag) * sizeof lanes[0]);
  return hn::Load(tag, lanes.data());
}

template <class Number>
HWY_INLINE auto load_words(const std::byte* numbers) {
  return hn::PromoteTo(Words(), load_lanes(hn::Rebind<Number, Doubles>(), numbers));
}

// Highway's own conversion loses infinities and NaN where the processor has no instruction for it.
HWY_INLINE auto decode_float16(hn::Vec<Words> code) {
  const Words words;
  const auto size = hn::And(code, hn::Set(words, 0x7FFF));
  const auto moved = hn::ShiftLeft<13>(size);
  const auto tiny = hn::Mul(hn::ConvertTo(Floats(), size), hn::Set(Floats(), 0x1p-24F));
  auto bits = hn::Add(moved, hn::Set(words, (127 - 15) << 23));
  bits = hn::IfThenElse(hn::Lt(size, hn::Set(words, 0x400)), hn::BitCast(words, tiny), bits);
  bits = hn::IfThenElse(hn::Gt(size, hn::Set(words, 0x7BFF)),
                        hn::Or(moved, hn::Set(words, 0x7F800000)), bits);
  return hn::BitCast(Floats(), hn::Or(bits, hn::ShiftLeft<16>(hn::Xor(code, size))));
}

// The values of all codes of a type of one byte.
const std::array<double, 256>& byte_values(DataType type) {
  thread_local DataType known = DataType::kUndefined;
  thread_local std::array<double, 256> values;
  for (unsigned code = 0; type != known && code < values.size(); ++code) {
    const auto number = static_cast<std::byte>(code);
    values[code] = load_number(type, &number);
  }
  known = type;
  return values;
}

template <class Number>
void widen_each(const std::byte* numbers, std::size_t count, double* values) {
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<double>(load<Number>(numbers + (i * sizeof(Number))));
  }
}

// Requires: `count` is a multiple of kMostLanes.
void widen(DataType type, const std::byte* numbers, std::size_t count, double* values) {
  const Doubles doubles;
  const std::size_t width = number_bytes(type);
  const TypeKind kind = info(type).kind;
  const bool is_float = kind == TypeKind::kFloat || kind == TypeKind::kComplex;
  const bool is_signed = kind == TypeKind::kSigned;
  const auto by_vector = [&](auto narrow) HWY_ATTR {
    for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
      hn::Store(hn::PromoteTo(doubles, narrow(numbers + (i * width))), doubles, values + i);
    }
  };
  using At = const std::byte*;
  if (width == 1) {
    const std::array<double, 256>& table = byte_values(type);
    for (std::size_t i = 0; i < count; ++i)
      values[i] = table[static_cast<std::uint8_t>(numbers[i])];
  } else if (type == DataType::kBfloat16) {
    by_vector([](At at) HWY_ATTR {
      return hn::BitCast(Floats(), hn::ShiftLeft<16>(load_words<std::uint16_t>(at)));
    });
  } else if (width == 2 && is_float) {
    by_vector([](At at) HWY_ATTR { return decode_float16(load_words<std::uint16_t>(at)); });
  } else if (width == 2 && is_signed) {
    by_vector([](At at) HWY_ATTR { return load_words<std::int16_t>(at); });
  } else if (width == 2) {
    by_vector([](At at) HWY_ATTR { return load_words<std::uint16_t>(at); });
  } else if (width == 4 && is_float) {
    by_vector([](At at) HWY_ATTR { return load_lanes(Floats(), at); });
  } else if (width == 4 && is_signed) {
    by_vector([](At at) HWY_ATTR { return load_lanes(Words(), at); });
  } else if (width == 4) {
    widen_each<std::uint32_t>(numbers, count, values);
  } else if (is_float) {
    std::memcpy(values, numbers, count * width);
  } else {
    (is_signed ? widen_each<std::int64_t> : widen_each<std::uint64_t>)(numbers, count, values);
  }
}

HWY_INLINE auto counted(hn::Vec<Counts> counts, hn::Mask<Doubles> mask) {
  return hn::Sub(counts, hn::BitCast(Counts(), hn::VecFromMask(Doubles(), mask)));
}

HWY_INLINE std::uint64_t total(hn::Vec<Counts> counts) {
  return hn::GetLane(hn::SumOfLanes(Counts(), counts));
}

BlockSummary summarise_values(const double* values, std::size_t count) {
  const Doubles doubles;
  const auto zero = hn::Zero(doubles);
  const auto infinity = hn::Set(doubles, kInfinity);
  const auto minus_infinity = hn::Set(doubles, -kInfinity);
  auto min = infinity;
  auto max = minus_infinity;
  auto sum = zero;
  auto error = zero;
  auto squares = zero;
  auto above = hn::Zero(Counts());
  auto below = above;
  auto finite = above;
  auto negative = above;
  auto positive = above;
  for (std::size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const auto value = hn::Load(doubles, values + i);
    const auto is_finite = hn::Lt(hn::Abs(value), infinity);
    const auto term = hn::IfThenElseZero(is_finite, value);
    above = counted(above, hn::Eq(value, infinity));
    below = counted(below, hn::Eq(value, minus_infinity));
    finite = counted(finite, is_finite);
    negative = counted(negative, hn::Lt(term, zero));
    positive = counted(positive, hn::Gt(term, zero));
    min = hn::Min(min, hn::IfThenElse(is_finite, value, infinity));
    max = hn::Max(max, hn::IfThenElse(is_finite, value, minus_infinity));
    squares = hn::MulAdd(term, term, squares);
    // Knuth's two-sum, which finds exactly what the addition rounds away.
    const auto next = hn::Add(sum, term);
    const auto added = hn::Sub(next, sum);
    error = hn::Add(error, hn::Add(hn::Sub(sum, hn::Sub(next, added)), hn::Sub(term, added)));
    sum = next;
  }
  BlockSummary summary{.positive_infinity = total(above),
                       .negative_infinity = total(below),
                       .finite = total(finite),
                       .negative = total(negative),
                       .positive = total(positive),
                       .min = hn::GetLane(hn::MinOfLanes(doubles, min)),
                       .max = hn::GetLane(hn::MaxOfLanes(doubles, max)),
                       .squares = hn::GetLane(hn::SumOfLanes(doubles, squares))};
  hn::StoreU(sum, doubles, summary.sum_terms.data());
  hn::StoreU(error, doubles, summary.sum_terms.data() + kMostLanes);
  return summary;
}

void widen_all(DataType type, ByteView numbers, BlockValues& values) {
  const std::size_t width = number_bytes(type);
  const std::size_t count = numbers.size() / width;
  const std::size_t whole = count - (count % kMostLanes);
  if (whole > 0) widen(type, numbers.data(), whole, values.data());
  for (std::size_t i = whole; i < count; ++i) values[i] = load_number(type, &numbers[i * width]);
}

BlockSummary summarise(DataType type, ByteView numbers) {
  alignas(64) BlockValues values;
  widen_all(type, numbers, values);
  std::size_t filled = numbers.size() / number_bytes(type);
  // NaN changes nothing in a summary.
  while (filled % kMostLanes != 0) values[filled++] = std::numeric_limits<double>::quiet_NaN();
  return summarise_values(values.data(), filled);
}

}  // namespace
}  // namespace npurig::statistics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npurig::statistics {

HWY_EXPORT(summarise);  // NOLINT(modernize-avoid-c-arrays)
HWY_EXPORT(widen_all);  // NOLINT(modernize-avoid-c-arrays)

void widen_block(DataType type, ByteView numbers, BlockValues& values) {
  HWY_DYNAMIC_DISPATCH(widen_all)(type, numbers, values);
}

BlockSummary summarise_block(DataType type, ByteView numbers) {
  return HWY_DYNAMIC_DISPATCH(summarise)(type, numbers);
}

}  // namespace npurig::statistics
#endif
