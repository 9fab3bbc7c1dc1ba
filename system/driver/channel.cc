#include "system/driver/channel.h"

#include <utility>

#include "system/base/text.h"

namespace npurig {
namespace {

// The record borrows `shape`.
Result<tdt::Record> read_item(Cann& cann, const acltdtDataItem* item, Shape& shape) {
  if (item == nullptr) return fail("acltdtGetDataItem returned null");
  shape.resize(cann.acltdtGetDimNumFromItem(item));
  // ACL refuses a pointer with a rank of 0, which a reused vector would give it.
  if (!shape.empty()) {
    NPURIG_TRY(NPURIG_CALL(cann, acltdtGetDimsFromItem, item, shape.data(), shape.size()));
  }
  std::size_t slice_count = 0;
  std::size_t slice_id = 0;
  NPURIG_TRY(NPURIG_CALL(cann, acltdtGetSliceInfoFromItem, item, &slice_count, &slice_id));
  const std::size_t size = cann.acltdtGetDataSizeFromItem(item);
  const auto* data = static_cast<const std::byte*>(cann.acltdtGetDataAddrFromItem(item));
  if (data == nullptr && size != 0) return fail("acltdtGetDataAddrFromItem returned null");
  return tdt::Record{.kind = static_cast<tdt::ItemKind>(cann.acltdtGetTensorTypeFromItem(item)),
                     .acl_type = cann.acltdtGetDataTypeFromItem(item),
                     .slice_count = static_cast<std::uint16_t>(slice_count),
                     .slice_id = static_cast<std::uint16_t>(slice_id),
                     .dims = std::as_bytes(std::span(shape)),
                     .data = {data, size}};
}

}  // namespace

Result<Dataset> Dataset::create(Cann& cann) {
  acltdtDataset* handle = cann.acltdtCreateDataset();
  if (handle == nullptr) return fail("acltdtCreateDataset returned null");
  return Dataset(cann, handle);
}

Dataset::Dataset(Dataset&& other) noexcept
    : cann_(other.cann_),
      handle_(std::exchange(other.handle_, nullptr)),
      items_(std::move(other.items_)),
      shapes_(std::move(other.shapes_)) {}

Dataset::~Dataset() {
  if (handle_ != nullptr) cann_->acltdtDestroyDataset(handle_);
}

Result<Dataset::Content> Dataset::read() {
  const char* name = cann_->acltdtGetDatasetName(handle_);
  if (name == nullptr) return fail("acltdtGetDatasetName returned null");
  items_.resize(cann_->acltdtGetDatasetSize(handle_));
  shapes_.resize(items_.size());
  for (std::size_t i = 0; i < items_.size(); ++i) {
    NPURIG_ASSIGN(items_[i], read_item(*cann_, cann_->acltdtGetDataItem(handle_, i), shapes_[i]));
  }
  return Content{.name = name, .items = items_};
}

Result<Channel> Channel::create(Cann& cann, std::uint32_t device, const std::string& name,
                                std::size_t capacity) {
  acltdtChannelHandle* handle =
      cann.acltdtCreateChannelWithCapacity(device, name.c_str(), capacity);
  if (handle == nullptr) {
    return fail(
        "cannot create the channel {} with capacity {} on device {}: "
        "acltdtCreateChannelWithCapacity returned null (it needs an open device, a capacity of 2 "
        "to 8192 and a name of at most 127 bytes)",
        quote(name), capacity, device);
  }
  return Channel(cann, handle);
}

Channel::Channel(Channel&& other) noexcept
    : cann_(other.cann_), handle_(std::exchange(other.handle_, nullptr)) {}

Channel::~Channel() {
  if (handle_ != nullptr) cann_->acltdtDestroyChannel(handle_);
}

Result<bool> Channel::receive(Dataset& dataset, std::chrono::milliseconds timeout) {
  const aclError code = cann_->acltdtReceiveTensor(handle_, dataset.handle_,
                                                   static_cast<std::int32_t>(timeout.count()));
  if (code == ACL_ERROR_RT_QUEUE_EMPTY) return false;
  NPURIG_TRY(check_code(abi::Function::acltdtReceiveTensor, code));
  return true;
}

bool Channel::may_have_consumed(const Error& error) {
  // ACL decodes an entry after it has dequeued it. Codes from the layers below come before that.
  return error.code == ACL_ERROR_FAILURE || error.code == ACL_ERROR_UNSUPPORTED_DATA_TYPE ||
         error.code == ACL_ERROR_BAD_ALLOC;
}

Result<std::size_t> Channel::waiting_entries() const {
  std::size_t count = 0;
  NPURIG_TRY(NPURIG_CALL(*cann_, acltdtQueryChannelSize, handle_, &count));
  return count;
}

Result<> Channel::close() {
  NPURIG_TRY(NPURIG_CALL(*cann_, acltdtDestroyChannel, handle_));
  handle_ = nullptr;
  return {};
}

}  // namespace npurig
