// The records through which processes and queues hold blocks.
#pragma once

#include <span>

#include "emulator/device/blocks.h"

namespace npurig::device {

// A record that takes over one reference to `block`, or 0 if there are too many. It is in no list:
// give it to a process or a queue before committing.
Index new_record(Txn& txn, MbufKind kind, Index block);

// A new block in a new record, or 0. The same duty applies.
Index allocate_record(Txn& txn, MbufKind kind, const BlockRequest& request);

// Puts a record that is in no list into the caller's.
void take_ownership(Txn& txn, Index mbuf);
void give(Txn& txn, Index mbuf, Index process);

// Takes a record out of its owner's list.
void disown(Txn& txn, Index mbuf);

// Puts a record that is in no list into the caller's trash. Follow it with empty_trash.
void discard(Txn& txn, Index mbuf);

// Takes a chain from its owner and frees it, as a client's call does. Returns false, with a
// finding, if bytes around one of its payloads were overwritten. It commits, and may release the
// lock.
bool free_owned(Txn& txn, Index mbuf);

// A second chain, owned by the caller, that shares the payloads from `mbuf` to the end of its
// chain. Returns 0 if there are too many records. It commits.
Index copy_chain(Txn& txn, Index mbuf);

// Calls `visit` with each record from `mbuf` to the end of its chain.
template <class Visit>
void for_each_link(State& state, Index mbuf, Visit visit) {
  for (; mbuf != 0; mbuf = state.mbufs[mbuf].chain_next) visit(state.mbufs[mbuf]);
}

// The record of `kind` whose payload starts at `address`, or 0 with a finding. `noun` names it.
Index find_by_address(Txn& txn, MbufKind kind, std::uint64_t address, std::string_view noun);

// Frees a queue entry that is in no list. Unlike discard, it needs no empty_trash. It commits.
void free_entry(Txn& txn, Index entry);

// Commits, and frees all that is in the trash of `process`. It may release the lock meanwhile.
void empty_trash(Txn& txn, Index process);

inline std::span<std::byte> payload_of(const Rig& rig, const MbufRecord& mbuf) {
  const std::span<std::byte> whole = payload_of(rig, rig.state().blocks[mbuf.block]);
  return mbuf.built_bytes == 0 ? whole : whole.first(mbuf.built_bytes);
}

inline std::span<std::byte> private_info_of(const Rig& rig, Index mbuf) {
  return {rig.arena() + (std::size_t{mbuf} * kPrivateInfoBytes), kPrivateInfoBytes};
}

// Keeps memory of another process readable, even if that process frees it or dies.
class Pin {
 public:
  // Empty unless the bytes lie inside one live payload of the memory group of `owner`.
  Pin(Caller& caller, Ref owner, std::uint64_t address, std::uint64_t size_bytes);

  // Empty if the memory has been freed. Requires: the bytes lie inside its payload.
  Pin(Caller& caller, MemoryPlace place, std::uint64_t size_bytes);
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

  explicit operator bool() const { return record_ != 0; }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  void hold(Txn& txn, Index block, std::uint64_t offset, std::uint64_t size_bytes);
  Caller& caller_;
  Index record_ = 0;
  std::span<std::byte> bytes_;
};

}  // namespace npurig::device
