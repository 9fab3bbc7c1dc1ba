// The tensors of a scripted model, as the rest of the code takes them.
#pragma once

#include "proto/device_script.pb.h"
#include "system/tensor/tensor.h"

namespace npurig::aicpu {

inline TensorView view_of(const device_script::Tensor& tensor) {
  return {.type = static_cast<DataType>(tensor.type()),
          .shape = {tensor.shape().data(), static_cast<std::size_t>(tensor.shape_size())},
          .data = bytes_of(tensor.data())};
}

}  // namespace npurig::aicpu
