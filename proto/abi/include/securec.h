/* The bounds-checked C functions that CANN programs use most (libc_sec). */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npurig/c_linkage.h"

typedef int errno_t;

#define EOK 0
/* These also mean that the target has been cleared. */
#define EINVAL_AND_RESET (EINVAL | 128)
#define ERANGE_AND_RESET (ERANGE | 128)
#define EOVERLAP_AND_RESET (54 | 128)

#define SECUREC_MEM_MAX_LEN 0x7FFFFFFFUL
#define SECUREC_STRING_MAX_LEN 0x7FFFFFFFUL

NPURIG_BEGIN_C
errno_t memcpy_s(void* target, size_t target_size, const void* source, size_t count);
errno_t memmove_s(void* target, size_t target_size, const void* source, size_t count);
errno_t memset_s(void* target, size_t target_size, int value, size_t count);
errno_t strcpy_s(char* target, size_t target_size, const char* source);
errno_t strncpy_s(char* target, size_t target_size, const char* source, size_t count);

/* These return the length, or -1 if the text did not fit or an argument is bad. */
int sprintf_s(char* target, size_t target_size, const char* format, ...);
int snprintf_s(char* target, size_t target_size, size_t count, const char* format, ...);
int vsnprintf_s(char* target, size_t target_size, size_t count, const char* format, va_list values);
NPURIG_END_C
