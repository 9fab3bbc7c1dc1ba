/* Loads the device in one of these ways, and exits 0 only if it has behaved:
 *   kills N      with --side device: N busy workers are killed at random moments
 *   crowd        with 8 devices: 64 processes hold 4,096 queues at once
 *   late-write   with --side device: it writes into an mbuf that it has freed
 *   tensor MIB   one entry of that size passes through a queue */
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "driver/ascend_hal.h"

#define REQUIRE(condition) require(condition, #condition, __LINE__)

enum { WORKERS = 3, BLOCKS = 32, WORDS = 512, CROWD = 64, DEVICES = 8, QUEUES_EACH = 64 };
enum { TO_WORKERS, FROM_WORKERS };

static void require(int holds, const char* condition, int line) {
  if (holds) return;
  printf("line %d: %s does not hold\n", line, condition);
  (void)fflush(stdout);
  _exit(1);
}

static unsigned make_queue(unsigned device, unsigned depth, int is_local) {
  QueueAttr attributes = {.depth = depth, .deploy_type = is_local != 0};
  unsigned queue = 0;
  REQUIRE(halQueueCreate(device, &attributes, &queue) == 0);
  return queue;
}

static uint64_t* words_of(Mbuf* mbuf) {
  void* data = NULL;
  REQUIRE(halMbufGetBuffAddr(mbuf, &data) == 0);
  return data;
}

/* Passes entries on, and keeps something of every kind in hand meanwhile. */
static void work(void) {
  REQUIRE(halQueueInit(0) == 0 && halQueueAttach(0, TO_WORKERS, 0) == 0 &&
          halQueueAttach(0, FROM_WORKERS, 0) == 0);
  for (;;) {
    mpAttr attributes = {.blkSize = 256, .blkNum = 4, .align = 64};
    poolHandle pool = NULL;
    Mbuf* own[2] = {NULL, NULL};
    void* entry = NULL;
    const unsigned queue = make_queue(0, 4, 1);
    REQUIRE(halBuffCreatePool(&attributes, &pool) == 0 && halMbufAllocByPool(pool, &own[0]) == 0);
    REQUIRE(halMbufCopyRef(own[0], &own[1]) == 0 && halMbufChainAppend(own[0], own[1]) == 0);
    REQUIRE(halQueueEnQueue(0, queue, own[0]) == 0);
    while (halQueueDeQueue(0, TO_WORKERS, &entry) == 0)
      REQUIRE(halQueueEnQueue(0, FROM_WORKERS, entry) == 0);
    REQUIRE(halQueueDestroy(0, queue) == 0 && halBuffDeletePool(pool) == 0);
  }
}

