/* A client for each scenario in scenarios/clients: field_client NUMBER naive|careful. The naive one
 * makes the mistake that the field case is about. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "acl/acl_tdt.h"

static bool careful;
static acltdtChannelHandle* channel;
static atomic_bool stopping;

static int fail(const char* call, aclError error) {
  fprintf(stderr, "%s returned %d\n", call, error);
  return 1;
}

static aclError send_item(acltdtTensorType kind, int32_t timeout_ms) {
  int32_t value = 1;
  const bool has_data = kind == ACL_TENSOR_DATA_TENSOR;
  acltdtDataset* dataset = acltdtCreateDataset();
  acltdtDataItem* item = acltdtCreateDataItem(kind, NULL, 0, ACL_INT32, has_data ? &value : NULL,
                                              has_data ? sizeof value : 0);
  acltdtAddDataItem(dataset, item);
  const aclError error = acltdtSendTensor(channel, dataset, timeout_ms);
  acltdtDestroyDataset(dataset);
  acltdtDestroyDataItem(item);
  return error;
}

static aclError train(bool marks_the_end) {
  aclrtStream stream = NULL;
  aclrtSetOpExecuteTimeOutWithMs(marks_the_end ? 0 : 1);
  for (int i = 0; i < 2; ++i) send_item(ACL_TENSOR_DATA_TENSOR, -1);
  if (marks_the_end) send_item(ACL_TENSOR_DATA_END_OF_SEQUENCE, -1);
  aclrtCreateStream(&stream);
  const aclError error = aclrtSynchronizeStream(stream);
  aclrtDestroyStream(stream);
  return error;
}

static int starve(void) {
  const aclError error = train(false);
  return careful && error != ACL_SUCCESS ? fail("training", error) : 0;
}

static int reach_the_end(void) {
  const aclError error = train(true);
  return error == ACL_SUCCESS || (careful && error == ACL_ERROR_RT_END_OF_SEQUENCE)
             ? 0
             : fail("training", error);
}

static int query_and_send(void) {
  for (int i = 0; i < 3; ++i) {
    size_t size = 0;
    const aclError error = acltdtQueryChannelSize(channel, &size);
    if (careful && error != ACL_SUCCESS) return fail("acltdtQueryChannelSize", error);
    if (size < 4) send_item(ACL_TENSOR_DATA_TENSOR, -1);
  }
  return 0;
}

static bool was_told_to_stop(void) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGTERM) != 0;
}

static int receive_until_told(void) {
  acltdtDataset* dataset = acltdtCreateDataset();
  while (!was_told_to_stop()) acltdtReceiveTensor(channel, dataset, 20);
  while (careful && acltdtReceiveTensor(channel, dataset, 0) == ACL_SUCCESS) {
  }
  return acltdtDestroyDataset(dataset);
}

static int receive_one_tensor(void) {
  acltdtDataset* dataset = acltdtCreateDataset();
  size_t bytes = 0;
  size_t count = 0;
  size_t id = 0;
  do {
    const aclError error = acltdtReceiveTensor(channel, dataset, -1);
    if (error != ACL_SUCCESS)
      return acltdtDestroyDataset(dataset) | fail("acltdtReceiveTensor", error);
    const acltdtDataItem* item = acltdtGetDataItem(dataset, 0);
    bytes += acltdtGetDataSizeFromItem(item);
    acltdtGetSliceInfoFromItem(item, &count, &id);
  } while (careful && id + 1 < count);
  printf("%zu\n", bytes);
  return acltdtDestroyDataset(dataset);
}

static void* feed(void* unused) {
  while (careful && !stopping) send_item(ACL_TENSOR_DATA_TENSOR, 10);
  while (!careful && send_item(ACL_TENSOR_DATA_TENSOR, -1) == ACL_SUCCESS) {
  }
  return unused;
}

static int feed_until_told(const sigset_t* signals) {
  pthread_t feeder;
  int number = 0;
  pthread_create(&feeder, NULL, feed, NULL);
  sigwait(signals, &number);
  stopping = true;
  if (!careful) acltdtDestroyChannel(channel);
  pthread_join(feeder, NULL);
  if (!careful) channel = NULL;
  return 0;
}

static int create_a_stream(void) {
  aclrtStream stream = NULL;
  aclError error = aclrtCreateStream(&stream);
  while (careful && error == ACL_ERROR_RT_NO_STREAM_RESOURCE) error = aclrtCreateStream(&stream);
  return error == ACL_SUCCESS ? aclrtDestroyStream(stream) : fail("aclrtCreateStream", error);
}

static int work(void) {
  if (create_a_stream() != 0) return 1;
  puts("worker ran");
  return fflush(stdout);
}

static int start_a_worker(const char* program) {
  const pid_t child = fork();
  if (child == 0 && careful) execl(program, program, "0", "careful", (char*)NULL);
  if (child == 0) _exit(work());
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? 0 : 1;
}

static int run_case(long number, const char* program, const sigset_t* signals) {
  switch (number) {
    case 1: return starve();
    case 2: return query_and_send();
    case 3: return receive_until_told();
    case 4: return receive_one_tensor();
    case 5: return feed_until_told(signals);
    case 6: return reach_the_end();
    case 10: return create_a_stream();
    case 11: return start_a_worker(program);
    default: return work();
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  careful = strcmp(argv[2], "careful") == 0;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  const long number = strtol(argv[1], NULL, 10);
  const bool needs_channel = number >= 1 && number <= 6;
  if (aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 10;
  if (needs_channel) channel = acltdtCreateChannelWithCapacity(0, "data", 8);
  const int status = needs_channel && channel == NULL ? 11 : run_case(number, argv[0], &signals);
  if (channel != NULL) acltdtDestroyChannel(channel);
  aclrtResetDevice(0);
  aclFinalize();
  return status;
}
