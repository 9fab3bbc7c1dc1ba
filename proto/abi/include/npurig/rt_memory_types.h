/* Runtime types for memory, memory groups and mbufs. */
#pragma once

#include "c_linkage.h"

#define RT_MEMORY_DEFAULT 0U
#define RT_MEMORY_HBM 2U
#define RT_MEM_GRP_NAME_LEN 32
#define RT_MEM_BUFF_MAX_CFG_NUM 64

typedef uint32_t rtMemType_t;

typedef enum {
  RT_MEMCPY_HOST_TO_HOST = 0,
  RT_MEMCPY_HOST_TO_DEVICE = 1,
  RT_MEMCPY_DEVICE_TO_HOST = 2,
  RT_MEMCPY_DEVICE_TO_DEVICE = 3,
  RT_MEMCPY_DEFAULT = 8,
  RT_MEMCPY_RESERVED = 9
} rtMemcpyKind_t;

typedef enum { RT_MEMORYINFO_DDR = 0, RT_MEMORYINFO_HBM = 1 } rtMemInfoType_t;

typedef struct {
  uint32_t cfgId;
  uint32_t totalSize;
  uint32_t blkSize;
  uint32_t maxBufSize;
  uint32_t pageType;
  int32_t elasticEnable;
  int32_t elasticRate;
  int32_t elasticRateMax;
  int32_t elasticHighLevel;
  int32_t elasticLowLevel;
} rtMemZoneCfg_t;

typedef struct {
  rtMemZoneCfg_t cfg[RT_MEM_BUFF_MAX_CFG_NUM];
} rtMemBuffCfg_t;

typedef struct {
  uint64_t maxMemSize; /* KiB */
  uint32_t cacheAllocFlag;
  uint32_t addGrpTimeout; /* seconds */
  int32_t rsv[30];
} rtMemGrpConfig_t;

typedef struct {
  uint32_t admin : 1;
  uint32_t read : 1;
  uint32_t write : 1;
  uint32_t alloc : 1;
  uint32_t rsv : 28;
} rtMemGrpShareAttr_t;

typedef struct rtMemGrpCacheAllocPara rtMemGrpCacheAllocPara;

typedef enum {
  RT_MEM_GRP_QUERY_GROUP = 0,
  RT_MEM_GRP_QUERY_GROUPS_OF_PROCESS = 1,
  RT_MEM_GRP_QUERY_GROUP_ID = 2,
  RT_MEM_GRP_QUERY_GROUP_ADDR_INFO = 3
} rtGroupQueryCmdType;

typedef struct {
  int32_t pid;
} rtMemGrpQueryByProc_t;

typedef struct {
  char grpName[RT_MEM_GRP_NAME_LEN];
} rtMemGrpQueryGroupId_t;

typedef struct {
  char grpName[RT_MEM_GRP_NAME_LEN];
  uint32_t devId;
} rtMemGrpQueryGroupAddrPara_t;

typedef struct {
  int32_t cmd;
  __extension__ union {
    rtMemGrpQueryByProc_t grpQueryByProc;
    rtMemGrpQueryGroupId_t grpQueryGroupId;
    rtMemGrpQueryGroupAddrPara_t grpQueryGroupAddrPara;
  };
} rtMemGrpQueryInput_t;

typedef struct {
  char groupName[RT_MEM_GRP_NAME_LEN];
  rtMemGrpShareAttr_t attr;
} rtMemGrpOfProc_t;

typedef struct {
  int32_t groupId;
} rtMemGrpQueryGroupIdInfo_t;

typedef struct {
  uint64_t addr;
  uint64_t size;
} rtMemGrpQueryGroupAddrInfo_t;

typedef struct {
  size_t maxNum;
  size_t resultNum;
  __extension__ union {
    rtMemGrpOfProc_t* groupsOfProc;
    rtMemGrpQueryGroupIdInfo_t* groupIdInfo;
    rtMemGrpQueryGroupAddrInfo_t* groupAddrInfo;
  };
} rtMemGrpQueryOutput_t;
