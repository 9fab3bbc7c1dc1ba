// Tensors and their types in MindSpore's notation.
#pragma once

#include <string>

#include "system/tensor/tensor.h"

namespace npurig::tdt {

// "Float32", "UInt8", "BFloat16".
std::string mindspore_type_name(DataType type);

// "Tensor(shape=[2], dtype=Int32, value=[1 2])", with a line break after "value=" above rank 1. A
// long axis shows only its ends, and an opaque type only its size.
// Requires: not a string, and the bytes match the shape.
std::string tensor_text(const TensorView& tensor);

}  // namespace npurig::tdt
