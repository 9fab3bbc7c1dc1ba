// A device program that fills a local queue until it is refused, and then empties it.
#include <driver/ascend_hal.h>
#include <stddef.h>

int main(void) {
  const QueueAttr attributes = {.name = "work", .depth = 3};
  unsigned queue = 0;
  if (halQueueInit(0) || halQueueCreate(0, &attributes, &queue)) return 1;
  Mbuf* mbuf = NULL;
  do {
    if (halMbufAlloc(8, &mbuf) != 0) return 2;
  } while (halQueueEnQueue(0, queue, mbuf) == 0);
  halMbufFree(mbuf);
  for (void* taken = NULL; halQueueDeQueue(0, queue, &taken) == 0;) halMbufFree(taken);
  return halQueueDestroy(0, queue) != 0;
}
