// How npurig starts npurigd: `npurigd TASK OUTPUT_FOLDER`, with four open descriptors. TASK is the
// index of the task that was reserved for its services. SIGTERM ends it in good order.
#pragma once

namespace npurig::daemon {

constexpr int kSocketDescriptor = 3;   // Already listening.
constexpr int kControlDescriptor = 4;  // Already initialised.
constexpr int kArenaDescriptor = 5;
constexpr int kScriptDescriptor = 6;  // A device_script::Script.

}  // namespace npurig::daemon
