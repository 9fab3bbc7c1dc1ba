/* Profiling commands and records, and the calls of libprofapi. */
#pragma once

#include "../npurig/c_linkage.h"

#define PROF_ACL_API_MASK 0x1ULL
#define PROF_TASK_TIME_L1_MASK 0x2ULL
#define PROF_AICORE_METRICS_MASK 0x4ULL
#define PROF_AICPU_TRACE_MASK 0x8ULL
#define PROF_L2CACHE_MASK 0x10ULL
#define PROF_HCCL_TRACE_MASK 0x20ULL
#define PROF_TRAINING_TRACE_MASK 0x40ULL
#define PROF_MSPROFTX_MASK 0x80ULL
#define PROF_RUNTIME_API_MASK 0x100ULL
#define PROF_TASK_FRAMEWORK_MASK 0x200ULL
#define PROF_FWK_SCHEDULE_L0_MASK 0x200ULL
#define PROF_GE_API_L0_MASK 0x200ULL
#define PROF_TASK_TSFW_MASK 0x400ULL
#define PROF_TASK_TIME_MASK 0x800ULL
#define PROF_TASK_MEMORY_MASK 0x1000ULL
#define PROF_TASK_TIME_L2_MASK 0x2000ULL
#define PROF_OP_ATTR_MASK 0x4000ULL
#define PROF_TASK_TIME_L3_MASK 0x8000ULL
#define PROF_AICORE_SHAPE_MASK 0x800000000ULL
#define PROF_CPU_MASK 0x10000ULL
#define PROF_HARDWARE_MEMORY_MASK 0x20000ULL
#define PROF_IO_MASK 0x40000ULL
#define PROF_INTER_CONNECTION_MASK 0x80000ULL
#define PROF_DVPP_MASK 0x100000ULL
#define PROF_SYS_AICORE_SAMPLE_MASK 0x200000ULL
#define PROF_AIVECTORCORE_SAMPLE_MASK 0x400000ULL
#define PROF_INSTR_MASK 0x800000ULL
#define PROF_MODEL_EXECUTE_MASK 0x1000000ULL
#define PROF_FWK_SCHEDULE_L1_MASK 0x1000000ULL
#define PROF_GE_API_L1_MASK 0x1000000ULL
#define PROF_RUNTIME_TRACE_MASK 0x4000000ULL
#define PROF_SCHEDULE_TIMELINE_MASK 0x8000000ULL
#define PROF_SCHEDULE_TRACE_MASK 0x10000000ULL
#define PROF_AIVECTORCORE_METRICS_MASK 0x20000000ULL
#define PROF_SUBTASK_TIME_MASK 0x40000000ULL
#define PROF_OP_DETAIL_MASK 0x80000000ULL
#define PROF_OP_TIMESTAMP_MASK 0x100000000ULL
#define PROF_OP_MASK 0x200000000ULL
#define PROF_AICPU_MODEL_MASK 0x4000000000000000ULL
#define PROF_MODEL_LOAD_MASK 0x8000000000000000ULL

#define MSPROF_MAX_DEV_NUM 64
#define PROF_INVALID_MODE_ID 0xFFFFFFFFU

enum ProfCtrlType {
  PROF_CTRL_INVALID = 0,
  PROF_CTRL_SWITCH = 1,
  PROF_CTRL_REPORTER = 2,
  PROF_CTRL_STEPINFO = 3,
  PROF_CTRL_BUTT = 4
};

enum MsprofCommandHandleType {
  PROF_COMMANDHANDLE_TYPE_INIT = 0,
  PROF_COMMANDHANDLE_TYPE_START = 1,
  PROF_COMMANDHANDLE_TYPE_STOP = 2,
  PROF_COMMANDHANDLE_TYPE_FINALIZE = 3,
  PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE = 4,
  PROF_COMMANDHANDLE_TYPE_MODEL_UNSUBSCRIBE = 5,
  PROF_COMMANDHANDLE_TYPE_MAX = 6
};

