/* Opens a channel, and then behaves or misbehaves as its argument says. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "acl/acl_tdt.h"

static int is(char** argv, const char* mode) { return strcmp(argv[1], mode) == 0; }

int main(int argc, char** argv) {
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  if (argc != 2 || aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  acltdtChannelHandle* channel = acltdtCreateChannelWithCapacity(0, "feed", 4);
  acltdtDataset* dataset = acltdtCreateDataset();

  if (is(argv, "wait")) {
    printf("waiting\n");
    printf("woken with %d\n", acltdtReceiveTensor(channel, dataset, -1));
  } else if (is(argv, "wait an hour")) {
    printf("woken with %d\n", acltdtReceiveTensor(channel, dataset, 3600000));
  } else if (is(argv, "take one")) {
    size_t waiting = 0;
    acltdtReceiveTensor(channel, dataset, -1);
    while (waiting == 0) acltdtQueryChannelSize(channel, &waiting);
  } else if (is(argv, "fork")) {
    if (fork() == 0) {
      printf("the child got %d\n", aclrtSetDevice(0));
      _exit(0);
    }
    wait(NULL);
  } else if (is(argv, "destroy twice")) {
    acltdtDestroyDataset(dataset);
  }

  acltdtDestroyDataset(dataset);
  if (!is(argv, "leak")) acltdtDestroyChannel(channel);
  aclrtResetDevice(0);
  aclFinalize();
  return 0;
}
