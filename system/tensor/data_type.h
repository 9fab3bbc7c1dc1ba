// Element types, and their numbers and names in each vendor format.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace npurig {

// The values are the graph engine's. ACL uses the same ones, except -1 for kUndefined.
enum class DataType : std::uint8_t {
  kFloat32 = 0,
  kFloat16 = 1,
  kInt8 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 6,
  kUint16 = 7,
  kUint32 = 8,
  kInt64 = 9,
  kUint64 = 10,
  kFloat64 = 11,
  kBool = 12,
  kString = 13,
  kDualSubInt8 = 14,
  kDualSubUint8 = 15,
  kComplex64 = 16,
  kComplex128 = 17,
  kQint8 = 18,
  kQint16 = 19,
  kQint32 = 20,
  kQuint8 = 21,
  kQuint16 = 22,
  kResource = 23,
  kStringRef = 24,
  kDual = 25,
  kVariant = 26,
  kBfloat16 = 27,
  kUndefined = 28,
  kInt4 = 29,
  kUint1 = 30,
  kInt2 = 31,
  kUint2 = 32,
  kComplex32 = 33,
  kHifloat8 = 34,
  kFloat8E5m2 = 35,
  kFloat8E4m3fn = 36,
  kFloat8E8m0 = 37,
  kFloat6E3m2 = 38,
  kFloat6E2m3 = 39,
  kFloat4E2m1 = 40,
  kFloat4E1m2 = 41,
  kHifloat4 = 42,
  kHifloat4Scale = 43,
};

enum class TypeKind : std::uint8_t {
  kBool,
  kSigned,
  kUnsigned,
  kFloat,
  kComplex,
  kOpaque,  // Only bytes: strings, handles, and types below 8 bits, whose packing is not published.
};

struct DataTypeInfo {
  DataType type;
  std::string_view name;  // Lower case, as in file names: "float32", "bfloat16".
  unsigned bits;          // Of one element; 0 if it has no fixed size.
  TypeKind kind;
  int dump_number;  // In the header of a dump file.
};

std::span<const DataTypeInfo> data_types();
const DataTypeInfo& info(DataType type);

std::optional<DataType> data_type_from_acl(int number);
std::optional<DataType> data_type_from_dump(int number);
std::optional<DataType> data_type_from_name(std::string_view name);
int acl_number(DataType type);

}  // namespace npurig
