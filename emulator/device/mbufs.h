// Mbufs as the driver's clients see them. Arguments that need no state are checked by the caller.
#pragma once

#include <span>
#include <string_view>

#include "driver/ascend_hal.h"
#include "emulator/device/blocks.h"

namespace npurig::device {

constexpr std::uint32_t kLongestChain = 128;

drvError_t allocate_mbuf(Caller& caller, std::uint64_t size_bytes, std::uint32_t alignment,
                         Mbuf** mbuf);
drvError_t free_mbuf(Caller& caller, Mbuf* mbuf);

struct MbufView {
  std::span<std::byte> buffer;
  std::span<std::byte> private_info;
  std::uint64_t data_length = 0;
};

drvError_t view_mbuf(Caller& caller, Mbuf* mbuf, MbufView& view);
drvError_t set_data_length(Caller& caller, Mbuf* mbuf, std::uint64_t length);
drvError_t copy_reference(Caller& caller, Mbuf* mbuf, Mbuf** copy);
drvError_t verify_mbuf(Caller& caller, Mbuf* mbuf, bool whole_chain);

drvError_t append_to_chain(Caller& caller, Mbuf* head, Mbuf* mbuf);
drvError_t count_chain(Caller& caller, Mbuf* head, std::uint32_t& count);
drvError_t chain_link(Caller& caller, Mbuf* head, std::uint32_t position, Mbuf** link);

// These turn a bare block into an mbuf, and back.
drvError_t build_mbuf(Caller& caller, void* buffer, std::uint64_t length, Mbuf** mbuf);
drvError_t unbuild_mbuf(Caller& caller, Mbuf* mbuf, void** buffer, std::uint64_t& length);

// ---- For the rest of the model

// A guarded mbuf or bare block that the caller owns, or 0.
Index allocate_owned(Txn& txn, MbufKind kind, BlockRequest request);

Mbuf* handle_of(const State& state, Index mbuf);

// The head of a chain that the caller may use, or 0. Misuse is a finding.
Index resolve_head(Txn& txn, const Mbuf* handle);

// Takes a chain from its owner, to put it into a queue.
void hand_over(Txn& txn, Index head);

// Gives the caller a chain that has left a queue.
Mbuf* take_over(Txn& txn, Index head);

}  // namespace npurig::device
