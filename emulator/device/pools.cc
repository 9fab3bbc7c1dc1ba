#include "emulator/device/pools.h"

#include "emulator/device/findings.h"
#include "emulator/device/handles.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/mbufs.h"
#include "emulator/device/processes.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

Index resolve_pool(Txn& txn, poolHandle handle) {
  const State& state = txn.state();
  const Ref ref = from_handle(HandleKind::kPool, handle).value_or(Ref{});
  if (state.budgets.holds(ref) && state.budgets[ref.index].owner == txn.caller().process)
    return ref.index;
  if (handle != nullptr) {
    report(txn, Severity::kError, ref.index == 0 ? "wild handle" : "stale handle",
           "the argument is not a live pool of this process");
  }
  return 0;
}

void close_pool(Txn& txn, Index pool) {
  State& state = txn.state();
  unlink(txn, state.budgets, state.processes[state.budgets[pool].owner].pools, pool);
  txn.set(state.budgets[pool].owner, 0);
  close_budget(txn, pool);
}

// Calls `use` with a new record of the caller's.
template <class Use>
drvError_t allocate_from(Caller& caller, poolHandle handle, MbufKind kind, Use use) {
  Txn txn(caller);
  const Index pool = resolve_pool(txn, handle);
  if (pool == 0) return DRV_ERROR_INVALID_VALUE;
  const Budget& budget = txn.state().budgets[pool];
  if (budget.used_bytes == budget.limit_bytes) await_reaping(txn);
  if (budget.owner != caller.process) return DRV_ERROR_INVALID_VALUE;
  if (budget.used_bytes == budget.limit_bytes) return DRV_ERROR_NO_RESOURCES;
  const Index index = allocate_owned(
      txn, kind, {.budget = pool, .size_bytes = budget.block_bytes, .alignment = budget.alignment});
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  use(index);
  return DRV_ERROR_NONE;
}

void* address_of(const Rig& rig, Index record) {
  return payload_of(rig, rig.state().mbufs[record]).data();
}

}  // namespace

drvError_t create_pool(Caller& caller, std::uint32_t block_bytes, std::uint32_t block_count,
                       std::uint32_t alignment, poolHandle* pool) {
  Txn txn(caller);
  State& state = txn.state();
  if (txn.process().memory == 0) return DRV_ERROR_NO_RESOURCES;
  const Index index =
      open_budget(txn, std::uint64_t{block_bytes} * block_count, txn.process().memory);
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  Budget& budget = state.budgets[index];
  budget.owner.initialize(caller.process);
  budget.block_bytes.initialize(block_bytes);
  budget.alignment.initialize(alignment);
  budget.made.initialize(caller.origin);
  push_back(txn, state.budgets, txn.process().pools, index);
  *pool = to_handle<mempool_t>(HandleKind::kPool, state.budgets.ref(index));
  return DRV_ERROR_NONE;
}

drvError_t delete_pool(Caller& caller, poolHandle pool) {
  Txn txn(caller);
  const Index index = resolve_pool(txn, pool);
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  if (txn.state().budgets[index].used_bytes != 0) await_reaping(txn);
  if (resolve_pool(txn, pool) == 0) return DRV_ERROR_INVALID_VALUE;
  if (txn.state().budgets[index].used_bytes != 0) return DRV_ERROR_BUSY;
  close_pool(txn, index);
  return DRV_ERROR_NONE;
}

drvError_t allocate_mbuf_from(Caller& caller, poolHandle pool, Mbuf** mbuf) {
  return allocate_from(caller, pool, MbufKind::kMbuf,
                       [&](Index index) { *mbuf = handle_of(caller.rig.state(), index); });
}

drvError_t allocate_bare_from(Caller& caller, poolHandle pool, void** buffer) {
  return allocate_from(caller, pool, MbufKind::kBare,
                       [&](Index index) { *buffer = address_of(caller.rig, index); });
}

drvError_t allocate_bare(Caller& caller, std::uint64_t size_bytes, void** buffer) {
  Txn txn(caller);
  if (txn.process().memory == 0) return DRV_ERROR_NO_RESOURCES;
  const Index index = allocate_owned(txn, MbufKind::kBare,
                                     {.budget = txn.process().memory, .size_bytes = size_bytes});
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  *buffer = address_of(caller.rig, index);
  return DRV_ERROR_NONE;
}

drvError_t free_bare(Caller& caller, void* buffer) {
  Txn txn(caller);
  const State& state = txn.state();
  const Index index = find_by_address(txn, MbufKind::kBare,
                                      reinterpret_cast<std::uintptr_t>(buffer), "a bare block");
  if (index == 0 ||
      root_budget(state, state.blocks[state.mbufs[index].block]) != txn.process().memory) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return free_owned(txn, index) ? DRV_ERROR_NONE : DRV_ERROR_BAD_ADDRESS;
}

void close_pools(Txn& txn, Index process) {
  State& state = txn.state();
  while (const Index pool = state.processes[process].pools.head) {
    if (state.processes[process].exited) {
      report(txn, Severity::kLeak, "leak", state.budgets[pool].made, "this pool was never deleted");
    }
    close_pool(txn, pool);
    txn.end_step();
  }
}

}  // namespace npurig::device
