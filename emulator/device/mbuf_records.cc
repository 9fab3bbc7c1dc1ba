#include "emulator/device/mbuf_records.h"

#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

// Requires: the record is in no list.
void free_record(Txn& txn, Index index, Pages pages) {
  State& state = txn.state();
  const MbufRecord& mbuf = state.mbufs[index];
  if (mbuf.kind == MbufKind::kMbuf) txn.set(state.blocks[mbuf.block].freed, mbuf.given_up);
  release_block(txn, mbuf.block, pages);
  release(txn, state.mbufs, index, mbuf.kind == MbufKind::kMbuf ? Reuse::kLate : Reuse::kAtOnce);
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
  if (index == 0) release_block(txn, block, Pages::kPresent);
  return index;
}

void take_ownership(Txn& txn, Index mbuf) {
  txn.set(txn.state().mbufs[mbuf].owner, txn.caller().process);
  push_back(txn, txn.state().mbufs, txn.process().mbufs, mbuf);
}

void disown(Txn& txn, Index mbuf) {
  State& state = txn.state();
  unlink(txn, state.mbufs, state.processes[state.mbufs[mbuf].owner].mbufs, mbuf);
  txn.set(state.mbufs[mbuf].owner, 0);
}

void discard(Txn& txn, Index mbuf) { push_back(txn, txn.state().mbufs, txn.process().trash, mbuf); }

void free_entry(Txn& txn, Index entry) {
  free_or_trim(txn, entry);
  txn.commit();
}

void empty_trash(Txn& txn, Index process) {
  State& state = txn.state();
  List& trash = state.processes[process].trash;
  txn.commit();
  while (trash.size != 0) {
    free_or_trim(txn, pop_front(txn, state.mbufs, trash));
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
  Block& block = state.blocks[index];
  if (index == 0 || block.references == 0 || !state.processes.holds(owner)) return;
  const Index memory = state.processes[owner.index].memory;
  if (memory == 0 || (block.budget != memory && state.budgets[block.budget].parent != memory))
    return;

  const ByteView payload = payload_of(caller.rig, block);
  const std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(payload.data());
  if (offset > payload.size() || size_bytes > payload.size() - offset) return;
  record_ = new_record(txn, MbufKind::kPin, index);
  if (record_ == 0) return;
  txn.add(block.references, 1);
  take_ownership(txn, record_);
  bytes_ = payload.subspan(offset, size_bytes);
}

Pin::~Pin() {
  if (record_ == 0 || caller_.rig.state().gone) return;
  Txn txn(caller_);
  disown(txn, record_);
  discard(txn, record_);
  empty_trash(txn, caller_.process);
}

}  // namespace npurig::device
