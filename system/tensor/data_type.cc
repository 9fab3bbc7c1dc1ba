#include "system/tensor/data_type.h"

#include <algorithm>
#include <array>

namespace npurig {
namespace {

using enum TypeKind;

constexpr auto kTypes = std::to_array<DataTypeInfo>({
    {DataType::kFloat32, "float32", 32, kFloat, 1},
    {DataType::kFloat16, "float16", 16, kFloat, 2},
    {DataType::kInt8, "int8", 8, kSigned, 3},
    {DataType::kInt32, "int32", 32, kSigned, 7},
    {DataType::kUint8, "uint8", 8, kUnsigned, 4},
    {DataType::kInt16, "int16", 16, kSigned, 5},
    {DataType::kUint16, "uint16", 16, kUnsigned, 6},
    {DataType::kUint32, "uint32", 32, kUnsigned, 9},
    {DataType::kInt64, "int64", 64, kSigned, 8},
    {DataType::kUint64, "uint64", 64, kUnsigned, 10},
    {DataType::kFloat64, "float64", 64, kFloat, 12},
    {DataType::kBool, "bool", 8, kBool, 11},
    {DataType::kString, "string", 0, kOpaque, 13},
    {DataType::kDualSubInt8, "dual_sub_int8", 8, kSigned, 14},
    {DataType::kDualSubUint8, "dual_sub_uint8", 8, kUnsigned, 15},
    {DataType::kComplex64, "complex64", 64, kComplex, 16},
    {DataType::kComplex128, "complex128", 128, kComplex, 17},
    {DataType::kQint8, "qint8", 8, kSigned, 18},
    {DataType::kQint16, "qint16", 16, kSigned, 19},
    {DataType::kQint32, "qint32", 32, kSigned, 20},
    {DataType::kQuint8, "quint8", 8, kUnsigned, 21},
    {DataType::kQuint16, "quint16", 16, kUnsigned, 22},
    {DataType::kResource, "resource", 64, kSigned, 23},
    {DataType::kStringRef, "string_ref", 0, kOpaque, 24},
    {DataType::kDual, "dual", 40, kOpaque, 25},
    {DataType::kVariant, "variant", 64, kOpaque, 26},
    {DataType::kBfloat16, "bfloat16", 16, kFloat, 27},
    {DataType::kUndefined, "undefined", 0, kOpaque, 0},
    {DataType::kInt4, "int4", 4, kOpaque, 28},
    {DataType::kUint1, "uint1", 1, kOpaque, 29},
    {DataType::kInt2, "int2", 2, kOpaque, 30},
    {DataType::kUint2, "uint2", 2, kOpaque, 31},
    {DataType::kComplex32, "complex32", 32, kComplex, 32},
    {DataType::kHifloat8, "hifloat8", 8, kFloat, 33},
    {DataType::kFloat8E5m2, "float8_e5m2", 8, kFloat, 34},
    {DataType::kFloat8E4m3fn, "float8_e4m3fn", 8, kFloat, 35},
    {DataType::kFloat8E8m0, "float8_e8m0", 8, kFloat, 36},
    {DataType::kFloat6E3m2, "float6_e3m2", 6, kOpaque, 37},
    {DataType::kFloat6E2m3, "float6_e2m3", 6, kOpaque, 38},
    {DataType::kFloat4E2m1, "float4_e2m1", 4, kOpaque, 39},
    {DataType::kFloat4E1m2, "float4_e1m2", 4, kOpaque, 40},
    {DataType::kHifloat4, "hifloat4", 4, kOpaque, 41},
    {DataType::kHifloat4Scale, "hifloat4_scale", 0, kOpaque, 42},
});

// The table is in the order of the type numbers, of which only 5 is unused.
constexpr std::size_t row_of(DataType type) {
  const auto number = static_cast<std::size_t>(type);
  return number < 5 ? number : number - 1;
}
static_assert(std::ranges::all_of(kTypes, [](const DataTypeInfo& row) {
  return kTypes[row_of(row.type)].type == row.type;
}));

template <class Key, class Projection>
std::optional<DataType> find_type(const Key& key, Projection projection) {
  const auto* found = std::ranges::find(kTypes, key, projection);
  if (found == kTypes.end()) return std::nullopt;
  return found->type;
}

}  // namespace

std::span<const DataTypeInfo> data_types() { return kTypes; }

const DataTypeInfo& info(DataType type) { return kTypes[row_of(type)]; }

std::optional<DataType> data_type_from_acl(int number) {
  return find_type(number, [](const DataTypeInfo& row) { return acl_number(row.type); });
}

std::optional<DataType> data_type_from_dump(int number) {
  return find_type(number, &DataTypeInfo::dump_number);
}

std::optional<DataType> data_type_from_name(std::string_view name) {
  return find_type(name, &DataTypeInfo::name);
}

int acl_number(DataType type) { return type == DataType::kUndefined ? -1 : static_cast<int>(type); }

}  // namespace npurig
