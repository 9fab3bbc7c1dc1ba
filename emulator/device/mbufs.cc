#include "emulator/device/mbufs.h"

#include <algorithm>

#include "emulator/device/findings.h"
#include "emulator/device/handles.h"
#include "emulator/device/mbuf_records.h"

namespace npurig::device {
namespace {

// The record behind a handle that the caller may use, or 0 with a finding. Null gets no finding,
// since hardware refuses it too.
Index resolve(Txn& txn, const Mbuf* handle, std::string_view kind_if_freed) {
  if (handle == nullptr) return 0;
  const State& state = txn.state();
  const std::optional<Ref> ref = from_handle(HandleKind::kMbuf, handle);
  if (!ref || ref->index == 0 || ref->index > state.mbufs.rows_touched) {
    report(txn, Severity::kError, "wild handle", "the argument is not an mbuf");
    return 0;
  }
  const MbufRecord& mbuf = state.mbufs[ref->index];
  if (state.mbufs.holds(*ref) && mbuf.kind == MbufKind::kMbuf && mbuf.owner != 0) return ref->index;
  const bool remembered = mbuf.generation - ref->generation <= 1;
  report(txn, Severity::kError, kind_if_freed,
         remembered ? fmt::format("this mbuf, from {}, was freed by {}", describe(state, mbuf.made),
                                  describe(state, mbuf.given_up))
                    : "this mbuf was freed long ago");
  return 0;
}

}  // namespace

drvError_t allocate_mbuf(Caller& caller, std::uint64_t size_bytes, std::uint32_t alignment,
                         Mbuf** mbuf) {
  Txn txn(caller);
  if (txn.process().memory == 0) return DRV_ERROR_NO_RESOURCES;
  const Index index = allocate_record(txn, MbufKind::kMbuf,
                                      {.budget = txn.process().memory,
                                       .size_bytes = size_bytes,
                                       .alignment = alignment,
                                       .guarded = true});
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  txn.state().mbufs[index].stamp.initialize(caller.rig.now());
  std::ranges::fill(private_info_of(caller.rig, index), std::byte{0});
  take_ownership(txn, index);
  *mbuf = to_handle<Mbuf>(HandleKind::kMbuf, txn.state().mbufs.ref(index));
  return DRV_ERROR_NONE;
}

drvError_t free_mbuf(Caller& caller, Mbuf* mbuf) {
  Txn txn(caller);
  State& state = txn.state();
  const Index index = resolve(txn, mbuf, "double free");
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  const Block& block = state.blocks[state.mbufs[index].block];
  const bool intact = guards_intact(caller.rig, block);
  if (!intact) {
    report(txn, Severity::kError, "overrun",
           fmt::format("bytes were written outside the {} bytes from {}", block.size_bytes.get(),
                       describe(state, block.made)));
  }
  txn.set(state.mbufs[index].given_up, caller.origin);
  disown(txn, index);
  discard(txn, index);
  empty_trash(txn, caller.process);
  return intact ? DRV_ERROR_NONE : DRV_ERROR_BAD_ADDRESS;
}

drvError_t view_mbuf(Caller& caller, Mbuf* mbuf, MbufView& view) {
  Txn txn(caller);
  const Index index = resolve(txn, mbuf, "stale handle");
  if (index == 0) return DRV_ERROR_INVALID_VALUE;
  const MbufRecord& record = txn.state().mbufs[index];
  view = {.buffer = payload_of(caller.rig, record),
          .private_info = private_info_of(caller.rig, index),
          .data_length = record.length};
  return DRV_ERROR_NONE;
}

drvError_t set_data_length(Caller& caller, Mbuf* mbuf, std::uint64_t length) {
  Txn txn(caller);
  const Index index = resolve(txn, mbuf, "stale handle");
  MbufRecord& record = txn.state().mbufs[index];
  if (index == 0 || length == 0 || length > payload_of(caller.rig, record).size()) {
    return DRV_ERROR_INVALID_VALUE;
  }
  txn.set(record.length, length);
  return DRV_ERROR_NONE;
}

}  // namespace npurig::device
