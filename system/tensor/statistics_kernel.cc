// One pass over a block takes its counts and extremes from the numbers' codes, as integers, and its
// sums in doubles.
#include "system/tensor/statistics_kernel.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "system/tensor/elements.h"

// Highway includes this file once for each instruction set. AVX3 is its name for AVX-512, and
// NEON is part of every AArch64 processor.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_DISABLE_PCLMUL_AES
#ifndef __x86_64__
#define HWY_COMPILE_ONLY_STATIC
#endif
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "system/tensor/statistics_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace npurig::statistics::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using One = hn::CappedTag<double, 1>;

#include "system/tensor/statistics_formulas.h"

template <class Tag>
HWY_INLINE auto load_lanes(Tag tag, const std::byte* numbers) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(tag, load<hn::TFromD<Tag>>(numbers));
#else
  return hn::BitCast(tag, hn::LoadU(hn::Repartition<std::uint8_t, Tag>(),
                                    reinterpret_cast<const std::uint8_t*>(numbers)));
#endif
}

template <class Code, int Digits>
struct Float {
  using Key = Code;
  static constexpr bool kIsFloat = true;
  static constexpr int kDigits = Digits;  // With the hidden one.
  static constexpr Key kSizeBits = std::numeric_limits<Key>::max();
  static constexpr Key kInfinity = kSizeBits >> (kDigits - 1) << (kDigits - 1);

  // Requires: finite numbers.
  template <class Doubles>
  static HWY_INLINE auto widen(Doubles doubles, const std::byte* numbers) {
    const hn::Rebind<float, Doubles> floats;
    const hn::Rebind<std::uint16_t, Doubles> codes;
    if constexpr (kDigits == 53) {
      return load_lanes(doubles, numbers);
    } else if constexpr (kDigits == 24) {
      return hn::PromoteTo(doubles, load_lanes(floats, numbers));
    } else if constexpr (kDigits == 11) {
      const hn::Rebind<hwy::float16_t, Doubles> halves;
      return hn::PromoteTo(doubles,
                           hn::PromoteTo(floats, hn::BitCast(halves, load_lanes(codes, numbers))));
    } else {
      const hn::Rebind<std::int32_t, Doubles> words;
      const auto bits = hn::ShiftLeft<16>(hn::PromoteTo(words, load_lanes(codes, numbers)));
      return hn::PromoteTo(doubles, hn::BitCast(floats, bits));
    }
  }
  static long double value_of(Key code) {
    return hn::GetLane(widen(One(), object_bytes(code).data()));
  }
};

template <class Number, bool IsBool = false>
struct Integer {
  using Key = std::make_signed_t<Number>;
  static constexpr bool kIsFloat = false;
  static constexpr Key kZero = std::is_signed_v<Number> ? 0 : std::numeric_limits<Key>::min();

  // A signed key that sorts as the numbers do.
  template <class Tag>
  static HWY_INLINE auto key(Tag tag, hn::Vec<Tag> code) {
    const auto key = hn::Xor(code, hn::Set(tag, kZero));
    return IsBool ? hn::Min(key, hn::Set(tag, static_cast<Key>(kZero + 1))) : key;
  }
  template <class Doubles>
  static HWY_INLINE auto widen(Doubles doubles, const std::byte* numbers) {
    const hn::Rebind<std::int32_t, Doubles> words;
    if constexpr (sizeof(Number) == 4) {
      return hn::PromoteTo(doubles, key(words, load_lanes(words, numbers))) -
             hn::Set(doubles, kZero);
    } else {
      const auto wide = hn::PromoteTo(words, load_lanes(hn::Rebind<Number, Doubles>(), numbers));
      return hn::PromoteTo(doubles, IsBool ? hn::Min(wide, hn::Set(words, 1)) : wide);
    }
  }
  // For 64 bits, which take two doubles. Each half is put under a fixed exponent.
  template <class Doubles>
  static HWY_INLINE auto widen_half(Doubles doubles, const std::byte* numbers, bool upper) {
    constexpr bool kIsSigned = std::is_signed_v<Number>;
    const hn::Rebind<std::uint64_t, Doubles> longs;
    const auto code =
        hn::Xor(load_lanes(longs, numbers), hn::Set(longs, kIsSigned ? 1ULL << 63 : 0));
    const auto half = upper ? hn::ShiftRight<32>(code) : hn::And(code, hn::Set(longs, ~0U));
    const double base = upper ? 0x1p84 : 0x1p52;
    return hn::Or(hn::BitCast(doubles, half), hn::Set(doubles, base)) -
           hn::Set(doubles, upper && kIsSigned ? base + 0x1p63 : base);
  }
  static long double value_of(Key key) { return static_cast<Number>(key ^ kZero); }
};

