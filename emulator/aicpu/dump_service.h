// One scheduler's dump thread: it reads a device process's tensors in place and sends the file.
#pragma once

#include "emulator/aicpu/workshop.h"
#include "emulator/device/events.h"

namespace npurig::aicpu {

// Serves requests one at a time, until the scheduler ends.
void serve_dumps(device::Caller& caller, Workshop& workshop, device::Ref scheduler,
                 device::ThreadAddress address);

}  // namespace npurig::aicpu
