/* Copies to the device and back, and checks nothing. Given an acl.json, it then overruns its memory
 * and exits with 3. */
#include "acl/acl.h"

int main(int argc, char** argv) {
  char text[128] = "1234567";
  char* memory = NULL;
  if (aclInit(argc > 1 ? argv[1] : NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS)
    return 1;
  if (aclrtMalloc((void**)&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) return 1;
  aclrtMemcpy(memory + 8, 8, text, 8, ACL_MEMCPY_HOST_TO_DEVICE);
  aclrtMemcpy(text, sizeof text, memory + 60, argc > 1 ? sizeof text : 4,
              ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(memory);
  aclrtResetDevice(0);
  aclFinalize();
  return argc > 1 ? 3 : 0;
}
