#include "emulator/device/mbufs.h"

#include <algorithm>

#include "emulator/device/findings.h"
#include "emulator/device/handles.h"
#include "emulator/device/mbuf_records.h"

namespace npurig::device {
namespace {

Index head_of(const State& state, Index mbuf) {
  while (state.mbufs[mbuf].chain_previous != 0) mbuf = state.mbufs[mbuf].chain_previous;
  return mbuf;
}

std::uint32_t length_from(State& state, Index mbuf) {
  std::uint32_t count = 0;
  for_each_link(state, mbuf, [&](const MbufRecord&) { ++count; });
  return count;
}

bool has_private_handles(const State& state, const MbufRecord& mbuf) {
  return state.budgets[root_budget(state, state.blocks[mbuf.block])].private_handles;
}

Index refuse(Txn& txn, std::string_view kind, std::string_view text) {
  report(txn, Severity::kError, kind, text);
  return 0;
}

// The record behind a handle that the caller may use, or 0 with a finding. Null gets no finding,
// since hardware refuses it too.
Index resolve(Txn& txn, const Mbuf* handle, std::string_view kind_if_freed = "stale handle") {
  if (handle == nullptr) return 0;
  const State& state = txn.state();
  const Ref ref = from_handle(HandleKind::kMbuf, handle).value_or(Ref{});
  if (ref.index == 0 || ref.index > state.mbufs.rows_touched || ref.generation % 2 == 0) {
    return refuse(txn, "wild handle", "the argument is not an mbuf");
  }
  const MbufRecord& mbuf = state.mbufs[ref.index];
  const bool is_current = state.mbufs.holds(ref) && mbuf.kind == MbufKind::kMbuf;
  const MbufRecord& head = state.mbufs[is_current ? head_of(state, ref.index) : ref.index];
  const Index self = txn.caller().process;
  if (is_current && head.owner == self) return ref.index;

  const auto history = [&](std::string_view verb) {
    return fmt::format("this mbuf, from {}, was {} by {}", describe(state, mbuf.made), verb,
                       describe(state, head.given_up));
  };
  if (is_current ? head.sender == self || (head.sender != 0 && head.owner == 0)
                 : mbuf.sent_generation == ref.generation) {
    return refuse(txn, "use after enqueue", history("last given up"));
  }
  if (!is_current || head.owner == 0) {
    const bool remembered = mbuf.generation - ref.generation <= 2;
    return refuse(txn, kind_if_freed,
                  remembered ? history(head.sender == 0 ? "freed" : "enqueued, and later dropped,")
                             : "this mbuf was given up long ago");
  }
  if (has_private_handles(state, mbuf) ||
      root_budget(state, state.blocks[mbuf.block]) != txn.process().memory) {
    return refuse(
        txn, "wild handle",
        fmt::format("this mbuf, from {}, belongs to another process", describe(state, mbuf.made)));
  }
  return ref.index;
}

Index only_if_head(const State& state, Index mbuf) {
  return state.mbufs[mbuf].chain_previous == 0 ? mbuf : 0;
}

}  // namespace

Index allocate_owned(Txn& txn, MbufKind kind, BlockRequest request) {
  request.guarded = true;
  const Index index = allocate_record(txn, kind, request);
  if (index == 0) return 0;
  txn.state().mbufs[index].stamp.initialize(txn.rig().now());
  std::ranges::fill(private_info_of(txn.rig(), index), std::byte{0});
  take_ownership(txn, index);
  return index;
}

Mbuf* handle_of(const State& state, Index mbuf) {
  return to_handle<Mbuf>(HandleKind::kMbuf, state.mbufs.ref(mbuf));
}

Index resolve_head(Txn& txn, const Mbuf* handle) {
  return only_if_head(txn.state(), resolve(txn, handle));
}

void hand_over(Txn& txn, Index head) {
  State& state = txn.state();
  for_each_link(state, head, [&](const MbufRecord& link) {
    if (state.blocks[link.block].references == 1)
      forbid_payload(txn.rig(), state.blocks[link.block]);
  });
  disown(txn, head);
  txn.set(state.mbufs[head].sender, txn.caller().process);
  txn.set(state.mbufs[head].given_up, txn.caller().origin);
}

Mbuf* take_over(Txn& txn, Index head) {
  State& state = txn.state();
  take_ownership(txn, head);
  for_each_link(state, head, [&](MbufRecord& link) {
    admit_payload(txn.rig(), state.blocks[link.block]);
    if (!has_private_handles(state, link)) return;
    // The sender's handles end here, even if it is also the receiver.
    txn.set(link.sent_generation, link.generation);
    txn.add(link.generation, 2);
    txn.set(link.given_up, state.mbufs[head].given_up);
    txn.commit();
  });
  return handle_of(state, head);
}

drvError_t allocate_mbuf(Caller& caller, std::uint64_t size_bytes, std::uint32_t alignment,
                         Mbuf** mbuf) {
  Txn txn(caller);
  if (txn.process().memory == 0) return DRV_ERROR_NO_RESOURCES;
  const Index index = allocate_owned(
      txn, MbufKind::kMbuf,
      {.budget = txn.process().memory, .size_bytes = size_bytes, .alignment = alignment});
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  *mbuf = handle_of(txn.state(), index);
  return DRV_ERROR_NONE;
}

drvError_t free_mbuf(Caller& caller, Mbuf* mbuf) {
  Txn txn(caller);
  const Index index = only_if_head(txn.state(), resolve(txn, mbuf, "double free"));
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  return free_owned(txn, index) ? DRV_ERROR_NONE : DRV_ERROR_BAD_ADDRESS;
}

drvError_t view_mbuf(Caller& caller, Mbuf* mbuf, MbufView& view) {
  Txn txn(caller);
  const Index index = resolve(txn, mbuf);
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  const MbufRecord& record = txn.state().mbufs[index];
  if (record.owner != caller.process) admit_payload(caller.rig, txn.state().blocks[record.block]);
  view = {.buffer = payload_of(caller.rig, record),
          .private_info = private_info_of(caller.rig, index),
          .data_length = record.length};
  return DRV_ERROR_NONE;
}

drvError_t set_data_length(Caller& caller, Mbuf* mbuf, std::uint64_t length) {
  Txn txn(caller);
  const Index index = resolve(txn, mbuf);
  MbufRecord& record = txn.state().mbufs[index];
  if (index == 0 || length == 0 || length > payload_of(caller.rig, record).size()) {
    return DRV_ERROR_INVALID_VALUE;
  }
  txn.set(record.length, length);
  return DRV_ERROR_NONE;
}

drvError_t copy_reference(Caller& caller, Mbuf* mbuf, Mbuf** copy) {
  Txn txn(caller);
  const Index index = copy_chain(txn, resolve(txn, mbuf));
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  *copy = handle_of(txn.state(), index);
  return DRV_ERROR_NONE;
}

drvError_t verify_mbuf(Caller& caller, Mbuf* mbuf, bool whole_chain) {
  Txn txn(caller);
  const State& state = txn.state();
  Index index = resolve(txn, mbuf);
  if (index == 0) return DRV_ERROR_BAD_ADDRESS;
  for (; index != 0; index = whole_chain ? state.mbufs[index].chain_next.get() : 0) {
    if (!guards_intact(caller.rig, state.blocks[state.mbufs[index].block]))
      return DRV_ERROR_INVALID_VALUE;
  }
  return DRV_ERROR_NONE;
}

drvError_t append_to_chain(Caller& caller, Mbuf* head, Mbuf* mbuf) {
  Txn txn(caller);
  State& state = txn.state();
  Index tail = resolve_head(txn, head);
  const Index added = resolve_head(txn, mbuf);
  if (tail == 0 || added == 0) return DRV_ERROR_INVALID_VALUE;
  if (length_from(state, tail) + length_from(state, added) > kLongestChain)
    return DRV_ERROR_OVER_LIMIT;
  while (state.mbufs[tail].chain_next != 0) tail = state.mbufs[tail].chain_next;
  disown(txn, added);
  txn.set(state.mbufs[added].sender, 0);
  txn.set(state.mbufs[added].chain_previous, tail);
  txn.set(state.mbufs[tail].chain_next, added);
  return DRV_ERROR_NONE;
}

drvError_t count_chain(Caller& caller, Mbuf* head, std::uint32_t& count) {
  Txn txn(caller);
  const Index index = resolve_head(txn, head);
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  count = length_from(txn.state(), index);
  return DRV_ERROR_NONE;
}

drvError_t chain_link(Caller& caller, Mbuf* head, std::uint32_t position, Mbuf** link) {
  Txn txn(caller);
  Index index = resolve_head(txn, head);
  if (index == 0 || position >= kLongestChain) return DRV_ERROR_INVALID_VALUE;
  for (; position > 0 && index != 0; --position) index = txn.state().mbufs[index].chain_next;
  if (index == 0) return DRV_ERROR_PARA_ERROR;
  *link = handle_of(txn.state(), index);
  return DRV_ERROR_NONE;
}

drvError_t build_mbuf(Caller& caller, void* buffer, std::uint64_t length, Mbuf** mbuf) {
  Txn txn(caller);
  State& state = txn.state();
  const Index index = find_by_address(txn, MbufKind::kBare,
                                      reinterpret_cast<std::uintptr_t>(buffer), "a bare block");
  MbufRecord& record = state.mbufs[index];
  if (index == 0 || length > state.blocks[record.block].size_bytes) return DRV_ERROR_INVALID_VALUE;
  txn.set(record.kind, MbufKind::kMbuf);
  txn.set(record.length, length);
  txn.set(record.built_bytes, length);
  *mbuf = handle_of(state, index);
  return DRV_ERROR_NONE;
}

drvError_t unbuild_mbuf(Caller& caller, Mbuf* mbuf, void** buffer, std::uint64_t& length) {
  Txn txn(caller);
  State& state = txn.state();
  const Index index = resolve_head(txn, mbuf);
  MbufRecord& record = state.mbufs[index];
  Block& block = state.blocks[record.block];
  if (index == 0 || record.chain_next != 0 || block.references != 1) return DRV_ERROR_INVALID_VALUE;
  *buffer = payload_of(caller.rig, record).data();
  length = payload_of(caller.rig, record).size();
  txn.set(record.kind, MbufKind::kBare);
  txn.add(record.generation, 2);
  txn.set(record.given_up, caller.origin);
  txn.set(block.holder, index);
  return DRV_ERROR_NONE;
}

}  // namespace npurig::device
