// ACL calls for the items and datasets that channels carry.
#include <algorithm>

#include "emulator/device/memory.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr std::size_t kLargestRank = 128;

}  // namespace

acltdtDataItem* Behaviour::acltdtCreateDataItem(acltdtTensorType kind, const int64_t* dims,
                                                size_t rank, aclDataType type, void* data,
                                                size_t size) {
  const bool is_tensor = kind == ACL_TENSOR_DATA_TENSOR;
  if ((dims == nullptr) != (rank == 0) || rank > kLargestRank || (!is_tensor && dims != nullptr)) {
    return nullptr;
  }
  const auto [handle, item] = session_.items.make(client_);
  item.kind = kind;
  item.type = is_tensor ? type : ACL_DT_UNDEFINED;
  item.dims.assign(dims, dims + rank);
  item.data = is_tensor ? data : nullptr;
  item.size_bytes = is_tensor ? size : 0;
  item.slice_count = item.slice_id = 0;
  item.received = false;
  return handle;
}

aclError Behaviour::acltdtDestroyDataItem(acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item, /*freeing=*/true);
  if (found == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (found->received) {
    report(client_, device::Severity::kError, "double free",
           "this item was received, so its dataset owns it and destroys it");
    return ACL_ERROR_INVALID_PARAM;
  }
  session_.items.free(client_, item);
  return ACL_SUCCESS;
}

acltdtTensorType Behaviour::acltdtGetTensorTypeFromItem(const acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item);
  return found == nullptr ? ACL_TENSOR_DATA_UNDEFINED : found->kind;
}

aclDataType Behaviour::acltdtGetDataTypeFromItem(const acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item);
  return found == nullptr ? ACL_DT_UNDEFINED : found->type;
}

void* Behaviour::acltdtGetDataAddrFromItem(const acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item);
  return found == nullptr ? nullptr : found->data;
}

size_t Behaviour::acltdtGetDataSizeFromItem(const acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item);
  return found == nullptr ? 0 : found->size_bytes;
}

size_t Behaviour::acltdtGetDimNumFromItem(const acltdtDataItem* item) {
  const Item* found = session_.items.find(client_, item);
  return found == nullptr ? 0 : found->dims.size();
}

aclError Behaviour::acltdtGetDimsFromItem(const acltdtDataItem* item, int64_t* dims, size_t rank) {
  const Item* found = session_.items.find(client_, item);
  if (found == nullptr || (dims == nullptr) != (rank == 0) || rank < found->dims.size()) {
    return ACL_ERROR_INVALID_PARAM;
  }
  std::ranges::copy(found->dims, dims);
  return ACL_SUCCESS;
}

aclError Behaviour::acltdtGetSliceInfoFromItem(const acltdtDataItem* item, size_t* slice_count,
                                               size_t* slice_id) {
  const Item* found = session_.items.find(client_, item);
  if (found == nullptr || slice_count == nullptr || slice_id == nullptr)
    return ACL_ERROR_INVALID_PARAM;
  *slice_count = found->slice_count;
  *slice_id = found->slice_id;
  return ACL_SUCCESS;
}

acltdtDataset* Behaviour::acltdtCreateDataset() {
  const auto [handle, dataset] = session_.datasets.make(client_);
  dataset.items.clear();
  dataset.name.clear();
  dataset.has_received = false;
  dataset.holds_device_data.reset();
  return handle;
}

aclError Behaviour::acltdtDestroyDataset(acltdtDataset* dataset) {
  Dataset* found = session_.datasets.find(client_, dataset, /*freeing=*/true);
  if (found == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (found->has_received) {
    for (const acltdtDataItem* item : found->items) session_.items.free(client_, item);
  }
  found->buffer = {};
  session_.datasets.free(client_, dataset);
  return ACL_SUCCESS;
}

aclError Behaviour::acltdtAddDataItem(acltdtDataset* dataset, acltdtDataItem* item) {
  Dataset* found = session_.datasets.find(client_, dataset);
  const Item* added = session_.items.find(client_, item);
  if (found == nullptr || added == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (found->has_received) return ACL_ERROR_FEATURE_UNSUPPORTED;
  if (added->data != nullptr) {
    const bool on_device = is_device_pointer(client_.rig, added->data);
    if (found->holds_device_data.value_or(on_device) != on_device) return ACL_ERROR_INVALID_PARAM;
    found->holds_device_data = on_device;
  }
  found->items.push_back(item);
  return ACL_SUCCESS;
}

acltdtDataItem* Behaviour::acltdtGetDataItem(const acltdtDataset* dataset, size_t index) {
  const Dataset* found = session_.datasets.find(client_, dataset);
  return found == nullptr || index >= found->items.size() ? nullptr : found->items[index];
}

size_t Behaviour::acltdtGetDatasetSize(const acltdtDataset* dataset) {
  const Dataset* found = session_.datasets.find(client_, dataset);
  return found == nullptr ? 0 : found->items.size();
}

const char* Behaviour::acltdtGetDatasetName(const acltdtDataset* dataset) {
  const Dataset* found = session_.datasets.find(client_, dataset);
  return found == nullptr ? nullptr : found->name.c_str();
}

}  // namespace npurig::emulator
