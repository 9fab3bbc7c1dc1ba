// npurigd: hands the machine's memory to clients, reaps the dead ones, and runs the AICPU services.
#pragma once

#include <string>

#include "emulator/device/rig.h"

namespace npurig::daemon {

// The descriptors with which the program npurigd is started. Its arguments are the other two fields
// of a Setting.
constexpr int kSocketDescriptor = 3;
constexpr int kControlDescriptor = 4;
constexpr int kArenaDescriptor = 5;
constexpr int kScriptDescriptor = 6;

struct Setting {
  device::Segments segments;
  Descriptor listener;
  Descriptor script;           // A serialised device_script::Script.
  device::Index service_task;  // Reserved for it, so that its number owes nothing to the kernel.
  std::string output_folder;   // The only one into which it writes for actors.
};

// Makes this process the daemon, until SIGTERM. It then kills and reaps the clients that are left.
// `rig` is that of the segments, or null if they are still to be mapped. Requires: one thread.
[[noreturn]] void serve(Setting setting, device::Rig* rig);

}  // namespace npurig::daemon
