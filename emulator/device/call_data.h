// A hash of the data that a call brings from the device, by which two traces can be compared.
#pragma once

#include <vector>

#include "emulator/device/call.h"

namespace npurig::device {

// Of what a successful acltdtReceiveTensor has put into `dataset`. `api` has the vendor's
// functions.
template <class Api>
std::uint64_t hash_of_dataset(Api&& api, const acltdtDataset* dataset) {
  const char* name = api.acltdtGetDatasetName(dataset);
  std::uint64_t hash = hash_bytes(1, bytes_of(name == nullptr ? "" : name));
  for (std::size_t i = 0; i < api.acltdtGetDatasetSize(dataset); ++i) {
    const acltdtDataItem* item = api.acltdtGetDataItem(dataset, i);
    std::vector<std::int64_t> form(api.acltdtGetDimNumFromItem(item));
    if (!form.empty()) api.acltdtGetDimsFromItem(item, form.data(), form.size());
    form.push_back(api.acltdtGetTensorTypeFromItem(item));
    form.push_back(api.acltdtGetDataTypeFromItem(item));
    const auto* data = static_cast<const std::byte*>(api.acltdtGetDataAddrFromItem(item));
    hash = hash_bytes(hash_bytes(hash, std::as_bytes(std::span(form))),
                      {data, data == nullptr ? 0 : api.acltdtGetDataSizeFromItem(item)});
  }
  return hash;
}

}  // namespace npurig::device
