// What a device operator such as Print or TensorDump sends in one run.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "system/base/result.h"
#include "system/tensor/tensor.h"

namespace npurig::tdt {

struct Output {
  std::string name;           // Empty if the device sent none.
  std::vector<Tensor> items;  // Tensors and strings, in order. Never empty.

  [[nodiscard]] bool has_string() const {
    return std::ranges::find(items, DataType::kString, &Tensor::type) != items.end();
  }
};

// Takes each complete output of one channel, in order, on that channel's thread. An error or an
// exception is reported as a problem, and the channel carries on.
using Consumer = std::function<Result<>(Output)>;

}  // namespace npurig::tdt
