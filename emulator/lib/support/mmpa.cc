// libmmpa. EN_ERROR is -1, so a system call's failure passes through as it is.
#include "mmpa/mmpa_api.h"

namespace {

INT32 on_lock(int (*operation)(pthread_rwlock_t*), mmRWLock_t* lock) {
  if (lock == nullptr) return EN_INVALID_PARAM;
  return operation(lock) == 0 ? EN_OK : EN_ERROR;
}

}  // namespace

INT32 mmAccess(const CHAR* path) { return mmAccess2(path, F_OK); }

INT32 mmAccess2(const CHAR* path, INT32 mode) {
  return path == nullptr ? EN_INVALID_PARAM : access(path, mode);
}

INT32 mmMkdir(const CHAR* path, mmMode_t mode) {
  return path == nullptr ? EN_INVALID_PARAM : mkdir(path, mode);
}

INT32 mmOpen2(const CHAR* path, INT32 flags, MODE mode) {
  return path == nullptr || flags < 0 ? EN_INVALID_PARAM : open(path, flags, mode);
}

INT32 mmClose(INT32 descriptor) { return descriptor < 0 ? EN_INVALID_PARAM : close(descriptor); }

mmSsize_t mmRead(INT32 descriptor, void* buffer, UINT32 size) {
  return descriptor < 0 || buffer == nullptr ? EN_INVALID_PARAM : read(descriptor, buffer, size);
}

mmSsize_t mmWrite(INT32 descriptor, void* buffer, UINT32 size) {
  return descriptor < 0 || buffer == nullptr ? EN_INVALID_PARAM : write(descriptor, buffer, size);
}

INT32 mmGetPid() { return getpid(); }

INT32 mmGetTid() { return gettid(); }

INT32 mmGetErrorCode() { return errno; }

INT32 mmRWLockInit(mmRWLock_t* lock) {
  return on_lock([](mmRWLock_t* fresh) { return pthread_rwlock_init(fresh, nullptr); }, lock);
}

INT32 mmRWLockDestroy(mmRWLock_t* lock) { return on_lock(pthread_rwlock_destroy, lock); }

INT32 mmRWLockRDLock(mmRWLock_t* lock) { return on_lock(pthread_rwlock_rdlock, lock); }

INT32 mmRWLockWRLock(mmRWLock_t* lock) { return on_lock(pthread_rwlock_wrlock, lock); }

INT32 mmRDLockUnLock(mmRWLock_t* lock) { return on_lock(pthread_rwlock_unlock, lock); }

INT32 mmWRLockUnLock(mmRWLock_t* lock) { return on_lock(pthread_rwlock_unlock, lock); }
