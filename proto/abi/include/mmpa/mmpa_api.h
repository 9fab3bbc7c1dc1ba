/* The file, process and lock calls of CANN's portability layer that its clients use most (libmmpa).
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include "../npurig/c_linkage.h"
#include "../securec.h"

typedef char CHAR;
typedef int INT32;
typedef unsigned int UINT32;
typedef mode_t MODE;
typedef mode_t mmMode_t;
typedef ssize_t mmSsize_t;

#define EN_OK 0
#define EN_ERR 1
#define EN_ERROR (-1)
#define EN_INVALID_PARAM (-2)

#define MMPA_MAX_PATH 4096
#define M_RDONLY O_RDONLY
#define M_WRONLY O_WRONLY
#define M_RDWR O_RDWR
#define M_CREAT O_CREAT
#define M_APPEND O_APPEND
#define M_IREAD S_IRUSR
#define M_IWRITE S_IWUSR
#define M_IRUSR S_IRUSR
#define M_IWUSR S_IWUSR
#define M_IXUSR S_IXUSR
#define M_F_OK F_OK

/* Each gives EN_INVALID_PARAM for a null pointer or a negative descriptor, and EN_ERROR if the
 * system call fails. */
NPURIG_BEGIN_C
INT32 mmAccess(const CHAR* path);
INT32 mmAccess2(const CHAR* path, INT32 mode);
INT32 mmMkdir(const CHAR* path, mmMode_t mode);
INT32 mmOpen2(const CHAR* path, INT32 flags, MODE mode);
INT32 mmClose(INT32 descriptor);
mmSsize_t mmRead(INT32 descriptor, void* buffer, UINT32 size);
mmSsize_t mmWrite(INT32 descriptor, void* buffer, UINT32 size);
INT32 mmGetPid(void);
INT32 mmGetTid(void);
INT32 mmGetErrorCode(void);

/* Strict C99 has no such lock. */
#ifdef PTHREAD_RWLOCK_INITIALIZER
typedef pthread_rwlock_t mmRWLock_t;
INT32 mmRWLockInit(mmRWLock_t* lock);
INT32 mmRWLockDestroy(mmRWLock_t* lock);
INT32 mmRWLockRDLock(mmRWLock_t* lock);
INT32 mmRWLockWRLock(mmRWLock_t* lock);
INT32 mmRDLockUnLock(mmRWLock_t* lock);
INT32 mmWRLockUnLock(mmRWLock_t* lock);
#endif
NPURIG_END_C
