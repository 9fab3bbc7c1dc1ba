// Single elements as numbers and as text. The real and imaginary parts of a complex element count
// as two numbers. Everything here requires a type whose kind is not kOpaque, unless it says so.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "system/base/result.h"
#include "system/tensor/tensor.h"

namespace npurig {

// The bytes that one number takes: the element's, or half of them for a complex type.
std::size_t number_bytes(DataType type);

// Exact, except for 64-bit integers past 2^53.
double load_number(DataType type, const std::byte* number);

// Floating-point types round to nearest, ties to even. Fails if a finite value overflows the type,
// if the type has no such NaN or infinity, or if an integer type cannot hold the value exactly.
// float8_e8m0 also refuses zero and negative values. A failure writes nothing.
Result<> store_number(DataType type, double value, std::byte* number);
Result<> store_integer(DataType type, std::int64_t value, std::byte* number);
Result<> store_unsigned(DataType type, std::uint64_t value, std::byte* number);

// The shortest text that identifies the element: "1.5", "-3", "true", "(1+2j)", "nan".
std::string format_element(DataType type, const std::byte* element);

// Fills `data` with valid, finite elements that depend only on the type and the seed, on every
// machine and in every release. Takes opaque types too, and runs at several GB/s. A shorter fill
// is the start of a longer one. Floats stay below 4 in size, and strings are lower-case letters.
void fill_random(DataType type, std::uint64_t seed, std::span<std::byte> data);

// Nothing if type, shape and bits are equal. Otherwise one line that says what was expected and
// what came: for values, how many differ, and the index and both values of the first. Takes opaque
// types and strings too.
std::optional<std::string> first_difference(const TensorView& expected, const TensorView& actual);

}  // namespace npurig
