// The processes that the machine knows, from their first call until all that they held is free.
#pragma once

#include <string_view>

#include "emulator/device/txn.h"

namespace npurig::device {

struct NewProcess {
  std::string_view name;
  std::int32_t pid = 0;  // 0 to invent one that no real process can have.
  Role role = Role::kProgram;
  Side side = Side::kHost;
};

// Returns 0 if there are too many.
Index add_process(Txn& txn, const NewProcess& description);

// The live process with this pid, or 0.
Index find_process(const State& state, std::int32_t pid);

// Gives `host` its AICPU scheduler on `device`, if it has none. Returns false if it cannot.
bool open_device(Txn& txn, Index host, std::uint32_t device);

// Ends that scheduler, and with it the client queues that `host` made on the device.
void close_device(Txn& txn, Index host, std::uint32_t device);

// The host process that the rig supplies to device processes, with every device open, or 0 if it
// cannot be made. It commits.
Index supply_host(Txn& txn);

// Binds `process` to `host`, or else to the supplied one, and attaches it to a memory group.
// Returns false if it cannot. It commits.
bool make_device_process(Txn& txn, Index process, Index host = 0);

// Waits until no process that has died still holds anything, so that what the caller sees does not
// depend on how prompt npurigd is.
void await_reaping(Txn& txn);

// Waits until a process that has been killed is reaped. In lockstep the caller keeps its turn, so
// that nothing runs meanwhile.
void await_removal(Txn& txn, Ref process);

// Frees all that a dead process held, in steps, and reports it as leaked if the process ended by
// itself. Follow it with resume().
void reap(Txn& txn, Index process);

}  // namespace npurig::device
