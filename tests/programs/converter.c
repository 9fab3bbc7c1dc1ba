// Opens the device, and on a second thread converts a number and lets the device go.
#include <acl/acl.h>
#include <pthread.h>

static void* convert(void* failed) {
  *(int*)failed = aclFloat16ToFloat(aclFloatToFloat16(0.5F)) != 0.5F || aclrtResetDevice(0) != 0;
  return NULL;
}

int main(void) {
  int failed = 1;
  pthread_t thread = 0;
  if (aclrtSetDevice(0) != 0 || pthread_create(&thread, NULL, convert, &failed) != 0) return 1;
  pthread_join(thread, NULL);
  return failed;
}
