// The operator that takes a batch from the channel which a host feeds.
#pragma once

#include "emulator/aicpu/stream_worker.h"

namespace npurig::device_script {
class Op;
}

namespace npurig::aicpu {

// Takes batch `number`, counted from 0, and reports it if the op expects another. Fails with the
// runtime's code on starvation, at the end of the sequence and for a bad batch.
Result<> get_next(const StreamPlace& place, const device_script::Op& op, std::uint64_t number);

}  // namespace npurig::aicpu
