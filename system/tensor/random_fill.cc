// Scenario files name their tensors by seed, so no number in this file may ever change.
#include "system/tensor/elements.h"

namespace npurig {
namespace {

// Turns 8 random bytes into valid elements: (bytes & random_bits) + base.
struct Pattern {
  std::uint64_t random_bits = UINT64_MAX;
  std::uint64_t base = 0;
};

template <class Number>
constexpr Pattern repeated(Number random_bits, Number base) {
  constexpr std::uint64_t kEach = UINT64_MAX / static_cast<Number>(-1);
  return {.random_bits = kEach * random_bits, .base = kEach * base};
}

// Floats keep a random sign and mantissa, and get an exponent near 0, so that sums stay finite and
// values are easy to read.
constexpr Pattern pattern_of(DataType type) {
  using enum DataType;
  switch (type) {
    case kBool: return repeated<std::uint8_t>(0x01, 0);
    case kString:
    case kStringRef: return repeated<std::uint8_t>(0x0F, 'a');
    case kHifloat8: return repeated<std::uint8_t>(0xAF, 0x10);
    case kFloat8E5m2: return repeated<std::uint8_t>(0x9F, 0x20);
    case kFloat8E4m3fn: return repeated<std::uint8_t>(0xBF, 0);
    case kFloat8E8m0: return repeated<std::uint8_t>(0x0F, 0x70);
    case kBfloat16: return repeated<std::uint16_t>(0x83FF, 0x3C00);
    case kFloat16:
    case kComplex32: return repeated<std::uint16_t>(0x9FFF, 0x2000);
    case kFloat32:
    case kComplex64: return repeated<std::uint32_t>(0x83FF'FFFF, 0x3C00'0000);
    case kFloat64:
    case kComplex128: return {.random_bits = 0x807F'FFFF'FFFF'FFFF, .base = 0x3F80'0000'0000'0000};
    default: return {};
  }
}

// The step and the output function of the SplitMix64 generator.
constexpr std::uint64_t kStep = 0x9E37'79B9'7F4A'7C15;
constexpr std::uint64_t mix(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xBF58'476D'1CE4'E5B9;
  word = (word ^ (word >> 27)) * 0x94D0'49BB'1331'11EB;
  return word ^ (word >> 31);
}

}  // namespace

void fill_random(DataType type, std::uint64_t seed, std::span<std::byte> data) {
  const Pattern pattern = pattern_of(type);
  std::uint64_t state = mix(seed);
  const auto next = [&] { return (mix(state += kStep) & pattern.random_bits) + pattern.base; };
  for (; data.size() >= sizeof state; data = data.subspan(sizeof state)) store(data.data(), next());
  const std::uint64_t last = next();
  copy_bytes(object_bytes(last).first(data.size()), data.data());
}

}  // namespace npurig
