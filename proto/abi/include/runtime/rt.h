/* The runtime, which lies between ACL and the driver (libruntime). */
#pragma once

#include "../acl/error_codes/rt_error_codes.h"
#include "../npurig/rt_memory_types.h"
#include "../profiling/aprof_pub.h"

typedef int32_t rtError_t;
typedef void* rtContext_t;
typedef void* rtStream_t;
typedef void* rtEvent_t;
typedef void* rtMbufPtr_t;

#define RT_ERROR_NONE 0
#define RT_MQ_MAX_NAME_LEN 128
#define RT_MQ_DEPTH_MIN 2U
#define RT_MQ_MODE_PUSH 1
#define RT_MQ_MODE_PULL 2
#define RT_MQ_CLIENT_QUEUE_DEPLOY 0U
#define RT_MQ_LOCAL_QUEUE_DEPLOY 1U
#define RT_PROF_MAX_DEV_NUM 64

typedef enum { RT_RUN_MODE_OFFLINE = 0, RT_RUN_MODE_ONLINE = 1 } rtRunMode;
typedef enum { RT_CTX_NORMAL_MODE = 0, RT_CTX_GEN_MODE = 1 } rtCtxMode_t;

typedef enum {
  RT_PROF_CTRL_INVALID = 0,
  RT_PROF_CTRL_SWITCH = 1,
  RT_PROF_CTRL_REPORTER = 2
} rtProfCtrlType_t;

/* The fields of the driver's QueueAttr, in another order. */
typedef struct tagMemQueueAttr {
  char name[RT_MQ_MAX_NAME_LEN];
  uint32_t depth;
  uint32_t workMode;
  uint32_t flowCtrlDropTime; /* ms */
  bool flowCtrlFlag;
  bool overWriteFlag;
  uint32_t deployType : 1;
  uint32_t resv : 31;
} rtMemQueueAttr_t;

typedef struct {
  void* addr;
  size_t len;
} rtMemQueueBuffInfo;

typedef struct {
  void* contextAddr;
  size_t contextLen;
  rtMemQueueBuffInfo* buffInfo;
  uint32_t buffCount;
} rtMemQueueBuff_t;

typedef struct {
  int32_t id;
  int32_t size;
  uint32_t depth;
  int32_t status;
} rtMemQueueInfo_t;

typedef struct {
  uint32_t manage : 1;
  uint32_t read : 1;
  uint32_t write : 1;
  uint32_t rsv : 29;
} rtMemQueueShareAttr_t;

typedef struct {
  void* inBuff;
  uint32_t inLen;
} rtMemQueueSetInputPara;

typedef struct rtInitFlowGwInfo rtInitFlowGwInfo_t;

typedef enum { RT_MQ_QUERY_QUE_ATTR_OF_CUR_PROC = 0 } rtMemQueueQueryCmd_t;
typedef enum {
  RT_MQ_QUEUE_SET_WORK_MODE = 0,
  RT_MQ_QUEUE_ENABLE_LOCAL_QUEUE = 1
} rtMemQueueSetCmdType;
typedef enum { RT_EVENT_INIT = 0, RT_EVENT_RECORDED = 1 } rtEventStatus_t;

typedef struct MsprofCommandHandleParams rtCommandHandleParams_t;

typedef struct rtProfCommandHandle {
  uint64_t profSwitch;
  uint64_t profSwitchHi;
  uint32_t devNums;
  uint32_t devIdList[RT_PROF_MAX_DEV_NUM];
  uint32_t modelId;
  uint32_t type;
  uint32_t cacheFlag;
  rtCommandHandleParams_t commandHandleParams;
} rtProfCommandHandle_t;

typedef rtError_t (*rtProfCtrlHandle)(uint32_t kind, void* data, uint32_t length);

NPURIG_BEGIN_C
#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "../npurig/runtime.def"
#undef NPURIG_FUNCTION
NPURIG_END_C
