// Dense tensors in C order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "system/base/bytes.h"
#include "system/base/result.h"
#include "system/tensor/data_type.h"

namespace npurig {

using Shape = std::vector<std::int64_t>;  // Empty for a scalar.

// Borrows its shape and its bytes, which need not be aligned.
struct TensorView {
  DataType type = DataType::kUndefined;
  std::span<const std::int64_t> shape;
  ByteView data;
};

// A string is a tensor of type kString with no shape, whose bytes are the text.
struct Tensor {
  DataType type = DataType::kUndefined;
  Shape shape;
  Bytes data;

  [[nodiscard]] TensorView view() const {
    return {.type = type, .shape = shape, .data = data.view()};
  }
};

// Fails for a negative dimension, or a count past 2^63.
Result<std::uint64_t> element_count(std::span<const std::int64_t> shape);

// Rounded up to whole bytes. Also fails for a type with no fixed size.
Result<std::uint64_t> byte_size(DataType type, std::span<const std::int64_t> shape);

// Fails unless the tensor has exactly the bytes that its shape needs. For a type with no fixed size
// only the shape is checked.
Result<> check_size(const TensorView& tensor);

// "[512, 512]", "[]".
std::string describe_shape(std::span<const std::int64_t> shape);

// "float32[512, 512]", "int64[]".
std::string describe(DataType type, std::span<const std::int64_t> shape);

}  // namespace npurig
