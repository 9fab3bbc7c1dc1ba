/* The log of CANN's components (libunified_dlog). Here it goes to standard error, from the level in
 * ASCEND_GLOBAL_LOG_LEVEL up; the default is DLOG_ERROR. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "../npurig/c_linkage.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_NULL 4

/* These are added to a module id. */
#define DEBUG_LOG_MASK 0x00010000U
#define SECURITY_LOG_MASK 0x00100000U
#define RUN_LOG_MASK 0x01000000U
#define STDOUT_LOG_MASK 0x10000000U

enum {
  SLOG = 0,
  IDEDD = 1,
  HCCL = 3,
  FMK = 4,
  RUNTIME = 7,
  DRV = 10,
  CCECPU = 25,
  PROFILING = 31,
  APP = 33,
  AICPU = 36,
  TDT = 38,
  GE = 45,
  ASCENDCL = 48,
  OP = 63,
  UDF = 64
};

NPURIG_BEGIN_C
int32_t CheckLogLevel(int32_t module, int32_t level); /* 1 if such a line would be written. */
int32_t dlog_getlevel(int32_t module, int32_t* events_enabled);
int32_t dlog_setlevel(int32_t module, int32_t level, int32_t events_enabled); /* For all modules. */
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
void DlogVaList(int32_t module, int32_t level, const char* format, va_list values);
void DlogFlush(void);
NPURIG_END_C

/* The arguments are evaluated only if the line is written. */
#define Dlog(module, level, format, ...)                                               \
  (CheckLogLevel(module, level) == 1                                                   \
       ? DlogRecord(module, level, "%s:%d " format, __FILE__, __LINE__, ##__VA_ARGS__) \
       : (void)0)
#define dlog_debug(module, ...) Dlog(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) Dlog(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) Dlog(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) Dlog(module, DLOG_ERROR, __VA_ARGS__)
