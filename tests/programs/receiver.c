/* A service: it prints each float that arrives on a channel, until it is told to stop. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl.h"
#include "acl/acl_tdt.h"

static volatile sig_atomic_t stopping = 0;

static void on_signal(int number) { stopping = number; }

static void print_dataset(const acltdtDataset* dataset) {
  const acltdtDataItem* item = acltdtGetDataItem(dataset, 0);
  const char* data = acltdtGetDataAddrFromItem(item);
  printf("%s:", acltdtGetDatasetName(dataset));
  for (size_t at = 0; at < acltdtGetDataSizeFromItem(item); at += sizeof(float)) {
    float value = 0;
    memcpy(&value, data + at, sizeof value);
    printf(" %g", value);
  }
  printf("\n");
}

int main(void) {
  signal(SIGTERM, on_signal);
  if (aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  acltdtChannelHandle* channel = acltdtCreateChannelWithCapacity(0, "ms_tensor_dump", 4);
  acltdtDataset* dataset = acltdtCreateDataset();
  if (channel == NULL || dataset == NULL) return 11;

  aclError error = ACL_SUCCESS;
  while (!stopping && (error == ACL_SUCCESS || error == ACL_ERROR_RT_QUEUE_EMPTY)) {
    error = acltdtReceiveTensor(channel, dataset, 20);
    if (error == ACL_SUCCESS) print_dataset(dataset);
  }
  printf(stopping ? "stopped\n" : "error %d\n", error);

  acltdtDestroyDataset(dataset);
  acltdtDestroyChannel(channel);
  aclrtResetDevice(0);
  aclFinalize();
  return stopping ? 0 : 12;
}