// What a pass copes with. Each is slower than the one before, and gives the same where both apply.
enum class Care : std::uint8_t { kNone, kRoundedSums, kNonFinite };

// What passes over the parts of a block have found.
template <class Key>
struct Totals {
  // Of the keys of integers. For floats, `highest` is of the codes, and `lowest` is one below the
  // least code of a size other than 0.
  Key lowest = std::numeric_limits<Key>::max();
  Key highest = std::numeric_limits<Key>::min();
  std::make_unsigned_t<Key> deepest = 0;  // The highest code as unsigned: the most negative float.
  std::size_t negative = 0;
  std::size_t positive = 0;
  std::size_t non_finite = 0;
  std::size_t positive_infinity = 0;
  std::size_t negative_infinity = 0;
  double sum = 0;
  double error = 0;
  double squares = 0;
};

template <class Tag>
HWY_INLINE auto lanes_of(Tag tag, hn::Vec<Tag> vector) {
  std::array<hn::TFromD<Tag>, hn::MaxLanes(Tag())> lanes;
  hn::StoreU(vector, tag, lanes.data());
  return lanes;
}

// Counts in the lanes of a vector, unless they are too narrow for that.
template <class Tag>
struct Counter {
  hn::Vec<Tag> lanes;
  std::size_t count = 0;

  HWY_INLINE void add(hn::Mask<Tag> mask) {
    if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
      count += hn::CountTrue(Tag(), mask);
    } else {
      lanes = hn::Sub(lanes, hn::VecFromMask(Tag(), mask));
    }
  }
  HWY_INLINE std::size_t total() const {
    std::size_t all = count;
    for (const auto lane : lanes_of(Tag(), lanes)) all += static_cast<std::size_t>(+lane);
    return all;
  }
};

template <class Kind, Care Level, class Doubles>
struct Sums {
  hn::Vec<Doubles> sum;
  hn::Vec<Doubles> error;
  hn::Vec<Doubles> squares;

  HWY_INLINE auto add(const std::byte* numbers) {
    hn::Vec<Doubles> value;
    if constexpr (!Kind::kIsFloat && sizeof(typename Kind::Key) == 8) {
      const auto upper = Kind::widen_half(Doubles(), numbers, true);
      const auto lower = Kind::widen_half(Doubles(), numbers, false);
      value = upper + lower;
      sum = sum + upper;
      error = error + lower;
    } else if constexpr (Level == Care::kNone) {
      value = Kind::widen(Doubles(), numbers);
      sum = sum + value;
    } else {
      value = Kind::widen(Doubles(), numbers);
      NPURIG_ADD_EXACTLY(sum, error, value);
    }
    squares = hn::MulAdd(value, value, squares);
    return value;
  }
  HWY_INLINE void add_to(Totals<typename Kind::Key>& totals) const {
    for (const double lane : lanes_of(Doubles(), sum)) {
      NPURIG_ADD_EXACTLY(totals.sum, totals.error, lane);
    }
    totals.error += hn::GetLane(hn::SumOfLanes(Doubles(), error));
    totals.squares += hn::GetLane(hn::SumOfLanes(Doubles(), squares));
  }
};

