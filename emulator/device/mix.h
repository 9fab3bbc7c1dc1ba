// The one hash behind the scheduler's choices and the trace digest.
#pragma once

#include <cstdint>

namespace npurig::device {

// Every bit of the result depends on every bit of both arguments (the SplitMix64 finaliser).
constexpr std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
  std::uint64_t bits = (state * 0xD134'2543'DE82'EF95) + ((value + 1) * 0x9E37'79B9'7F4A'7C15);
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return bits ^ (bits >> 31);
}

}  // namespace npurig::device
