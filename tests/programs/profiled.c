/* With "subscribe", prints the ops of model 7 that run on its stream. With a folder, has four
 * threads report calls into it. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "acl/acl.h"
#include "acl/acl_prof.h"
#include "profiling/aprof_pub.h"

enum { MODEL = 7, THREADS = 4, CALLS_EACH = 50000 };

static int subscribe(void) {
  aclrtStream stream = NULL;
  int ends[2];
  if (pipe(ends) != 0 || aclrtCreateStream(&stream) != 0 ||
      MsprofSetDeviceIdByGeModelIdx(MODEL, 0) != 0)
    return 11;
  aclprofSubscribeConfig* config = aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
  if (aclprofModelSubscribe(MODEL, config) != 0 || aclrtSynchronizeStream(stream) != 0 ||
      aclprofModelUnSubscribe(MODEL) != 0)
    return 12;
  char op[256];
  size_t size = 0;
  aclprofGetOpDescSize(&size);
  while (read(ends[0], op, size) > 0) {
    char type[ACL_PROF_MAX_OP_TYPE_LEN] = "";
    char name[ACL_PROF_MAX_OP_NAME_LEN] = "";
    aclprofGetOpType(op, size, 0, type, sizeof type);
    aclprofGetOpName(op, size, 0, name, sizeof name);
    printf("%zu %s %s %s\n", aclprofGetModelId(op, size, 0), type, name,
           aclprofGetOpDuration(op, size, 0) >= 2000000 ? "long" : "short");
  }
  printf("closed\n");
  aclprofDestroySubscribeConfig(config);
  return aclrtDestroyStream(stream);
}

static void* report_calls(void* unused) {
  struct MsprofApi call = {.magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
                           .level = MSPROF_REPORT_NODE_LEVEL};
  for (int i = 0; i < CALLS_EACH; ++i) {
    call.beginTime = MsprofSysCycleTime();
    call.endTime = call.beginTime + 1;
    MsprofReportApi(1, &call);
  }
  return unused;
}

static int report_from_threads(const char* folder) {
  pthread_t threads[THREADS];
  if (aclprofInit(folder, strlen(folder)) != 0 || aclprofStart(NULL) != 0) return 13;
  for (int i = 0; i < THREADS; ++i) pthread_create(&threads[i], NULL, report_calls, NULL);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
  return aclprofStop(NULL) != 0 || aclprofFinalize() != 0;
}

int main(int argc, char** argv) {
  if (argc != 2 || aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  const int status = strcmp(argv[1], "subscribe") == 0 ? subscribe() : report_from_threads(argv[1]);
  aclrtResetDevice(0);
  aclFinalize();
  return status;
}
