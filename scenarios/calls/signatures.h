// What the C types of each ABI function are like, and a way to call it with untyped values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <typeinfo>
#include <vector>

#include "proto/abi/functions.h"

namespace npurig {
class Cann;
}

namespace npurig::calls {

struct CType {
  enum Kind : std::uint8_t { kVoid, kInteger, kFloat, kStruct, kPointer, kCallback };

  Kind kind = kVoid;  // Also for a struct whose fields are hidden.
  std::size_t size = 0;
  bool is_signed = false;
  const std::type_info* identity = nullptr;  // Of a struct.
  const CType* target = nullptr;             // Of a pointer.
};

struct Signature {
  const CType* result;
  std::vector<const CType*> parameters;
  // Each of `values` points to the bytes of one argument.
  void (*invoke)(Cann& cann, std::span<void* const> values, void* result);
};

const Signature& signature_of(abi::Function function);

}  // namespace npurig::calls
