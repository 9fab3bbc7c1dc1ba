// Pools of equal blocks inside a memory group, and the bare blocks that have no mbuf.
#pragma once

#include "driver/ascend_hal.h"
#include "emulator/device/txn.h"

namespace npurig::device {

// Takes the pool's whole size out of the group at once.
drvError_t create_pool(Caller& caller, std::uint32_t block_bytes, std::uint32_t block_count,
                       std::uint32_t alignment, poolHandle* pool);
drvError_t delete_pool(Caller& caller, poolHandle pool);

drvError_t allocate_mbuf_from(Caller& caller, poolHandle pool, Mbuf** mbuf);
drvError_t allocate_bare_from(Caller& caller, poolHandle pool, void** buffer);
drvError_t allocate_bare(Caller& caller, std::uint64_t size_bytes, void** buffer);
drvError_t free_bare(Caller& caller, void* buffer);

// Closes the pools of a process that is being reaped. Blocks that others hold stay valid.
void close_pools(Txn& txn, Index process);

}  // namespace npurig::device
