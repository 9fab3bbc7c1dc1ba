#include "emulator/device/blocks.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <span>

#include "emulator/device/faults.h"
#include "emulator/device/findings.h"
#include "emulator/device/mix.h"
#include "emulator/device/tables.h"

// NOLINTBEGIN(readability-identifier-naming): AddressSanitizer's, and null in a process without it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(
    const volatile void*, std::size_t);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(
    const volatile void*, std::size_t);
// NOLINTEND(readability-identifier-naming)

namespace npurig::device {
namespace {

constexpr std::uint64_t kFirstBlockOffset = (std::uint64_t{kMaxMbufs} + 256) * kPrivateInfoBytes;
constexpr std::uint64_t kLargestPageBytes = 64 << 10;
constexpr std::uint64_t kLargeBytes = 256 << 10;
constexpr std::uint64_t kWarmLimitBytes = std::uint64_t{1} << 30;

constexpr std::uint64_t kGuardBytes = 64;
constexpr std::byte kGuardByte{0xFD};
constexpr std::uint64_t kWatchedBytes = 16 << 10;  // Of a freed payload.
constexpr std::byte kFreedByte{0xDD};
constexpr std::uint32_t kQuarantineBlocks = 256;
constexpr std::uint64_t kQuarantineBytes = 16 << 20;
constexpr std::uint64_t kLargestShadowedBytes = 64 << 20;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// Classes are 64, 128, 192, 256, and then four to each doubling.
constexpr std::uint32_t class_of(std::uint64_t size_bytes) {
  const std::uint64_t units = (size_bytes - 1) / 64;
  if (units < 4) return static_cast<std::uint32_t>(units);
  const auto shift = static_cast<std::uint32_t>(std::bit_width(units)) - 3;
  return (4 * shift) + static_cast<std::uint32_t>(units >> shift);
}

constexpr std::uint64_t capacity_of(std::uint32_t size_class) {
  if (size_class < 4) return 64 * (std::uint64_t{size_class} + 1);
  return (std::uint64_t{64} * (5 + (size_class % 4))) << ((size_class / 4) - 1);
}

static_assert(capacity_of(class_of(256)) == 256 && capacity_of(class_of(257)) == 320);
static_assert(capacity_of(class_of(kArenaBytes)) == kArenaBytes);
static_assert(class_of(2 * kArenaBytes) < kSizeClasses);

// A shadow takes an eighth of its block in real memory, and frameworks ask for most of a device.
bool is_shadowed(const Block& block) {
  return &__asan_poison_memory_region != nullptr &&
         capacity_of(block.size_class) <= kLargestShadowedBytes;
}

Index pop_free_block(Txn& txn, std::uint32_t size_class) {
  State& state = txn.state();
  const Index index = state.free_blocks[size_class];
  if (index == 0) return 0;
  txn.set(state.free_blocks[size_class], state.blocks[index].next);
  if (state.blocks[index].warm) {
    txn.set(state.blocks[index].warm, false);
    txn.subtract(state.warm_bytes, capacity_of(size_class));
  }
  return index;
}

void push_free_block(Txn& txn, Index index, Pages pages) {
  State& state = txn.state();
  Block& block = state.blocks[index];
  txn.set(block.next, state.free_blocks[block.size_class]);
  txn.set(state.free_blocks[block.size_class], index);
  if (pages == Pages::kPresent && capacity_of(block.size_class) >= kLargeBytes) {
    txn.set(block.warm, true);
    txn.add(state.warm_bytes, capacity_of(block.size_class));
  }
}

Index carve_block(Txn& txn, std::uint32_t size_class) {
  State& state = txn.state();
  const std::uint64_t capacity = capacity_of(size_class);
  const std::uint64_t offset = round_up(kFirstBlockOffset + state.arena_used_bytes,
                                        capacity >= kLargeBytes ? kLargestPageBytes : 64);
  if (offset + capacity > kArenaBytes) return 0;
  const Index index = acquire(txn, state.blocks);
  if (index == 0) return 0;
  txn.set(state.arena_used_bytes, offset + capacity - kFirstBlockOffset);
  state.blocks[index].offset = offset;
  state.blocks[index].size_class = size_class;
  return index;
}

Index find_block(Txn& txn, std::uint32_t size_class) {
  Index index = pop_free_block(txn, size_class);
  if (index == 0) index = carve_block(txn, size_class);
  while (index == 0 && ++size_class < kSizeClasses) index = pop_free_block(txn, size_class);
  return index;
}

void refund(Txn& txn, Index index, std::uint64_t bytes) {
  Budget& budget = txn.state().budgets[index];
  txn.subtract(budget.used_bytes, bytes);
  if (!budget.closed || budget.used_bytes != 0) return;
  release(txn, txn.state().budgets, index);
  if (budget.parent != 0) refund(txn, budget.parent, budget.limit_bytes);
}

// These touch bytes that a client's AddressSanitizer has been told are off limits, so they avoid
// memset and memcmp, which it intercepts.
__attribute__((no_sanitize("address", "thread"))) void fill(std::span<std::byte> bytes,
                                                            std::byte value) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = std::uint64_t;
  const std::uint64_t pattern = 0x0101'0101'0101'0101 * std::to_integer<std::uint64_t>(value);
  std::size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8)
    *reinterpret_cast<volatile Word*>(bytes.data() + at) = pattern;
  for (; at < bytes.size(); ++at) *static_cast<volatile std::byte*>(bytes.data() + at) = value;
}

