// The CSV table that an op dump holds in place of tensors, with the vendor's columns and quirks.
#pragma once

#include <span>
#include <string>

#include "emulator/device/dump_config.h"

namespace npurig::device_script {
class Tensor;
}

namespace npurig::aicpu {

struct DumpedTensor {
  bool is_input = false;
  int slot = 0;
  const device_script::Tensor* tensor = nullptr;
};

// With nothing chosen, the table is the scheduler's own.
std::string statistics_table(std::span<const DumpedTensor> tensors,
                             std::span<const device::Statistic> chosen);

}  // namespace npurig::aicpu
