// A hash of the data that a call brings from the device, by which two traces can be compared.
#pragma once

#include "emulator/device/call.h"

namespace npurig::device {

// Of what a successful acltdtReceiveTensor has put into `dataset`. `api` has the vendor's
// functions.
template <class Api>
std::uint64_t hash_of_dataset(Api&& api, const acltdtDataset* dataset) {
  std::uint64_t hash = 1;
  for (std::size_t i = 0; i < api.acltdtGetDatasetSize(dataset); ++i) {
    const acltdtDataItem* item = api.acltdtGetDataItem(dataset, i);
    const auto* data = static_cast<const std::byte*>(api.acltdtGetDataAddrFromItem(item));
    hash = hash_bytes(hash + api.acltdtGetDataTypeFromItem(item),
                      {data, data == nullptr ? 0 : api.acltdtGetDataSizeFromItem(item)});
  }
  return hash;
}

}  // namespace npurig::device
