// libmmpa. EN_ERROR is -1, so a system call's failure passes through as it is.
#include "mmpa/mmpa_api.h"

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
