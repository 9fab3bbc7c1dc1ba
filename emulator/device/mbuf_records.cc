#include "emulator/device/mbuf_records.h"

#include <algorithm>

#include "emulator/device/findings.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

// Requires: the record is in no list.
void free_record(Txn& txn, Index index, Pages pages) {
  State& state = txn.state();
  const MbufRecord& mbuf = state.mbufs[index];
  const bool is_clients = mbuf.kind < MbufKind::kEntry;
  if (is_clients) txn.set(state.blocks[mbuf.block].freed, mbuf.given_up);
  release_block(txn, mbuf.block, pages);
  release(txn, state.mbufs, index, is_clients ? Reuse::kLate : Reuse::kAtOnce);
}

// Requires: the record is in no list. The caller owns it while the lock is released, so that the
// reaper finds it if need be.
void trim_and_free_record(Txn& txn, Index index) {
  State& state = txn.state();
  const MbufKind kind = state.mbufs[index].kind;
  const Block& block = state.blocks[state.mbufs[index].block];
  txn.set(state.mbufs[index].kind, MbufKind::kPin);
  take_ownership(txn, index);
  txn.without_lock([&] { trim_block(txn.rig(), block); });
  disown(txn, index);
  txn.set(state.mbufs[index].kind, kind);
  free_record(txn, index, Pages::kTrimmed);
}

void free_or_trim(Txn& txn, Index index) {
  const State& state = txn.state();
  if (should_trim(state, state.blocks[state.mbufs[index].block])) {
    trim_and_free_record(txn, index);
  } else {
    free_record(txn, index, Pages::kPresent);
  }
}

}  // namespace

Index new_record(Txn& txn, MbufKind kind, Index block) {
  const Index index = acquire(txn, txn.state().mbufs);
  if (index == 0) return 0;
  MbufRecord& mbuf = txn.state().mbufs[index];
  zero_fields(mbuf);
  mbuf.block.initialize(block);
  mbuf.kind.initialize(kind);
  mbuf.made.initialize(txn.caller().origin);
  return index;
}

Index allocate_record(Txn& txn, MbufKind kind, const BlockRequest& request) {
  const Index block = allocate_block(txn, request);
  if (block == 0) return 0;
  const Index index = new_record(txn, kind, block);
  if (index == 0) {
    release_block(txn, block, Pages::kPresent);
    return 0;
  }
  txn.state().blocks[block].holder.initialize(index);
  admit_payload(txn.rig(), txn.state().blocks[block]);
  return index;
}

void take_ownership(Txn& txn, Index mbuf) { give(txn, mbuf, txn.caller().process); }

void give(Txn& txn, Index mbuf, Index process) {
  txn.set(txn.state().mbufs[mbuf].owner, process);
  push_back(txn, txn.state().mbufs, txn.state().processes[process].mbufs, mbuf);
}

void disown(Txn& txn, Index mbuf) {
  State& state = txn.state();
  unlink(txn, state.mbufs, state.processes[state.mbufs[mbuf].owner].mbufs, mbuf);
  txn.set(state.mbufs[mbuf].owner, 0);
}

void discard(Txn& txn, Index mbuf) { push_back(txn, txn.state().mbufs, txn.process().trash, mbuf); }

bool free_owned(Txn& txn, Index mbuf) {
  State& state = txn.state();
  bool intact = true;
  for_each_link(state, mbuf, [&](const MbufRecord& link) {
    const Block& block = state.blocks[link.block];
    if (block.references == 1) forbid_payload(txn.rig(), block);
    if (!block.guarded || guards_intact(txn.rig(), block)) return;
    intact = false;
    report(txn, Severity::kError, "overrun",
           fmt::format("bytes were written outside the {} bytes from {}", block.size_bytes.get(),
                       describe(state, block.made)));
  });
  txn.set(state.mbufs[mbuf].given_up, txn.caller().origin);
  txn.set(state.mbufs[mbuf].sender, 0);
  disown(txn, mbuf);
  discard(txn, mbuf);
  empty_trash(txn, txn.caller().process);
  return intact;
}

