/* Channels that carry datasets of tensors between host and device (libacl_tdt_channel). */
#pragma once

#include "acl.h"

typedef enum acltdtTensorType {
  ACL_TENSOR_DATA_UNDEFINED = -1,
  ACL_TENSOR_DATA_TENSOR = 0,
  ACL_TENSOR_DATA_END_OF_SEQUENCE = 1,
  ACL_TENSOR_DATA_ABNORMAL = 2,
  ACL_TENSOR_DATA_SLICE_TENSOR = 3,
  ACL_TENSOR_DATA_END_TENSOR = 4
} acltdtTensorType;

typedef struct acltdtDataItem acltdtDataItem;
typedef struct acltdtDataset acltdtDataset;
typedef struct acltdtChannelHandle acltdtChannelHandle;

NPURIG_BEGIN_C
#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "../npurig/acl_tdt_channel.def"
#undef NPURIG_FUNCTION
NPURIG_END_C