struct MsprofCommandHandleParams {
  uint32_t pathLen;
  uint32_t storageLimit;
  uint32_t profDataLen;
  char path[1024];
  char profData[4096];
};

struct MsprofCommandHandle {
  uint64_t profSwitch;
  uint64_t profSwitchHi;
  uint32_t devNums;
  uint32_t devIdList[MSPROF_MAX_DEV_NUM];
  uint32_t modelId;
  uint32_t type;
  uint32_t cacheFlag;
  struct MsprofCommandHandleParams params;
};

#define MSPROF_REPORT_DATA_MAGIC_NUM 0x5A5AU
#define MSPROF_REPORT_PYTORCH_LEVEL 30000U
#define MSPROF_REPORT_PTA_LEVEL 25000U
#define MSPROF_REPORT_TX_LEVEL 20500U
#define MSPROF_REPORT_ACL_LEVEL 20000U
#define MSPROF_REPORT_MODEL_LEVEL 15000U
#define MSPROF_REPORT_NODE_LEVEL 10000U
#define MSPROF_REPORT_AICPU_LEVEL 6000U
#define MSPROF_REPORT_HCCL_NODE_LEVEL 5500U
#define MSPROF_REPORT_RUNTIME_LEVEL 5000U
#define MSPROF_REPORT_ACL_OP_BASE_TYPE 0x10000U
#define MSPROF_REPORT_ACL_MODEL_BASE_TYPE 0x20000U
#define MSPROF_REPORT_ACL_RUNTIME_BASE_TYPE 0x30000U
#define MSPROF_REPORT_ACL_OTHERS_BASE_TYPE 0x40000U
#define MSPROF_REPORT_MODEL_GRAPH_ID_MAP_TYPE 0U
#define MSPROF_REPORT_MODEL_EXECUTE_TYPE 1U
#define MSPROF_REPORT_MODEL_LOAD_TYPE 2U
#define MSPROF_REPORT_NODE_BASIC_INFO_TYPE 0U
#define MSPROF_REPORT_NODE_TENSOR_INFO_TYPE 1U
#define MSPROF_REPORT_NODE_LAUNCH_TYPE 5U

/* C++ clients rely on some fields being set for them. */
#ifdef __cplusplus
#define NPURIG_DEFAULT(value) = value
#else
#define NPURIG_DEFAULT(value)
#endif

struct MsprofApi {
  uint16_t magicNumber NPURIG_DEFAULT(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type;
  uint32_t threadId;
  uint32_t reserve;
  uint64_t beginTime;
  uint64_t endTime;
  uint64_t itemId;
};

struct MsprofEvent {
  uint16_t magicNumber NPURIG_DEFAULT(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type;
  uint32_t threadId;
  uint32_t requestId;
  uint64_t timeStamp;
  uint64_t eventFlag NPURIG_DEFAULT(UINT64_MAX);
  uint64_t itemId;
};

#pragma pack(push, 1)
struct MsprofNodeBasicInfo {
  uint64_t opName;
  uint32_t taskType;
  uint64_t opType;
  uint32_t blockDim;
  uint32_t opFlag;
};
#pragma pack(pop)

struct MsprofCompactInfo {
  uint16_t magicNumber NPURIG_DEFAULT(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type;
  uint32_t threadId;
  uint32_t dataLen;
  uint64_t timeStamp;
  union {
    uint8_t info[40];
    struct MsprofNodeBasicInfo nodeBasicInfo;
  } data;
};

struct MsprofAdditionalInfo {
  uint16_t magicNumber NPURIG_DEFAULT(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type;
  uint32_t threadId;
  uint32_t dataLen;
  uint64_t timeStamp;
  uint8_t data[232];
};

typedef int32_t (*ProfCommandHandle)(uint32_t kind, void* data, uint32_t length);

NPURIG_BEGIN_C
#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "../npurig/profapi.def"
#undef NPURIG_FUNCTION
NPURIG_END_C