// The offset of the first byte that is not `value`, or the size.
__attribute__((no_sanitize("address", "thread"))) std::size_t first_other(
    std::span<const std::byte> bytes, std::byte value) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = std::uint64_t;
  const std::uint64_t pattern = 0x0101'0101'0101'0101 * std::to_integer<std::uint64_t>(value);
  std::size_t at = 0;
  while (at + 8 <= bytes.size() && *reinterpret_cast<const Word*>(bytes.data() + at) == pattern)
    at += 8;
  while (at < bytes.size() && *(bytes.data() + at) == value) ++at;
  return at;
}

std::array<std::span<std::byte>, 2> guards_of(const Rig& rig, const Block& block) {
  const std::span<std::byte> payload = payload_of(rig, block);
  return {{{payload.data() - kGuardBytes, kGuardBytes},
           {payload.data() + payload.size(), kGuardBytes}}};
}

std::span<std::byte> watched_part(const Rig& rig, const Block& block) {
  return payload_of(rig, block).first(std::min<std::uint64_t>(block.size_bytes, kWatchedBytes));
}

void check_unwritten(Txn& txn, const Block& block) {
  const std::span<std::byte> watched = watched_part(txn.rig(), block);
  const std::size_t offset = first_other(watched, kFreedByte);
  if (offset == watched.size()) return;
  report(txn, Severity::kError, "write after free", block.freed,
         fmt::format("byte {} of the {} bytes freed here was written later; they came from {}",
                     offset, block.size_bytes.get(), describe(txn.state(), block.made)));
  fill(watched, kFreedByte);
}

void trace_use(const Txn& txn, Index budget) {
  TraceRecord* record = txn.caller().newest_record;
  if (record == nullptr) return;
  record->budget = budget;
  record->budget_bytes = txn.state().budgets[budget].used_bytes;
}

Scope scope_of(const State& state, Index budget) {
  for (std::uint32_t device = 0; device < state.settings.device_count; ++device) {
    if (state.devices[device].memory == budget) return {.device = device};
  }
  return {};
}

}  // namespace

Index open_budget(Txn& txn, std::uint64_t limit_bytes, Index parent) {
  Budget& source = txn.state().budgets[parent];
  if (parent != 0 && limit_bytes > source.limit_bytes - source.used_bytes) return 0;
  const Index index = acquire(txn, txn.state().budgets);
  if (index == 0) return 0;
  if (parent != 0) txn.add(source.used_bytes, limit_bytes);
  Budget& budget = txn.state().budgets[index];
  zero_fields(budget);
  budget.limit_bytes.initialize(limit_bytes);
  budget.parent.initialize(parent);
  return index;
}

Index root_budget(const State& state, const Block& block) {
  const Index parent = state.budgets[block.budget].parent;
  return parent != 0 ? parent : block.budget.get();
}

void close_budget(Txn& txn, Index budget) {
  txn.set(txn.state().budgets[budget].closed, true);
  refund(txn, budget, 0);
}

Index device_memory(Txn& txn, std::uint32_t device) {
  Cell<Index>& memory = txn.state().devices[device].memory;
  if (memory == 0) txn.set(memory, open_budget(txn, txn.rig().settings().device_memory_bytes));
  return memory;
}

Index host_memory(Txn& txn) {
  Cell<Index>& memory = txn.state().host_memory;
  if (memory == 0) txn.set(memory, open_budget(txn, kArenaBytes));
  return memory;
}