Index copy_chain(Txn& txn, Index mbuf) {
  State& state = txn.state();
  Index head = 0;
  for (Index tail = 0; mbuf != 0; mbuf = state.mbufs[mbuf].chain_next) {
    const MbufRecord& original = state.mbufs[mbuf];
    const Index index = new_record(txn, original.kind, original.block);
    if (index == 0) {
      if (head != 0) free_owned(txn, head);
      return 0;
    }
    txn.add(state.blocks[original.block].references, 1);
    admit_payload(txn.rig(), state.blocks[original.block]);
    MbufRecord& copy = state.mbufs[index];
    copy.length.initialize(original.length);
    copy.built_bytes.initialize(original.built_bytes);
    copy.stamp.initialize(original.stamp);
    copy.context_bytes.initialize(original.context_bytes);
    copy.chain_previous.initialize(tail);
    std::ranges::copy(private_info_of(txn.rig(), mbuf), private_info_of(txn.rig(), index).begin());
    if (tail == 0) {
      take_ownership(txn, head = index);
    } else {
      txn.set(state.mbufs[tail].chain_next, index);
    }
    tail = index;
    txn.commit();
  }
  return head;
}

Index find_by_address(Txn& txn, MbufKind kind, std::uint64_t address, std::string_view noun) {
  const State& state = txn.state();
  const Index index = block_at(txn.rig(), address);
  const Block& block = state.blocks[index];
  const MbufRecord& holder = state.mbufs[block.holder];
  if (index == 0 ||
      address != reinterpret_cast<std::uintptr_t>(payload_of(txn.rig(), block).data())) {
    report(txn, Severity::kError, "wild handle",
           fmt::format("the argument is not the start of {}", noun));
  } else if (block.references == 0 || holder.block != index || holder.owner == 0) {
    report(txn, Severity::kError, "double free",
           fmt::format("this memory, from {}, was given up by {}", describe(state, block.made),
                       describe(state, block.references == 0 ? block.freed : holder.given_up)));
  } else if (holder.kind != kind) {
    report(txn, Severity::kError, "wild handle",
           fmt::format("this memory, from {}, is not {}", describe(state, block.made), noun));
  } else {
    return block.holder;
  }
  return 0;
}

void free_entry(Txn& txn, Index entry) {
  free_or_trim(txn, entry);
  txn.commit();
}

void empty_trash(Txn& txn, Index process) {
  State& state = txn.state();
  List& trash = state.processes[process].trash;
  txn.commit();
  while (trash.size != 0) {
    const Index index = pop_front(txn, state.mbufs, trash);
    if (const Index next = state.mbufs[index].chain_next) {
      txn.set(state.mbufs[index].chain_next, 0);
      txn.set(state.mbufs[next].chain_previous, 0);
      txn.set(state.mbufs[next].given_up, state.mbufs[index].given_up);
      push_back(txn, state.mbufs, trash, next);
    }
    free_or_trim(txn, index);
    txn.commit();
    shrink_quarantine(txn);
    txn.end_step();
  }
}

Pin::Pin(Caller& caller, Ref owner, std::uint64_t address, std::uint64_t size_bytes)
    : caller_(caller) {
  Txn txn(caller);
  State& state = txn.state();
  const Index index = block_at(caller.rig, address);
  const Block& block = state.blocks[index];
  if (index == 0 || block.references == 0 || !state.processes.holds(owner)) return;
  if (root_budget(state, block) != state.processes[owner.index].memory) return;

  const ByteView payload = payload_of(caller.rig, block);
  const std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(payload.data());
  if (offset <= payload.size() && size_bytes <= payload.size() - offset)
    hold(txn, index, offset, size_bytes);
}

Pin::Pin(Caller& caller, MemoryPlace place, std::uint64_t size_bytes) : caller_(caller) {
  Txn txn(caller);
  const Block& block = txn.state().blocks[place.block];
  if (block.references != 0 && block.allocations == place.allocation)
    hold(txn, place.block, place.offset, size_bytes);
}

void Pin::hold(Txn& txn, Index block, std::uint64_t offset, std::uint64_t size_bytes) {
  record_ = new_record(txn, MbufKind::kPin, block);
  if (record_ == 0) return;
  Block& held = txn.state().blocks[block];
  txn.add(held.references, 1);
  take_ownership(txn, record_);
  admit_payload(txn.rig(), held);
  bytes_ = payload_of(txn.rig(), held).subspan(offset, size_bytes);
}

Pin::~Pin() {
  if (record_ == 0 || caller_.rig.state().gone) return;
  Txn txn(caller_);
  disown(txn, record_);
  discard(txn, record_);
  empty_trash(txn, caller_.process);
}

}  // namespace npurig::device