static pid_t start_worker(void) {
  char* arguments[] = {"stress", "work", NULL};
  pid_t worker = 0;
  REQUIRE(posix_spawn(&worker, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
  return worker;
}

static void kill_worker(pid_t worker) {
  int status = 0;
  REQUIRE(kill(worker, SIGKILL) == 0 && waitpid(worker, &status, 0) == worker &&
          WIFSIGNALED(status));
}

struct Traffic {
  poolHandle pool;
  uint64_t sent;
  uint64_t received;
  unsigned char* has_come; /* A bit for each number. */
};

static const uint64_t kMostEntries = (uint64_t)1 << 32;

static void receive_all(struct Traffic* traffic, unsigned queue) {
  for (void* entry = NULL; halQueueDeQueue(0, queue, &entry) == 0; ++traffic->received) {
    const uint64_t* words = words_of(entry);
    const uint64_t number = words[0];
    for (int i = 0; i < WORDS; ++i) REQUIRE(words[i] == number);
    REQUIRE(number < traffic->sent && (traffic->has_come[number / 8] >> number % 8 & 1) == 0);
    traffic->has_come[number / 8] |= (unsigned char)(1U << number % 8);
    REQUIRE(halMbufFree(entry) == 0);
  }
}

static void send_all(struct Traffic* traffic) {
  for (Mbuf* mbuf = NULL; halMbufAllocByPool(traffic->pool, &mbuf) == 0; ++traffic->sent) {
    uint64_t* words = words_of(mbuf);
    for (int i = 0; i < WORDS; ++i) words[i] = traffic->sent;
    REQUIRE(traffic->sent < kMostEntries && halQueueEnQueue(0, TO_WORKERS, mbuf) == 0);
  }
}

static void survive_kills(long kills) {
  mpAttr attributes = {.blkSize = WORDS * sizeof(uint64_t), .blkNum = BLOCKS, .align = 64};
  struct Traffic traffic = {.has_come = calloc(kMostEntries / 8, 1)};
  REQUIRE(traffic.has_come != NULL && halQueueInit(0) == 0 &&
          halBuffCreatePool(&attributes, &traffic.pool) == 0);
  REQUIRE(make_queue(0, 2 * BLOCKS, 1) == TO_WORKERS);
  REQUIRE(make_queue(0, 2 * BLOCKS, 1) == FROM_WORKERS);
  pid_t workers[WORKERS];
  for (int i = 0; i < WORKERS; ++i) workers[i] = start_worker();
  unsigned seed = 1;
  for (long done = 0; done < kills; ++done) {
    /* Entries come back only from a worker that is busy. */
    const uint64_t enough = traffic.received + 1 + (unsigned)rand_r(&seed) % 200;
    while (traffic.received < enough) {
      send_all(&traffic);
      receive_all(&traffic, FROM_WORKERS);
      sched_yield();
    }
    pid_t* victim = &workers[rand_r(&seed) % WORKERS];
    kill_worker(*victim);
    *victim = start_worker();
  }
  for (int i = 0; i < WORKERS; ++i) kill_worker(workers[i]);
  receive_all(&traffic, FROM_WORKERS);
  receive_all(&traffic, TO_WORKERS);
  /* Only a pool that is full can be deleted. */
  REQUIRE(halBuffDeletePool(traffic.pool) == 0);
  REQUIRE(traffic.sent - traffic.received <= (uint64_t)kills + WORKERS);
  REQUIRE(halQueueDestroy(0, TO_WORKERS) == 0 && halQueueDestroy(0, FROM_WORKERS) == 0);
  printf("%ld kills: %lu entries sent, %lu died with their holder\n", kills, traffic.sent,
         traffic.sent - traffic.received);
  free(traffic.has_come);
}

static void pass_through(unsigned device, unsigned queue, uint64_t words) {
  struct buff_iovec* segments = calloc(1, sizeof *segments + sizeof segments->ptr[0]);
  uint64_t* data = malloc(words * sizeof *data);
  REQUIRE(segments != NULL && data != NULL);
  segments->count = 1;
  segments->ptr[0] = (struct iovec_info){data, words * sizeof *data};
  for (uint64_t i = 0; i < words; ++i) data[i] = i + queue + 1;
  REQUIRE(halQueueEnQueueBuff(device, queue, segments, 0) == 0);
  for (uint64_t i = 0; i < words; ++i) data[i] = 0;
  REQUIRE(halQueueDeQueueBuff(device, queue, segments, 0) == 0);
  for (uint64_t i = 0; i < words; ++i) REQUIRE(data[i] == i + queue + 1);
  free(data);
  free(segments);
}

static void open_device(unsigned device) {
  REQUIRE(aclrtSetDevice((int32_t)device) == 0 && halQueueInit(device) == 0);
}

/* Each member closes its end of the pipe when its queues exist, and goes on when all have. */
static void run_crowd(void) {
  int ready[2];
  REQUIRE(pipe(ready) == 0);
  for (unsigned member = 0; member < CROWD; ++member) {
    if (fork() != 0) continue;
    const unsigned device = member % DEVICES;
    unsigned queues[QUEUES_EACH];
    char nothing = 0;
    open_device(device);
    for (int i = 0; i < QUEUES_EACH; ++i) queues[i] = make_queue(device, 2, 0);
    REQUIRE(close(ready[1]) == 0 && read(ready[0], &nothing, 1) == 0);
    for (int i = 0; i < QUEUES_EACH; ++i) pass_through(device, queues[i], WORDS);
    _exit(0);
  }
  close(ready[1]);
  int members = 0;
  for (int status = 0; wait(&status) > 0; ++members) REQUIRE(status == 0);
  printf("%d processes held %d queues\n", members, members * QUEUES_EACH);
}

static void write_after_free(void) {
  Mbuf* mbuf = NULL;
  REQUIRE(halMbufAlloc(sizeof(uint64_t), &mbuf) == 0);
  volatile uint64_t* words = words_of(mbuf);
  REQUIRE(halMbufFree(mbuf) == 0);
  words[0] = 1;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  if (strcmp(mode, "work") == 0) {
    work();
  } else if (strcmp(mode, "kills") == 0) {
    survive_kills(number);
  } else if (strcmp(mode, "late-write") == 0) {
    write_after_free();
  } else if (strcmp(mode, "crowd") == 0) {
    run_crowd();
  } else {
    REQUIRE(strcmp(mode, "tensor") == 0 && number > 0);
    open_device(0);
    const unsigned queue = make_queue(0, 2, 0);
    pass_through(0, queue, ((uint64_t)number << 20) / sizeof(uint64_t));
    REQUIRE(halQueueDestroy(0, queue) == 0 && aclrtResetDevice(0) == 0);
  }
  return 0;
}
