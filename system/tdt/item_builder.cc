#include "system/tdt/item_builder.h"

#include <algorithm>
#include <utility>

namespace npurig::tdt {
namespace {

// Type and shape, with no data.
Result<Tensor> declared_in(const Record& record) {
  const auto type = data_type_from_acl(record.acl_type);
  if (!type) return fail("an item has the unknown data type {}", record.acl_type);
  Tensor tensor{.type = *type};
  if (*type == DataType::kString) return tensor;
  const std::size_t rank = record.dims.size() / sizeof(std::int64_t);
  if (rank > kMaxRank) return fail("an item has rank {}, and the limit is {}", rank, kMaxRank);
  tensor.shape.resize(rank);
  copy_bytes(record.dims, reinterpret_cast<std::byte*>(tensor.shape.data()));
  return tensor;
}

Failure wrong_size(const Tensor& tensor, std::uint64_t needed_bytes, std::uint64_t came_bytes) {
  return fail("{} takes {} bytes, but {} came", describe(tensor.type, tensor.shape), needed_bytes,
              came_bytes);
}

}  // namespace

Result<ItemBuilder> ItemBuilder::start(const Record& first, std::uint64_t limit_bytes) {
  ItemBuilder builder;
  NPURIG_ASSIGN(builder.item_, declared_in(first));
  builder.limit_bytes_ = limit_bytes;
  builder.slice_count_ = std::max<unsigned>(first.slice_count, 1);
  if (first.slice_count != 0 && first.slice_id != 0) return Failure(builder.missing_slice());
  if (Tensor& tensor = builder.item_; !builder.is_string()) {
    NPURIG_ASSIGN(const std::uint64_t size, byte_size(tensor.type, tensor.shape));
    if (size > limit_bytes) {
      return fail("{} takes {} bytes, and the limit for one output leaves {}",
                  describe(tensor.type, tensor.shape), size, limit_bytes);
    }
    if (builder.slice_count_ == 1 && size != first.data.size()) {
      return wrong_size(tensor, size, first.data.size());
    }
    tensor.data = Bytes(size);
  }
  NPURIG_TRY(builder.append(first.data));
  return builder;
}

Result<> ItemBuilder::add(const Record& slice) {
  if (slice.slice_count == 0 || slice.slice_id != next_slice_) return Failure(missing_slice());
  NPURIG_ASSIGN(const Tensor declared, declared_in(slice));
  if (slice.slice_count != slice_count_ || declared.type != item_.type ||
      declared.shape != item_.shape) {
    return fail("slice 0 declares {} in {} slices, but slice {} declares {} in {}",
                describe(item_.type, item_.shape), slice_count_, slice.slice_id,
                describe(declared.type, declared.shape), slice.slice_count);
  }
  return append(slice.data);
}

Result<> ItemBuilder::append(ByteView payload) {
  const std::uint64_t offset = std::exchange(filled_bytes_, filled_bytes_ + payload.size());
  ++next_slice_;
  if (is_string()) {
    if (filled_bytes_ > limit_bytes_) {
      return fail("a string has {} bytes or more, and the limit for one output leaves {}",
                  filled_bytes_, limit_bytes_);
    }
    string_slices_.emplace_back(payload);
    return {};
  }
  const std::uint64_t size = item_.data.size();
  if (filled_bytes_ > size || (complete() && filled_bytes_ < size)) {
    return wrong_size(item_, size, filled_bytes_);
  }
  copy_bytes(payload, item_.data.data() + offset);
  return {};
}

Error ItemBuilder::missing_slice() const {
  return {.message = fmt::format("slice {} of {} of {} is missing", next_slice_, slice_count_,
                                 is_string() ? "a string" : describe(item_.type, item_.shape))};
}

Tensor ItemBuilder::take() && {
  if (string_slices_.size() == 1) {
    item_.data = std::move(string_slices_.front());
  } else if (is_string()) {
    item_.data = Bytes(filled_bytes_);
    std::byte* next = item_.data.data();
    // Each slice is freed as it is copied, so that the text is not resident twice.
    for (Bytes& slice : string_slices_) next = copy_bytes(std::exchange(slice, {}).view(), next);
  }
  return std::move(item_);
}

}  // namespace npurig::tdt
