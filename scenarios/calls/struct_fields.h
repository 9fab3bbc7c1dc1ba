// The fields of ABI structs that a call step can set and read by name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <typeinfo>

namespace npurig::calls {

struct StructField {
  enum Kind : std::uint8_t { kNumber, kCharacters, kPointer };

  const std::type_info* owner;
  std::string_view name;
  Kind kind = kNumber;
  std::size_t offset = 0;    // Of characters.
  std::size_t capacity = 0;  // Of characters.
  // A pointer takes the address and the length of a buffer, and sets the field that counts it.
  void (*set)(void* object, std::uint64_t value, std::uint64_t length) = nullptr;
  std::int64_t (*get)(const void* object) = nullptr;  // A number, or the length of a buffer.
};

std::span<const StructField> struct_fields();

}  // namespace npurig::calls
