// What the .npy writer and parser share.
//
// A file is the magic, a major and a minor version byte, the length of the header (2 bytes in
// version 1, else 4), the header, which is a Python dictionary, and then the elements.
#pragma once

#include <array>
#include <string_view>

#include "system/tensor/data_type.h"

namespace npurig::npy {

constexpr std::string_view kMagic = "\x93NUMPY";

struct NamedType {
  DataType type;
  std::string_view code;  // The header's "descr", without its byte order mark.
};

constexpr auto kTypes = std::to_array<NamedType>({
    {DataType::kBool, "b1"},
    {DataType::kInt8, "i1"},
    {DataType::kInt16, "i2"},
    {DataType::kInt32, "i4"},
    {DataType::kInt64, "i8"},
    {DataType::kUint8, "u1"},
    {DataType::kUint16, "u2"},
    {DataType::kUint32, "u4"},
    {DataType::kUint64, "u8"},
    {DataType::kFloat16, "f2"},
    {DataType::kFloat32, "f4"},
    {DataType::kFloat64, "f8"},
    {DataType::kComplex64, "c8"},
    {DataType::kComplex128, "c16"},
});

}  // namespace npurig::npy
