/* Driver types for memory groups, pools and mbufs. */
#pragma once

#include "c_linkage.h"

#define BUFF_SP_NORMAL 0
#define BUFF_SP_HUGEPAGE_PRIOR 1
#define BUFF_SP_HUGEPAGE_ONLY 2
#define BUFF_SP_DVPP 4
#define BUFF_SP_SVM 8
#define BUFF_FLAGS_DEVID_OFFSET 32
#define BUFF_POOL_NAME_LEN 128
#define BUFF_GRP_NAME_LEN 32
#define BUFF_RESERVE_LEN 8
#define BUFF_GRP_MAX_NUM 1024
#define BUFF_PROC_IN_GRP_MAX_NUM 1024
#define BUFF_GROUP_ADDR_MAX_NUM 1024
#define BUFF_MAX_CFG_NUM 64
#define BUFF_ENABLE_PRIVATE_MBUF 0x5A5A5B5B

typedef struct Mbuf Mbuf;
typedef struct mempool_t* poolHandle;
typedef struct GrpCacheAllocPara GrpCacheAllocPara;

typedef struct {
  unsigned long long maxMemSize; /* KiB */
  unsigned int cacheAllocFlag;
  unsigned int privMbufFlag;
  unsigned int addGrpTimeout; /* seconds */
  int rsv[29];
} GroupCfg;

typedef struct {
  unsigned int admin : 1;
  unsigned int read : 1;
  unsigned int write : 1;
  unsigned int alloc : 1;
  unsigned int rsv : 28;
} GroupShareAttr;

typedef struct {
  unsigned int cfg_id;
  unsigned long long total_size;
  unsigned int blk_size;
  unsigned long long max_buf_size;
  unsigned int page_type;
  int elasticEnable;
  int elasticRate;
  int elasticRateMax;
  int elasticHighLevel;
  int elasticLowLevel;
  int rsv[BUFF_RESERVE_LEN];
} memZoneCfg;

typedef struct {
  memZoneCfg cfg[BUFF_MAX_CFG_NUM];
} BuffCfg;

typedef struct mp_attr {
  int devid;
  int mGroupId;
  unsigned int blkSize;
  unsigned int blkNum;
  unsigned int align;
  unsigned long hugePageFlag;
  char poolName[BUFF_POOL_NAME_LEN];
  unsigned int poolType;
  unsigned int useFlag;
  int reserve[6];
} mpAttr;

typedef enum {
  GRP_QUERY_GROUP = 0,
  GRP_QUERY_GROUPS_OF_PROCESS = 1,
  GRP_QUERY_GROUP_ID = 2,
  GRP_QUERY_GROUP_ADDR_INFO = 3,
  GRP_QUERY_CMD_MAX = 4
} GroupQueryCmdType;

typedef struct {
  char grpName[BUFF_GRP_NAME_LEN];
} GrpQueryGroup;

typedef struct {
  int pid;
} GrpQueryGroupsOfProc;

typedef struct {
  char grpName[BUFF_GRP_NAME_LEN];
} GrpQueryGroupId;

typedef struct {
  char grpName[BUFF_GRP_NAME_LEN];
  unsigned int devId;
} GrpQueryGroupAddrPara;

typedef union {
  GrpQueryGroup grpQueryGroup;
  GrpQueryGroupsOfProc grpQueryGroupsOfProc;
  GrpQueryGroupId grpQueryGroupId;
  GrpQueryGroupAddrPara grpQueryGroupAddrPara;
} GroupQueryInput;

typedef struct {
  int pid;
  GroupShareAttr attr;
} GrpQueryGroupInfo;

typedef struct {
  char groupName[BUFF_GRP_NAME_LEN];
  GroupShareAttr attr;
} GrpQueryGroupsOfProcInfo;

typedef struct {
  int groupId;
} GrpQueryGroupIdInfo;

typedef struct {
  unsigned long long addr;
  unsigned long long size;
} GrpQueryGroupAddrInfo;

typedef union {
  GrpQueryGroupInfo grpQueryGroupInfo[BUFF_PROC_IN_GRP_MAX_NUM];
  GrpQueryGroupsOfProcInfo grpQueryGroupsOfProcInfo[BUFF_GRP_MAX_NUM];
  GrpQueryGroupIdInfo grpQueryGroupIdInfo;
  GrpQueryGroupAddrInfo grpQueryGroupAddrInfo[BUFF_GROUP_ADDR_MAX_NUM];
} GroupQueryOutput;
