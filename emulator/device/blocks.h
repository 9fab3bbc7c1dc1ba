// The arena's allocator: a stack of free blocks for each size class, and fresh space after them.
#pragma once

#include <cstdint>
#include <span>

#include "emulator/device/txn.h"

namespace npurig::device {

// Takes the limit out of `parent`, if there is one. Returns 0 if that has too little left, or there
// are too many.
Index open_budget(Txn& txn, std::uint64_t limit_bytes, Index parent = 0);

// The budget of the group or device to which a block belongs, through its pool if it has one.
Index root_budget(const State& state, const Block& block);

// The budget is released as soon as none of it is in use.
void close_budget(Txn& txn, Index budget);

// The budget of a device's own memory, or of the host's, or 0 if it cannot be opened.
Index device_memory(Txn& txn, std::uint32_t device);
Index host_memory(Txn& txn);

struct BlockRequest {
  Index budget = 0;
  std::uint64_t size_bytes = 0;
  std::uint32_t alignment = 64;  // A power of two up to 4096.
  bool guarded = false;
};

// A block with one reference, or 0 if the budget or the arena is used up.
Index allocate_block(Txn& txn, const BlockRequest& request);

// Whether the caller should give the block's pages back, with trim_block, before it drops the last
// reference. Large free blocks stay warm only up to a limit.
bool should_trim(const State& state, const Block& block);
void trim_block(const Rig& rig, const Block& block);  // Slow: call it without the lock.

enum class Pages : std::uint8_t { kPresent, kTrimmed };

// Drops one reference. The last frees the block, and must not be undone to anyone's harm: a guarded
// block's content is spoiled at once.
void release_block(Txn& txn, Index block, Pages pages);

// Frees the oldest guarded blocks that wait in quarantine, down to its limit. It commits.
void shrink_quarantine(Txn& txn);

// Reports each block in quarantine that was written to after it was freed.
void check_quarantine(Txn& txn);

// Whether the bytes around a guarded block's payload are as they were made.
bool guards_intact(const Rig& rig, const Block& block);

// The block whose space holds `address`, whether it is in use or not, or 0.
Index block_at(const Rig& rig, std::uint64_t address);

// Tell this process's AddressSanitizer, if it has one, that a payload is now its own or no longer
// is. Its shadow memory knows nothing of other processes, so each way of getting a block must say
// so.
void admit_payload(const Rig& rig, const Block& block);
void forbid_payload(const Rig& rig, const Block& block);
// Undoes both for all blocks, since the next thing at these addresses inherits their shadow.
void forget_payloads(const Rig& rig);

inline std::span<std::byte> payload_of(const Rig& rig, const Block& block) {
  return {rig.arena() + block.payload_offset, block.size_bytes};
}

}  // namespace npurig::device
