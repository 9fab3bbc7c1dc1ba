/* What a device process sends to the AICPU scheduler. */
#pragma once

#include <stdint.h>

enum AICPUCustSubEvent {
  AICPU_SUB_EVENT_REPORT_CUST_DUMPDATA = 14,
  AICPU_SUB_EVENT_REPORT_UDF_DUMPDATA = 15
};

/* Follows the event_sync_msg in a dump event. */
struct AICPUDumpUdfInfo {
  uint64_t length;  /* bytes in the request buffer */
  uint64_t udfInfo; /* address of the request buffer */
  uint32_t udfPid;
  char rsv[20];
};