// Takes whole vectors from number `at` on, and returns where it stopped.
template <class Kind, Care Level, class Tag, class Doubles, class Key = typename Kind::Key>
HWY_NOINLINE std::size_t pass(ByteView numbers, std::size_t at, double* values,
                              Totals<Key>& totals) {
  constexpr Tag kTag;
  constexpr hn::RebindToUnsigned<Tag> kUnsigned;
  constexpr std::size_t kLanes = hn::MaxLanes(kTag);
  constexpr std::size_t kPartLanes = hn::MaxLanes(Doubles());
  const auto top = hn::Set(kTag, std::numeric_limits<Key>::max());
  const auto bottom = hn::Set(kTag, std::numeric_limits<Key>::min());
  auto lowest = top;
  auto highest = bottom;
  auto deepest = hn::Zero(kUnsigned);
  Counter<Tag> negative{hn::Zero(kTag)};
  auto positive = negative;
  auto non_finite = negative;
  auto above = negative;
  auto below = negative;
  Sums<Kind, Level, Doubles> even{hn::Zero(Doubles()), hn::Zero(Doubles()), hn::Zero(Doubles())};
  auto odd = even;
  std::array<Key, kLanes> cleaned;

  for (const std::size_t end = numbers.size() / sizeof(Key) / kLanes * kLanes; at < end;
       at += kLanes) {
    const std::byte* from = numbers.data() + (at * sizeof(Key));
    // The processor's own prefetching stops at the end of each page.
    __builtin_prefetch(
        reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + 2048));
    auto code = load_lanes(kTag, from);
    if constexpr (Level == Care::kNonFinite) {
      const auto infinity = hn::Set(kTag, Kind::kInfinity);
      const auto skips = hn::Gt(hn::And(code, top), hn::Set(kTag, Key{Kind::kInfinity - 1}));
      non_finite.add(skips);
      above.add(hn::Eq(code, infinity));
      below.add(hn::Eq(code, hn::Or(infinity, bottom)));
      code = hn::IfThenZeroElse(skips, code);
      hn::StoreU(code, kTag, cleaned.data());
      from = object_bytes(cleaned).data();
    }
    if constexpr (Kind::kIsFloat) {
      // One below either zero has all size bits set, and one below -0 is positive.
      const auto before = hn::Sub(code, hn::Set(kTag, 1));
      lowest = hn::Min(lowest, hn::And(before, top));
      highest = hn::Max(highest, code);
      deepest = hn::Max(deepest, hn::BitCast(kUnsigned, code));
      negative.add(hn::Lt(before, hn::Set(kTag, -1)));
      positive.add(hn::Gt(code, hn::Zero(kTag)));
    } else {
      const auto key = Kind::key(kTag, code);
      lowest = hn::Min(lowest, key);
      highest = hn::Max(highest, key);
      negative.add(hn::Lt(key, hn::Set(kTag, Kind::kZero)));
      positive.add(hn::Gt(key, hn::Set(kTag, Kind::kZero)));
    }

#pragma GCC unroll 8
    for (std::size_t part = 0; part < kLanes / kPartLanes; ++part) {
      const auto value = (part % 2 == 0 ? even : odd).add(from + (part * kPartLanes * sizeof(Key)));
      if (__builtin_expect(values != nullptr, 0))
        hn::StoreU(value, Doubles(), values + at + (part * kPartLanes));
    }
  }
  for (const Key lane : lanes_of(kTag, lowest)) totals.lowest = std::min(totals.lowest, lane);
  for (const Key lane : lanes_of(kTag, highest)) totals.highest = std::max(totals.highest, lane);
  for (const auto lane : lanes_of(kUnsigned, deepest))
    totals.deepest = std::max(totals.deepest, lane);
  totals.negative += negative.total();
  totals.positive += positive.total();
  totals.non_finite += non_finite.total();
  totals.positive_infinity += above.total();
  totals.negative_infinity += below.total();
  even.add_to(totals);
  odd.add_to(totals);
  return at;
}

