/* Dumping the tensors of a model's operators. The aclmdl calls are in libascendcl, and the acldump
 * calls in libascend_dump. */
#pragma once

#include "acl_base_rt.h"

#define ACL_DUMP_MAX_FILE_PATH_LENGTH 4096
#define ACL_OP_DUMP_OP_AICORE_ARGS 1U

/* One part of a dump file. Its bytes start at dataBuf, which is before the end of the struct. */
typedef struct acldumpChunk {
  char fileName[ACL_DUMP_MAX_FILE_PATH_LENGTH];
  uint32_t bufLen;
  uint32_t isLastChunk;
  int64_t offset; /* -1: append */
  int32_t flag;
  __extension__ uint8_t dataBuf[0];
} acldumpChunk;

typedef enum acldumpType {
  AIC_ERR_BRIEF_DUMP = 1,
  AIC_ERR_NORM_DUMP = 2,
  AIC_ERR_DETAIL_DUMP = 3,
  DATA_DUMP = 4,
  OVERFLOW_DUMP = 5
} acldumpType;

typedef struct acldumpTensorInfo acldumpTensorInfo;

typedef int32_t (*acldumpCallback)(const acldumpChunk* chunk, int32_t size);

NPURIG_BEGIN_C
#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "../npurig/ascend_dump.def"
#undef NPURIG_FUNCTION
NPURIG_END_C

#include "acl_rt.h"
