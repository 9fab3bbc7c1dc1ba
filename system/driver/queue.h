// Queues on the device, by id.
#pragma once

#include <cstdint>
#include <span>

#include "system/base/bytes.h"
#include "system/driver/cann.h"

namespace npurig {

// Copies `pieces`, none of which may be empty, into one entry. A negative time-out never expires.
Result<> enqueue_copy(Cann& cann, std::uint32_t device, std::uint32_t queue,
                      std::span<const ByteView> pieces, int timeout_ms);

}  // namespace npurig
