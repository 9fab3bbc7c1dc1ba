// Objects of one process that clients know by handle, so that a stale or wild one is a finding.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "acl/error_codes/rt_error_codes.h"
#include "emulator/device/findings.h"
#include "emulator/device/handles.h"

namespace npurig::emulator {

// What a row remembers of its last use.
struct HandleHistory {
  std::atomic<std::uint32_t> generation = 0;  // Odd while in use.
  device::Origin made;
  device::Origin freed;
};

// Reports the use of a handle that `history` no longer holds, or that is wild if it is null.
void report_bad_handle(device::Caller& caller, std::string_view noun, const HandleHistory* history,
                       std::uint32_t generation, bool freeing);

// Thread-safe. Looking a handle up takes no lock. An object's memory lasts as long as the table,
// and a new object starts with what the last one in its row left.
template <class Object, class Opaque>
class HandleTable {
 public:
  HandleTable(device::HandleKind kind, std::string_view noun) : kind_(kind), noun_(noun) {}
  HandleTable(const HandleTable&) = delete;
  HandleTable& operator=(const HandleTable&) = delete;
  ~HandleTable() {
    for (std::size_t row = 0; row < row_count_; row += kRowsPerChunk)
      delete chunks_[row / kRowsPerChunk];
  }

  struct Made {
    Opaque* handle;
    Object& object;
  };

  // Throws std::bad_alloc if there are too many.
  Made make(const device::Caller& caller) {
    const std::scoped_lock lock(mutex_);
    device::Index index = 0;
    if (free_.size() > kRestingRows) {
      index = free_.front();
      free_.pop_front();
    } else {
      index = add_row();
    }
    Row& row = *row_at(index);
    row.made = caller.origin;
    const std::uint32_t generation = row.generation.load(std::memory_order_relaxed) + 1;
    row.generation.store(generation, std::memory_order_release);
    return {device::to_handle<Opaque>(kind_, {index, generation}), row.object};
  }

  // Null if the handle is not valid.
  Object* find_quietly(const void* handle) const {
    const std::optional<device::Ref> ref = device::from_handle(kind_, handle);
    Row* row = ref ? row_at(ref->index) : nullptr;
    const bool valid = row != nullptr && ref->generation % 2 == 1 &&
                       row->generation.load(std::memory_order_acquire) == ref->generation;
    return valid ? &row->object : nullptr;
  }

  // The same, with a finding unless the handle is null, which hardware refuses too.
  Object* find(device::Caller& caller, const void* handle, bool freeing = false) const {
    Object* object = find_quietly(handle);
    if (object == nullptr && handle != nullptr) {
      const device::Ref ref = device::from_handle(kind_, handle).value_or(device::Ref{});
      report_bad_handle(caller, noun_, ref.index == 0 ? nullptr : row_at(ref.index), ref.generation,
                        freeing);
    }
    return object;
  }

  // Does nothing if the handle is not valid.
  void free(const device::Caller& caller, const void* handle) {
    const std::scoped_lock lock(mutex_);
    if (find_quietly(handle) == nullptr) return;
    const device::Ref ref = *device::from_handle(kind_, handle);
    row_at(ref.index)->freed = caller.origin;
    row_at(ref.index)->generation.store(ref.generation + 1, std::memory_order_release);
    free_.push_back(ref.index);
  }

  // Frees the object as a client's call does. Returns ACL's code.
  int destroy(device::Caller& caller, const void* handle) {
    if (find(caller, handle, /*freeing=*/true) == nullptr) return ACL_ERROR_INVALID_PARAM;
    free(caller, handle);
    return ACL_SUCCESS;
  }

  template <class Predicate>
  std::vector<Opaque*> handles_where(Predicate matches) const {
    std::vector<Opaque*> handles;
    for (device::Index index = 1; index < row_count_; ++index) {
      const Row& row = *row_at(index);
      if (row.generation % 2 == 1 && matches(row.object))
        handles.push_back(device::to_handle<Opaque>(kind_, {index, row.generation}));
    }
    return handles;
  }

  // Reports each object that is still in use and that `counts` as a leak.
  template <class Predicate>
  void report_leaks(device::Txn& txn, Predicate counts) {
    for (device::Index index = 1; index < row_count_; ++index) {
      const Row& row = *row_at(index);
      if (row.generation % 2 == 0 || !counts(row.object)) continue;
      report(txn, device::Severity::kLeak, "leak", row.made,
             fmt::format("this {} was never destroyed", noun_));
    }
  }

 private:
  static constexpr std::size_t kRestingRows = 64;
  static constexpr std::size_t kRowsPerChunk = 128;
  static constexpr std::size_t kChunks = (std::size_t{1} << 20) / kRowsPerChunk;

  struct Row : HandleHistory {
    Object object;
  };
  using Chunk = std::array<Row, kRowsPerChunk>;

  Row* row_at(device::Index index) const {
    if (index >= row_count_.load(std::memory_order_acquire)) return nullptr;
    return &(*chunks_[index / kRowsPerChunk])[index % kRowsPerChunk];
  }

  device::Index add_row() {
    const device::Index index = std::max<device::Index>(row_count_, 1);
    if (index / kRowsPerChunk == kChunks) throw std::bad_alloc();
    // Left uninitialised, so that an unused table touches no memory.
    if (!chunks_) chunks_.reset(new Chunk*[kChunks]);
    if (index == 1 || index % kRowsPerChunk == 0) chunks_[index / kRowsPerChunk] = new Chunk();
    row_count_.store(index + 1, std::memory_order_release);
    return index;
  }

  device::HandleKind kind_;
  std::string_view noun_;
  std::mutex mutex_;
  std::deque<device::Index> free_;
  std::atomic<device::Index> row_count_ = 0;
  std::unique_ptr<Chunk*[]> chunks_;  // NOLINT(*-avoid-c-arrays)
};

}  // namespace npurig::emulator
