// Mbufs as the driver's clients see them. Arguments that need no state are checked by the caller.
#pragma once

#include <span>

#include "driver/ascend_hal.h"
#include "emulator/device/txn.h"

namespace npurig::device {

drvError_t allocate_mbuf(Caller& caller, std::uint64_t size_bytes, std::uint32_t alignment,
                         Mbuf** mbuf);
drvError_t free_mbuf(Caller& caller, Mbuf* mbuf);

struct MbufView {
  std::span<std::byte> buffer;
  std::span<std::byte> private_info;
  std::uint64_t data_length = 0;
};

drvError_t view_mbuf(Caller& caller, Mbuf* mbuf, MbufView& view);
drvError_t set_data_length(Caller& caller, Mbuf* mbuf, std::uint64_t length);

}  // namespace npurig::device
