// Device memory and pinned host memory.
//
// A host cannot read device memory through its pointer. So that a program which tries crashes here
// as it would there, a host gets an address at which nothing is mapped, a fixed distance below the
// bytes.
#pragma once

#include <optional>

#include "acl/error_codes/rt_error_codes.h"
#include "emulator/device/txn.h"

namespace npurig::device {

// These return the runtime's codes. Device memory belongs to the caller's scheduler on that device.
int allocate_device_memory(Caller& caller, std::uint32_t device, std::uint64_t size_bytes,
                           void** pointer);
int allocate_host_memory(Caller& caller, std::uint64_t size_bytes, void** pointer);
int free_device_memory(Caller& caller, void* pointer);
int free_host_memory(Caller& caller, void* pointer);

struct MemoryTotals {
  std::uint64_t free_bytes;
  std::uint64_t total_bytes;
};
MemoryTotals device_memory_totals(Caller& caller, std::uint32_t device);

// Whether only the device can follow the pointer. It takes no lock.
bool is_device_pointer(const Rig& rig, const void* pointer);

// Whether it points into device memory, pinned memory or an mbuf. It takes no lock.
bool is_machine_pointer(const Rig& rig, const void* pointer);

// Where the bytes are, if they lie in one live allocation. Otherwise nothing, with a finding.
// Requires: is_machine_pointer.
std::optional<MemoryPlace> locate(Caller& caller, const void* pointer, std::uint64_t size_bytes);

}  // namespace npurig::device
