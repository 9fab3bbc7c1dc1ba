// This process as a member of the run's machine, which keeps its tasks, fault rules and trace.
#pragma once

#include "emulator/device/rig.h"
#include "proto/abi/vendor.h"

namespace npurig::lab {

// The calling thread's identity. Null if the process belongs to no run on hardware.
device::Caller* current_caller();

// Notes what fault rules and the scenario's device actors need to know.
void note_device(std::uint32_t device);
acltdtChannelHandle* note_channel(std::uint32_t device, const char* name, std::size_t capacity,
                                  const std::function<acltdtChannelHandle*()>& create);
void forget_channel(const acltdtChannelHandle* channel, const std::function<bool()>& destroy);

}  // namespace npurig::lab
