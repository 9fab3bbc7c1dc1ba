// What the private core library offers to the scenario engine, beside the vendor's functions.
#pragma once

#include "emulator/device/link.h"
#include "system/base/result.h"

#define NPURIG_EXPORT [[gnu::visibility("default")]]

namespace npurig::emulator {

// The environment variable that makes a program a device process, if its value is "device".
constexpr const char* kSideVariable = "NPURIG_SIDE";

// If this one is "1", the process is a guest: see device::Hello.
constexpr const char* kGuestVariable = "NPURIG_GUEST";
// The actor name under which fault rules know a user's processes.
constexpr std::string_view kProgramActor = "program";

namespace hooks {

// Makes this process one of the machine's, before its first ABI call or after leave_process.
NPURIG_EXPORT Result<> join(device::Rig& rig, const std::string& socket,
                            const device::Hello& hello);

// Makes this thread the task that add_task reserved. In lockstep it waits for the task's turn.
NPURIG_EXPORT device::Caller& become_task(device::Index task);

// Requires: this thread has become a task.
NPURIG_EXPORT device::Caller& caller();

// Ends this thread's task. It must make no more ABI calls.
NPURIG_EXPORT void leave_task();

// Reports what this process has leaked and frees it, as its exit would, but in its own turn. It
// must make no more ABI calls.
NPURIG_EXPORT void leave_process();

// For a process that will join another machine: leave_process, and then the memory of its handles
// is given back. Requires: no other thread is in a call.
NPURIG_EXPORT void leave_machine();

}  // namespace hooks
}  // namespace npurig::emulator

// Ends this process's use of its machine, as its exit would. Its next call reaches the one that the
// environment then names. No other thread may be in a call.
extern "C" NPURIG_EXPORT void npurig_leave_device();
