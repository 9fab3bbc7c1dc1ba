// Carries out the tasks of one stream.
#pragma once

#include "emulator/aicpu/workshop.h"

namespace npurig::aicpu {

// What the code of a task needs to know of its stream.
struct StreamPlace {
  device::Caller& caller;
  Workshop& workshop;
  device::Ref stream;
  device::Ref scheduler;
  device::Ref host;
  std::uint32_t stream_id = 0;
  std::uint32_t device = 0;
  device::Origin origin;  // Of the task under way.

  [[nodiscard]] bool exists(const device::Txn& txn) const {
    return txn.state().streams.holds(stream);
  }
};

// Returns when the stream is destroyed.
void serve_stream(device::Caller& caller, Workshop& workshop, device::Ref stream);

}  // namespace npurig::aicpu