Index allocate_block(Txn& txn, const BlockRequest& request) {
  State& state = txn.state();
  Budget& budget = state.budgets[request.budget];
  const std::uint64_t size = request.size_bytes;
  if (request.budget == 0 || size > kArenaBytes || size > budget.limit_bytes - budget.used_bytes) {
    return 0;
  }
  const Faults faults = has_rule(state, Point::kAllocation)
                            ? strike(txn, Point::kAllocation, scope_of(state, request.budget))
                            : Faults();
  if (faults && faults.with(kExhaust) != nullptr) return 0;
  const std::uint64_t lead = request.guarded ? kGuardBytes : 0;
  const std::uint64_t slack = std::max(request.alignment, 64U) - 64;
  const Index index = find_block(txn, class_of(lead + slack + size + lead));
  if (index == 0) return 0;

  txn.add(budget.used_bytes, size);
  trace_use(txn, request.budget);
  Block& block = state.blocks[index];
  txn.set(block.references, 1);
  block.payload_offset.initialize(round_up(block.offset + lead, request.alignment));
  block.size_bytes.initialize(size);
  block.allocations.initialize(block.allocations + 1);
  block.budget.initialize(request.budget);
  block.guarded.initialize(request.guarded);
  block.made.initialize(txn.caller().origin);
  if (request.guarded) block.allocator.initialize(state.processes.ref(txn.caller().process));
  if (request.guarded) {
    for (const std::span<std::byte> guard : guards_of(txn.rig(), block)) fill(guard, kGuardByte);
  }
  if (faults && faults.with(kDirty) != nullptr) {
    fill(payload_of(txn.rig(), block), static_cast<std::byte>(mix(state.settings.seed, size) | 1));
  }
  return index;
}

bool should_trim(const State& state, const Block& block) {
  const std::uint64_t capacity = capacity_of(block.size_class);
  return capacity >= kLargeBytes && block.references == 1 &&
         state.warm_bytes + capacity > kWarmLimitBytes;
}

void trim_block(const Rig& rig, const Block& block) {
  madvise(rig.arena() + block.offset, capacity_of(block.size_class), MADV_REMOVE);
}

void release_block(Txn& txn, Index block, Pages pages) {
  State& state = txn.state();
  Block& record = state.blocks[block];
  txn.subtract(record.references, 1);
  if (record.references != 0) return;
  refund(txn, record.budget, record.size_bytes);
  trace_use(txn, record.budget);
  if (!record.guarded || pages == Pages::kTrimmed) return push_free_block(txn, block, pages);
  fill(watched_part(txn.rig(), record), kFreedByte);
  push_back(txn, state.blocks, state.quarantine, block);
  txn.add(state.quarantine_bytes, record.size_bytes);
}

void shrink_quarantine(Txn& txn) {
  State& state = txn.state();
  while (state.quarantine.size > kQuarantineBlocks ||
         (state.quarantine.size > 1 && state.quarantine_bytes > kQuarantineBytes)) {
    const Index index = pop_front(txn, state.blocks, state.quarantine);
    txn.subtract(state.quarantine_bytes, state.blocks[index].size_bytes);
    check_unwritten(txn, state.blocks[index]);
    push_free_block(txn, index, Pages::kPresent);
    txn.commit();
  }
}

void check_quarantine(Txn& txn) {
  for_each_in(txn.state().blocks, txn.state().quarantine,
              [&](const Block& block) { check_unwritten(txn, block); });
}

bool guards_intact(const Rig& rig, const Block& block) {
  return std::ranges::all_of(guards_of(rig, block), [](std::span<const std::byte> guard) {
    return first_other(guard, kGuardByte) == guard.size();
  });
}

void admit_payload(const Rig& rig, const Block& block) {
  if (!is_shadowed(block)) return;
  const std::span<std::byte> payload = payload_of(rig, block);
  if (block.guarded) {
    for (const auto guard : guards_of(rig, block))
      __asan_poison_memory_region(guard.data(), guard.size());
  }
  __asan_unpoison_memory_region(payload.data(), payload.size());
}

void forbid_payload(const Rig& rig, const Block& block) {
  if (is_shadowed(block))
    __asan_poison_memory_region(payload_of(rig, block).data(), block.size_bytes);
}

void forget_payloads(const Rig& rig) {
  if (&__asan_unpoison_memory_region == nullptr) return;
  for (Index index = 1; index <= rig.state().blocks.rows_touched; ++index) {
    const Block& block = rig.state().blocks[index];
    if (is_shadowed(block))
      __asan_unpoison_memory_region(rig.arena() + block.offset, capacity_of(block.size_class));
  }
}

Index block_at(const Rig& rig, std::uint64_t address) {
  const State& state = rig.state();
  const std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(rig.arena());
  const std::span blocks(&state.blocks[1], state.blocks.rows_touched);
  const auto after = std::ranges::upper_bound(blocks, offset, {}, &Block::offset);
  if (after == blocks.begin()) return 0;
  const Block& block = *(after - 1);
  return offset - block.offset < capacity_of(block.size_class) ? state.blocks.index_of(block) : 0;
}

}  // namespace npurig::device
