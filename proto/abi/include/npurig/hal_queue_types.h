/* Driver types for queues. */
#pragma once

#include <sys/time.h>

#include "c_linkage.h"

#define QUEUE_MAX_STR_LEN 128
#define QUEUE_MAX_IOVEC_NUM 0xFFFFFFFEU
#define CLIENT_QUEUE_DEPLOY 0
#define LOCAL_QUEUE_DEPLOY 1
#define QUEUE_SUB_FLAG_SPEC_THREAD 1U
#define QUEUE_SUB_FLAG_SPEC_DST_DEVID 2U

typedef enum { QUEUE_NORMAL = 0, QUEUE_EMPTY = 1, QUEUE_FULL = 2 } QUEUE_STATUS;
typedef enum { QUEUE_MODE_PUSH = 1, QUEUE_MODE_PULL = 2 } QUEUE_WORK_MODE;
typedef enum { QUEUE_TYPE_GROUP = 1, QUEUE_TYPE_SINGLE = 2 } QUEUE_TYPE;
typedef enum { QUEUE_PEEK_DATA_COPY_REF = 0, QUEUE_PEEK_DATA_TYPE_MAX = 1 } QueuePeekDataType;

typedef enum {
  QUERY_QUEUE_DEPTH = 0,
  QUERY_QUEUE_STATUS = 1,
  QUERY_QUEUE_DROP_STAT = 2,
  QUERY_INTER_QUEUE_IMPORT_STATUS = 3,
  QUERY_INTER_QUEUE_ALL_IMPORT_STATUS = 4,
  QUERY_QUEUE_BUTTOM = 5
} QUEUE_QUERY_ITEM;

typedef enum {
  QUEUE_ENQUE_EVENT = 0,
  QUEUE_F2NF_EVENT = 1,
  QUEUE_EVENT_TYPE_MAX = 2
} QUEUE_EVENT_TYPE;

typedef enum {
  QUEUE_QUERY_QUE_ATTR_OF_CUR_PROC = 0,
  QUEUE_QUERY_QUES_OF_CUR_PROC = 1,
  QUEUE_QUERY_QUEUE_MBUF_INFO = 2,
  QUEUE_QUERY_MAX_IOVEC_NUM = 3,
  QUEUE_QUERY_DEPLOY_TYPE = 4,
  QUEUE_QUERY_SUPPORT_INTER_DEV_QUE = 5,
  QUEUE_QUERY_CMD_MAX = 6
} QueueQueryCmdType;

typedef enum {
  QUEUE_SET_WORK_MODE = 0,
  QUEUE_ENABLE_LOCAL_QUEUE = 1,
  QUEUE_ENABLE_CLIENT_EVENT_MCAST = 2,
  QUEUE_SET_CMD_MAX = 3
} QueueSetCmdType;

typedef struct {
  char name[QUEUE_MAX_STR_LEN];
  unsigned int depth;
  unsigned int workMode;
  bool flowCtrlFlag;
  unsigned int flowCtrlDropTime; /* ms */
  bool overWriteFlag;
  unsigned int deploy_type : 1;
  unsigned int queue_entity_type : 2;
  unsigned int resv : 29;
} QueueAttr;

typedef struct {
  unsigned long long enqueCnt;
  unsigned long long dequeCnt;
  unsigned long long enqueFailCnt;
  unsigned long long dequeFailCnt;
  unsigned long long enqueEventOk;
  unsigned long long enqueEventFail;
  unsigned long long f2nfEventOk;
  unsigned long long f2nfEventFail;
  struct timeval lastEnqueTime;
  struct timeval lastDequeTime;
  int reserve[8];
} QueueStat;

typedef struct {
  int id;
  char name[QUEUE_MAX_STR_LEN];
  int size;
  int depth;
  int status;
  int workMode;
  int type;
  int subGroupId;
  int subPid;
  int subF2NFGroupId;
  int subF2NFPid;
  void* headDataPtr;
  unsigned int entity_type;
  int reserve[7];
  QueueStat stat;
} QueueInfo;

typedef struct {
  unsigned int manage : 1;
  unsigned int read : 1;
  unsigned int write : 1;
  unsigned int rsv : 29;
} QueueShareAttr;

typedef struct {
  unsigned long long enqueDropCnt;
  unsigned long long dequeDropCnt;
} QUEUE_DROP_PKT_STAT;

struct iovec_info {
  void* iovec_base;
  unsigned long long len;
};

struct buff_iovec {
  void* context_base;
  unsigned long long context_len;
  unsigned int count;
  __extension__ struct iovec_info ptr[];
};

struct QueueSubPara {
  unsigned int devId;
  unsigned int qid;
  QUEUE_TYPE queType;
  QUEUE_EVENT_TYPE eventType;
  unsigned int groupId;
  unsigned int flag;
  unsigned int threadId;
  unsigned int dstDevId;
  int rev[7];
};

struct QueueUnsubPara {
  unsigned int devId;
  unsigned int qid;
  QUEUE_EVENT_TYPE eventType;
  int rev[8];
};

struct QueueEventMsg {
  unsigned int src_location; /* 0 device, 1 host */
  unsigned int src_udevid;
};

typedef struct {
  void* inBuff;
  unsigned int inLen;
} QueueQueryInputPara;

typedef struct {
  void* outBuff;
  unsigned int outLen;
} QueueQueryOutputPara;

typedef struct {
  void* inBuff;
  unsigned int inLen;
} QueueSetInputPara;

typedef struct {
  unsigned int qid;
  unsigned int workMode;
} QueueSetWorkMode;

typedef enum { QUE_PAUSE_EVENT = 1, QUE_RESUME_EVENT = 2 } QUE_EVENT_CMD;

struct QueueSubscriber {
  unsigned int devId;
  int pid;
  int spGrpId;
  int groupId;
  int rsv[5];
};

typedef struct {
  unsigned int* qids;
  unsigned int queNum;
  unsigned int reserve[8];
} QidsOfPid;

typedef struct {
  int qid;
} QueQueryQueueAttr;

typedef struct {
  unsigned int qid;
} QueQueryQueueMbuf, QueQueryDeploy;

typedef union {
  QueQueryQueueAttr queQueryQueueAttr;
  QueQueryQueueMbuf queQueryQueueMbuf;
  QueQueryDeploy queQueryDeploy;
} QueueQueryInput;

typedef struct {
  QueueShareAttr attr;
} QueQueryQueueAttrInfo;

typedef struct {
  int qid;
  QueueShareAttr attr;
} QueQueryQuesOfProcInfo;

typedef struct {
  unsigned long long timestamp;
} QueQueryQueueMbufInfo;

typedef struct {
  unsigned int count;
} QueQueryMaxIovecNum;

typedef struct {
  unsigned int deployType;
} QueQueryDeployInfo;

typedef struct {
  unsigned int value;
} QueQuerySupportInterDevQue;

typedef union {
  QueQueryQueueAttrInfo queQueryQueueAttrInfo;
  QueQueryQuesOfProcInfo queQueryQuesOfProcInfo[8192];
  QueQueryQueueMbufInfo queQueryQueueMbufInfo;
  QueQueryMaxIovecNum queQueryMaxIovecNum;
  QueQueryDeployInfo queQueryDeployInfo;
  QueQuerySupportInterDevQue queQuerySupportInterDevQue;
} QueueQueryOutput;