template <class Kind, Care Level, class Key = typename Kind::Key>
Totals<Key> total_up(ByteView numbers, double* values) {
  Totals<Key> totals;
  const std::size_t done =
      pass<Kind, Level, hn::ScalableTag<Key>, hn::ScalableTag<double>>(numbers, 0, values, totals);
  if (done * sizeof(Key) < numbers.size()) {
    pass<Kind, Level, hn::CappedTag<Key, 1>, One>(numbers, done, values, totals);
  }
  return totals;
}

// All but the extremes.
template <class Key>
BlockSummary summary_of(const Totals<Key>& totals, ByteView numbers) {
  const std::size_t count = numbers.size() / sizeof(Key);
  return {.count = count,
          .positive_infinity = totals.positive_infinity,
          .negative_infinity = totals.negative_infinity,
          .finite = count - totals.non_finite,
          .negative = totals.negative,
          .positive = totals.positive,

          .sum = totals.sum,
          .sum_error = totals.error,
          .squares = totals.squares};
}

template <class Kind>
BlockSummary summarise_integers(ByteView numbers, double* values) {
  const auto totals = total_up<Kind, Care::kNone>(numbers, values);
  BlockSummary summary = summary_of(totals, numbers);
  summary.min = Kind::value_of(totals.lowest);
  summary.max = Kind::value_of(totals.highest);
  summary.fits_doubles = summary.min > -0x1p52 && summary.max < 0x1p52;
  return summary;
}

template <class Kind, class Key = typename Kind::Key>
Care care_needed(const Totals<Key>& totals) {
  const std::int64_t largest =
      std::max<std::int64_t>(totals.highest, totals.deepest & Kind::kSizeBits);
  if (totals.non_finite > 0 || largest >= Kind::kInfinity) return Care::kNonFinite;
  // Plain sums are exact if the digits of all numbers, and the carries, span at most a double's.
  const auto exponent = [](std::int64_t size) { return size >> (Kind::kDigits - 1); };
  const std::int64_t span =
      exponent(largest) - exponent(totals.lowest) + Kind::kDigits +
      std::bit_width((kSummaryNumbers / hn::MaxLanes(hn::ScalableTag<double>())) - 1);
  return sizeof(Key) < 8 && span <= std::numeric_limits<double>::digits ? Care::kNone
                                                                        : Care::kRoundedSums;
}

void add_extreme_doubles(ByteView numbers, BlockSummary& summary) {
  summary.sum = summary.sum_error = summary.squares = 0;
  for (std::size_t at = 0; at < numbers.size(); at += sizeof(double)) {
    const long double value = load<double>(&numbers[at]);
    if (!std::isfinite(value)) continue;
    summary.squares += value * value;
    NPURIG_ADD_EXACTLY(summary.sum, summary.sum_error, value);
  }
}

template <class Kind>
BlockSummary summarise_floats(ByteView numbers, double* values) {
  using Key = typename Kind::Key;
  thread_local Care last_needed = Care::kNone;  // A block is usually like the one before.
  Totals<Key> totals;
  Care taken{};
  do {
    taken = last_needed;
    totals = taken == Care::kNone          ? total_up<Kind, Care::kNone>(numbers, values)
             : taken == Care::kRoundedSums ? total_up<Kind, Care::kRoundedSums>(numbers, values)
                                           : total_up<Kind, Care::kNonFinite>(numbers, values);
    last_needed = care_needed<Kind>(totals);
  } while (last_needed > taken);

  BlockSummary summary = summary_of(totals, numbers);
  const bool has_zero = summary.finite > summary.negative + summary.positive;
  const long double least_size =
      has_zero || summary.finite == 0 ? 0 : Kind::value_of(static_cast<Key>(totals.lowest + 1));
  summary.min =
      summary.negative > 0 ? Kind::value_of(static_cast<Key>(totals.deepest)) : least_size;
  summary.max = summary.positive > 0 ? Kind::value_of(totals.highest) : -least_size;
  if constexpr (sizeof(Key) == 8) {
    const long double largest = std::max(-summary.min, summary.max);
    summary.fits_doubles = largest == 0 || (largest > 0x1p-450 && largest < 0x1p500);
    if (!summary.fits_doubles) add_extreme_doubles(numbers, summary);
  }
  return summary;
}

