// The parameters of an ABI function, as its row in the function table marks them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "scenarios/calls/signatures.h"

namespace npurig::calls {

// What a step can do with a parameter, a field or a result.
enum class Role : std::uint8_t {
  kNumber,
  kReal,
  kHandle,
  kText,      // A C string, or characters in a struct.
  kPath,      // Names a file whose content the step gives.
  kBuffer,    // Points to elements that another parameter counts.
  kOut,       // Points to one number or pointer that the function sets.
  kStruct,    // Is one, or points to one.
  kOptional,  // Can only be left out.
};

struct Parameter {
  std::string_view name;
  const CType* type;
  Role role;
  std::string_view count;  // Of a buffer: a parameter, or else an expression.
  bool is_output = false;
};

// And then its result, under the name "result".
std::vector<Parameter> parameters_of(abi::Function function);

// Of an integer or a pointer.
std::int64_t read_number(const CType& type, const void* bytes);

}  // namespace npurig::calls
