/* Sets up dumping from the acl.json that it is given, waits for its stream, and prints the chunks
 * that reach its callback. With a second argument it then returns without cleaning up. */
#include <stdio.h>

#include "acl/acl.h"
#include "acl/acl_dump.h"

static int32_t print_chunk(const acldumpChunk* chunk, int32_t size) {
  printf("%s last=%u fits=%d\n", chunk->fileName, chunk->isLastChunk, (size_t)size > chunk->bufLen);
  return 0;
}

int main(int argc, char** argv) {
  aclrtStream stream = NULL;
  aclrtEvent event = NULL;
  if (argc < 2 || aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  if (aclrtCreateStream(&stream) != 0 || aclrtCreateEvent(&event) != 0) return 10;
  if (acldumpRegCallback(print_chunk, 0) != 0 || aclmdlInitDump() != 0 ||
      aclmdlSetDump(argv[1]) != 0)
    return 11;
  if (aclrtRecordEvent(event, stream) != 0 || aclrtSynchronizeEvent(event) != 0) return 12;
  if (argc > 2) return 0;
  aclrtDestroyEvent(event);
  aclmdlFinalizeDump();
  printf("finalized\n");
  acldumpUnregCallback();
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
  return 0;
}