BlockSummary summarise_byte_floats(DataType type, ByteView numbers, double* values) {
  thread_local DataType known = DataType::kUndefined;
  thread_local std::array<float, 256> value_of_code;
  for (unsigned code = 0; type != known && code < value_of_code.size(); ++code) {
    const auto number = static_cast<std::byte>(code);
    value_of_code[code] = static_cast<float>(load_number(type, &number));
  }
  known = type;
  std::array<float, kSummaryNumbers> floats;
  std::ranges::transform(numbers, floats.begin(), [table = value_of_code.data()](std::byte code) {
    return table[std::to_integer<std::uint8_t>(code)];
  });
  return summarise_floats<Float<std::int32_t, 24>>(
      std::as_bytes(std::span(floats).first(numbers.size())), values);
}

template <class Signed>
BlockSummary summarise_either_sign(TypeKind kind, ByteView numbers, double* values) {
  return kind == TypeKind::kSigned
             ? summarise_integers<Integer<Signed>>(numbers, values)
             : summarise_integers<Integer<std::make_unsigned_t<Signed>>>(numbers, values);
}

BlockSummary summarise(DataType type, ByteView numbers, double* values) {
  const std::size_t width = number_bytes(type);
  const TypeKind kind = info(type).kind;
  if (kind == TypeKind::kBool) {
    return summarise_integers<Integer<std::uint8_t, true>>(numbers, values);
  }
  if (kind == TypeKind::kSigned || kind == TypeKind::kUnsigned) {
    if (width == 1) return summarise_either_sign<std::int8_t>(kind, numbers, values);
    if (width == 2) return summarise_either_sign<std::int16_t>(kind, numbers, values);
    if (width == 4) return summarise_either_sign<std::int32_t>(kind, numbers, values);
    return summarise_either_sign<std::int64_t>(kind, numbers, values);
  }
  if (type == DataType::kBfloat16) return summarise_floats<Float<std::int16_t, 8>>(numbers, values);
  if (width == 1) return summarise_byte_floats(type, numbers, values);
  if (width == 2) return summarise_floats<Float<std::int16_t, 11>>(numbers, values);
  if (width == 4) return summarise_floats<Float<std::int32_t, 24>>(numbers, values);
  return summarise_floats<Float<std::int64_t, 53>>(numbers, values);
}

constexpr Kernel kKernel = {.name = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                    : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                    : HWY_TARGET == HWY_NEON ? "NEON"
                                                             : "portable",
                            .summarise = summarise,
                            .evaluate = evaluate<double>};

}  // namespace
}  // namespace npurig::statistics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npurig::statistics {

// Highway's own choice needs its shared library, which takes 4 ms to load.
std::span<const Kernel> supported_kernels() {
  static const std::vector<Kernel> supported = [] {
    std::vector<Kernel> kernels;
#if (HWY_TARGETS & HWY_AVX3) != 0
    if (__builtin_cpu_supports("x86-64-v4")) kernels.push_back(N_AVX3::kKernel);
#endif
#if (HWY_TARGETS & HWY_AVX2) != 0
    if (__builtin_cpu_supports("x86-64-v3")) kernels.push_back(N_AVX2::kKernel);
#endif
    kernels.push_back(HWY_STATIC_DISPATCH(kKernel));
    return kernels;
  }();
  return supported;
}

const Kernel*& kernel() {
  static const Kernel* chosen = supported_kernels().data();
  return chosen;
}

long double evaluate_exactly(Formula formula, const Operands<long double>& operands) {
  return HWY_STATIC_DISPATCH(evaluate<long double>)(formula, operands);
}

}  // namespace npurig::statistics
#endif
