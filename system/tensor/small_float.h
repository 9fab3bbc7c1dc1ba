// The floating-point types of 8 and 16 bits, which C++ lacks. A code is a number's bit pattern.
// Everything here requires one of those types.
#pragma once

#include <cstdint>
#include <optional>

#include "system/tensor/data_type.h"

namespace npurig {

// Exact.
float decode_small_float(DataType type, std::uint16_t code);

// The nearest code, or the even one of two. Nothing if the value rounds past the largest finite
// one, is an infinity that the type lacks, or is not positive and the type is float8_e8m0.
std::optional<std::uint16_t> encode_small_float(DataType type, double value);

}  // namespace npurig
