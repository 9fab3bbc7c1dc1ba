/* The driver: memory groups, mbufs, queues and the event scheduler (libascend_hal). */
#pragma once

#include <sys/types.h>

#include "../npurig/hal_event_types.h"
#include "../npurig/hal_memory_types.h"
#include "../npurig/hal_queue_types.h"
#include "ascend_hal_error.h"

#define __HAL_API_VERSION 0x072418

enum devdrv_process_type {
  DEVDRV_PROCESS_CP1 = 0,
  DEVDRV_PROCESS_CP2 = 1,
  DEVDRV_PROCESS_DEV_ONLY = 2,
  DEVDRV_PROCESS_QS = 3,
  DEVDRV_PROCESS_HCCP = 4,
  DEVDRV_PROCESS_USER = 5,
  DEVDRV_PROCESS_CPTYPE_MAX = 6
};

struct halQueryDevpidInfo {
  pid_t hostpid;
  uint32_t devid;
  uint32_t vfid;
  enum devdrv_process_type proc_type;
  char resv[8];
};

NPURIG_BEGIN_C
#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "../npurig/ascend_hal.def"
#undef NPURIG_FUNCTION
NPURIG_END_C
