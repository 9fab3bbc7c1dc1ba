/* Driver types for the event scheduler. */
#pragma once

#include "c_linkage.h"

#define EVENT_MAX_MSG_LEN 128
#define EVENT_PROC_RSP_LEN 36
#define EVENT_MAX_GRP_NAME_LEN 16

typedef enum {
  EVENT_RANDOM_KERNEL = 0,
  EVENT_DVPP_MSG = 1,
  EVENT_FR_MSG = 2,
  EVENT_TS_HWTS_KERNEL = 3,
  EVENT_AICPU_MSG = 4,
  EVENT_TS_CTRL_MSG = 5,
  EVENT_QUEUE_ENQUEUE = 6,
  EVENT_QUEUE_FULL_TO_NOT_FULL = 7,
  EVENT_QUEUE_EMPTY_TO_NOT_EMPTY = 8,
  EVENT_TDT_ENQUEUE = 9,
  EVENT_TIMER = 10,
  EVENT_HCFI_SCHED_MSG = 11,
  EVENT_HCFI_EXEC_MSG = 12,
  EVENT_ROS_MSG_LEVEL0 = 13,
  EVENT_ROS_MSG_LEVEL1 = 14,
  EVENT_ROS_MSG_LEVEL2 = 15,
  EVENT_ACPU_MSG_TYPE0 = 16,
  EVENT_ACPU_MSG_TYPE1 = 17,
  EVENT_ACPU_MSG_TYPE2 = 18,
  EVENT_CCPU_CTRL_MSG = 19,
  EVENT_SPLIT_KERNEL = 20,
  EVENT_DVPP_MPI_MSG = 21,
  EVENT_CDQ_MSG = 22,
  EVENT_FFTS_PLUS_MSG = 23,
  EVENT_DRV_MSG = 24,
  EVENT_QS_MSG = 25,
  EVENT_TS_CALLBACK_MSG = 26,
  EVENT_DRV_MSG_EX = 27,
  EVENT_TEST = 28,
  EVENT_STARS_DQS_ERR = 46,
  EVENT_HCCP_MSG = 47,
  EVENT_USR_START = 48,
  EVENT_USR_END = 63,
  EVENT_MAX_NUM = 64,
} EVENT_ID;

typedef enum {
  GRP_TYPE_UNINIT = 0,
  GRP_TYPE_BIND_DP_CPU = 1,
  GRP_TYPE_BIND_CP_CPU = 2,
  GRP_TYPE_BIND_DP_CPU_EXCLUSIVE = 3,
} GROUP_TYPE;

typedef enum {
  ACPU_DEVICE = 0,
  ACPU_HOST = 1,
  CCPU_DEVICE = 2,
  CCPU_HOST = 3,
  DCPU_DEVICE = 4,
  TS_CPU = 5,
  DVPP_CPU = 6,
  ACPU_LOCAL = 7,
  CCPU_LOCAL = 8,
  VIRTUAL_CCPU_HOST = 9,
  SPECIFYED_CCPU_DEVICE = 10,
  SPECIFYED_ACPU_DEVICE = 11,
  DST_ENGINE_MAX = 12,
} SCHEDULE_DST_ENGINE;

typedef enum {
  ONLY = 0,
  FIRST = 1,
  POLICY_MAX = 2,
} SCHEDULE_POLICY;

typedef enum {
  PRIORITY_LEVEL0 = 0,
  PRIORITY_LEVEL1 = 1,
  PRIORITY_LEVEL2 = 2,
  PRIORITY_LEVEL3 = 3,
  PRIORITY_LEVEL4 = 4,
  PRIORITY_LEVEL5 = 5,
  PRIORITY_LEVEL6 = 6,
  PRIORITY_LEVEL7 = 7,
  PRIORITY_MAX = 8,
} SCHEDULE_PRIORITY;

typedef enum {
  QUERY_TYPE_LOCAL_GRP_ID = 0,
  QUERY_TYPE_REMOTE_GRP_ID = 1,
  QUERY_TYPE_MAX = 2,
} ESCHED_QUERY_TYPE;

struct event_summary {
  int pid;
  unsigned int grp_id;
  EVENT_ID event_id;
  unsigned int subevent_id;
  unsigned int msg_len;
  char* msg;
  unsigned int dst_engine;
  SCHEDULE_POLICY policy;
  unsigned int tid;
  int rsv[3];
};

struct event_info_common {
  EVENT_ID event_id;
  unsigned int subevent_id;
  int pid;      /* the destination */
  int host_pid; /* the sender if the event went to CCPU_DEVICE, else -1 */
  unsigned int grp_id;
  unsigned long long submit_timestamp;
  unsigned long long sched_timestamp;
};

struct event_info_priv {
  unsigned int msg_len;
  char msg[EVENT_MAX_MSG_LEN];
};

struct event_info {
  struct event_info_common comm;
  struct event_info_priv priv;
};

/* The return address that a synchronous submit writes over the first 8 bytes of its message. */
struct event_sync_msg {
  unsigned int dev_id : 6;
  unsigned int pid : 22;
  unsigned int dst_engine : 4;
  unsigned int gid : 6;
  unsigned int tid : 8;
  unsigned int event_id : 6;
  unsigned int subevent_id : 12;
  __extension__ char msg[0];
};

struct event_reply {
  char* buf;
  unsigned int buf_len;
  unsigned int reply_len;
};

struct event_proc_result {
  int ret;
  char data[EVENT_PROC_RSP_LEN];
};

struct esched_grp_para {
  GROUP_TYPE type;
  unsigned int threadNum;
  char grp_name[EVENT_MAX_GRP_NAME_LEN];
  int rsv[3];
};

struct event_sched_grp_qos {
  unsigned int maxNum;
  unsigned int rsv[7];
};

struct esched_input_info {
  void* inBuff;
  unsigned int inLen;
};

struct esched_output_info {
  void* outBuff;
  unsigned int outLen;
};

struct esched_query_gid_input {
  int pid;
  char grp_name[EVENT_MAX_GRP_NAME_LEN];
};

struct esched_query_gid_output {
  unsigned int grp_id;
};
