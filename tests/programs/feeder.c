/* Feeds as many batches as its argument says, and prints what each of three waits for its stream
 * gives. */
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "acl/acl_tdt.h"

static void send_item(acltdtChannelHandle* channel, acltdtTensorType kind, int32_t value) {
  const int64_t shape[] = {1};
  acltdtDataset* dataset = acltdtCreateDataset();
  acltdtDataItem* item = kind == ACL_TENSOR_DATA_TENSOR
                             ? acltdtCreateDataItem(kind, shape, 1, ACL_INT32, &value, sizeof value)
                             : acltdtCreateDataItem(kind, NULL, 0, ACL_BOOL, NULL, 0);
  acltdtAddDataItem(dataset, item);
  acltdtSendTensor(channel, dataset, -1);
  acltdtDestroyDataset(dataset);
  acltdtDestroyDataItem(item);
}

int main(int argc, char** argv) {
  aclrtStream stream = NULL;
  if (argc != 2 || aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  acltdtChannelHandle* channel = acltdtCreateChannelWithCapacity(0, "data", 4);
  aclrtCreateStream(&stream);
  for (int32_t i = 0; i < strtol(argv[1], NULL, 10); ++i)
    send_item(channel, ACL_TENSOR_DATA_TENSOR, i % 2);
  printf("%d\n", aclrtSynchronizeStream(stream));
  send_item(channel, ACL_TENSOR_DATA_END_OF_SEQUENCE, 0);
  printf("%d\n", aclrtSynchronizeStream(stream));
  aclrtSetOpExecuteTimeOutWithMs(10);
  printf("%d\n", aclrtSynchronizeStream(stream));
  aclrtDestroyStream(stream);
  acltdtDestroyChannel(channel);
  aclrtResetDevice(0);
  aclFinalize();
  return 0;
}
