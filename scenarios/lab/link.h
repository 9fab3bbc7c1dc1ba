// How the threads of an actor's process become tasks of the run's machine. On the emulator the core
// library does that, and on hardware the pass-through library. emulator/lib/hooks.h has the
// contracts of the first five.
#pragma once

#include "emulator/device/link.h"

namespace npurig::lab {

struct Link {
  Result<> (*join)(device::Rig& rig, const std::string& socket, const device::Hello& hello);
  device::Caller& (*become_task)(device::Index task);
  device::Caller& (*caller)();
  void (*leave_task)();
  void (*leave_process)();
  // Waits until the device has a channel of this name, and gives the id of its queue.
  Result<std::uint32_t> (*await_channel)(std::uint32_t device, const std::string& name);
};

constexpr const char* kCoreLibrary = "libnpurig_lab.so";
constexpr const char* kLinkFunction = "npurig_lab_link";  // const Link*(bool finds_queues)
constexpr const char* kRealPrefix = "libnpurig_real_";    // Before the name of a real library.

// In the environment of a program: the run's socket, and a folder for logs of its calls.
constexpr const char* kSocketVariable = "NPURIG_LAB_SOCKET";
constexpr const char* kRecordVariable = "NPURIG_RECORD";
constexpr const char* kPayloadsVariable = "NPURIG_RECORD_PAYLOADS";

}  // namespace npurig::lab
