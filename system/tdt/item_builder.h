// One tensor or string, put together from its slices.
#pragma once

#include <cstdint>
#include <vector>

#include "system/base/result.h"
#include "system/format/tdt_entry.h"
#include "system/tensor/tensor.h"

namespace npurig::tdt {

constexpr std::size_t kMaxRank = 128;  // The most that ACL lets a host send.

// A tensor is allocated once, from its declared shape, and each slice is copied to its place. A
// string declares no size, so its slices are kept apart and joined at the end. An item that is not
// sliced counts as its own only slice. After an error the builder is only fit for destruction.
class ItemBuilder {
 public:
  // Takes the first slice. An item of more than `limit_bytes` is refused before it is allocated.
  // This and add() throw std::bad_alloc.
  static Result<ItemBuilder> start(const Record& first, std::uint64_t limit_bytes);

  // Takes the next slice, which has to agree with the first on count, type and shape.
  // Requires: not complete.
  Result<> add(const Record& slice);

  [[nodiscard]] bool complete() const { return next_slice_ == slice_count_; }
  [[nodiscard]] unsigned slice_count() const { return slice_count_; }

  // "slice 2 of 8 of float32[512, 512] is missing". Requires: not complete.
  [[nodiscard]] Error missing_slice() const;

  Tensor take() &&;  // Requires: complete.

 private:
  ItemBuilder() = default;
  [[nodiscard]] bool is_string() const { return item_.type == DataType::kString; }
  Result<> append(ByteView payload);

  Tensor item_;
  std::vector<Bytes> string_slices_;
  std::uint64_t limit_bytes_ = 0;
  std::uint64_t filled_bytes_ = 0;
  unsigned slice_count_ = 0;
  unsigned next_slice_ = 0;
};

}  // namespace npurig::tdt
