// The functions of the real libraries, past the pass-through ones.
#pragma once

#include "proto/abi/functions.h"
#include "proto/abi/vendor.h"

namespace npurig::lab {

// Null if the library lacks it. By default the library is the one that the function table names.
void* real_address(abi::Function function, const char* library = nullptr);

// A pointer of the right type to the real function.
#define NPURIG_REAL_FUNCTION(name) \
  reinterpret_cast<decltype(&::name)>(::npurig::lab::real_address(::npurig::abi::Function::name))

// Those that read a dataset.
struct RealDatasets {
#define NPURIG_MEMBER(name) \
  decltype(&::name) name = NPURIG_REAL_FUNCTION(name)  // NOLINT(*-macro-parentheses)

  NPURIG_MEMBER(acltdtGetDatasetSize);
  NPURIG_MEMBER(acltdtGetDataItem);
  NPURIG_MEMBER(acltdtGetTensorTypeFromItem);
  NPURIG_MEMBER(acltdtGetDataTypeFromItem);
  NPURIG_MEMBER(acltdtGetDimNumFromItem);
  NPURIG_MEMBER(acltdtGetDimsFromItem);
  NPURIG_MEMBER(acltdtGetSliceInfoFromItem);
  NPURIG_MEMBER(acltdtGetDataAddrFromItem);
  NPURIG_MEMBER(acltdtGetDataSizeFromItem);
#undef NPURIG_MEMBER

  // Older installs lack the function.
  static const char* acltdtGetDatasetName(
      const acltdtDataset* dataset) {  // NOLINT(readability-identifier-naming)
    const auto real = NPURIG_REAL_FUNCTION(acltdtGetDatasetName);
    return real == nullptr ? nullptr : real(dataset);
  }
};

}  // namespace npurig::lab
