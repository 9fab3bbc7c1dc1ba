#include "emulator/device/memory.h"

#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/mbufs.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kDeviceAlignment = 512;

std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// The address of the bytes behind a pointer of any kind.
std::uint64_t real_address(const Rig& rig, const void* pointer) {
  return number_of(pointer) + (is_device_pointer(rig, pointer) ? kArenaBytes : 0);
}

int free_memory(Caller& caller, void* pointer, MbufKind kind, std::string_view noun) {
  Txn txn(caller);
  const State& state = txn.state();
  const Index index = find_by_address(txn, kind, real_address(caller.rig, pointer), noun);
  if (index == 0) return ACL_ERROR_RT_PARAM_INVALID;
  const Block& block = state.blocks[state.mbufs[index].block];
  if (block.allocator.get().index != caller.process) {
    report(txn, Severity::kError, "wild handle",
           fmt::format("this memory, from {}, belongs to another process",
                       describe(state, block.made)));
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  free_owned(txn, index);
  return ACL_RT_SUCCESS;
}

}  // namespace

int allocate_device_memory(Caller& caller, std::uint32_t device, std::uint64_t size_bytes,
                           void** pointer) {
  Txn txn(caller);
  const Index scheduler = txn.process().schedulers[device];
  if (scheduler == 0) return ACL_ERROR_RT_CONTEXT_NULL;
  const Index index = allocate_owned(txn, MbufKind::kDeviceMemory,
                                     {.budget = device_memory(txn, device),
                                      .size_bytes = size_bytes,
                                      .alignment = kDeviceAlignment});
  if (index == 0) return ACL_ERROR_RT_MEMORY_ALLOCATION;
  disown(txn, index);
  give(txn, index, scheduler);
  const std::uint64_t address = number_of(payload_of(caller.rig, txn.state().mbufs[index]).data());
  *pointer = reinterpret_cast<void*>(address - (caller.side == Side::kHost ? kArenaBytes : 0));
  return ACL_RT_SUCCESS;
}

int allocate_host_memory(Caller& caller, std::uint64_t size_bytes, void** pointer) {
  Txn txn(caller);
  State& state = txn.state();

  const Index index = allocate_owned(txn, MbufKind::kHostMemory,
                                     {.budget = host_memory(txn), .size_bytes = size_bytes});
  if (index == 0) return ACL_ERROR_RT_MEMORY_ALLOCATION;
  *pointer = payload_of(caller.rig, state.mbufs[index]).data();
  return ACL_RT_SUCCESS;
}

int free_device_memory(Caller& caller, void* pointer) {
  return free_memory(caller, pointer, MbufKind::kDeviceMemory, "device memory");
}

int free_host_memory(Caller& caller, void* pointer) {
  return free_memory(caller, pointer, MbufKind::kHostMemory, "pinned host memory");
}

MemoryTotals device_memory_totals(Caller& caller, std::uint32_t device) {
  Txn txn(caller);
  const Budget& budget = txn.state().budgets[device_memory(txn, device)];
  return {.free_bytes = budget.limit_bytes - budget.used_bytes, .total_bytes = budget.limit_bytes};
}

bool is_device_pointer(const Rig& rig, const void* pointer) {
  return rig.is_at_common_address() &&
         number_of(pointer) + kArenaBytes - number_of(rig.arena()) < kArenaBytes;
}

bool is_machine_pointer(const Rig& rig, const void* pointer) {
  return real_address(rig, pointer) - number_of(rig.arena()) < kArenaBytes;
}

std::optional<MemoryPlace> locate(Caller& caller, const void* pointer, std::uint64_t size_bytes) {
  Txn txn(caller);
  const State& state = txn.state();
  const std::uint64_t address = real_address(caller.rig, pointer);
  const Index index = block_at(caller.rig, address);
  const Block& block = state.blocks[index];
  const std::uint64_t offset = address - number_of(payload_of(caller.rig, block).data());
  if (index == 0) {
    report(txn, Severity::kError, "wild handle",
           "an argument points to memory that was never allocated");
  } else if (block.references == 0) {
    report(txn, Severity::kError, "use after free",
           fmt::format("this memory, from {}, was freed by {}", describe(state, block.made),
                       describe(state, block.freed)));
  } else if (offset > block.size_bytes || size_bytes > block.size_bytes - offset) {
    report(txn, Severity::kError, "overrun",
           fmt::format("{} bytes from offset {} do not lie in the {} bytes from {}", size_bytes,
                       static_cast<std::int64_t>(offset), block.size_bytes.get(),
                       describe(state, block.made)));
  } else {
    return MemoryPlace{.block = index, .allocation = block.allocations, .offset = offset};
  }
  return std::nullopt;
}

}  // namespace npurig::device
