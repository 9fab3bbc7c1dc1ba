// The calls that pass mbufs through a local queue. None of them waits.
#pragma once

#include "emulator/device/queues.h"

namespace npurig::device {

// On success the whole chain belongs to the queue.
drvError_t enqueue_mbuf(Caller& caller, QueueAddress address, Mbuf* mbuf);
drvError_t dequeue_mbuf(Caller& caller, QueueAddress address, Mbuf** mbuf);

// Gives a new reference to the first entry, which stays in the queue.
drvError_t peek_mbuf(Caller& caller, QueueAddress address, Mbuf** mbuf);

// Waits until the queue may have room, or an entry. Returns false, without waiting, if `deadline`
// has come.
bool await_change(Caller& caller, QueueAddress address, bool for_room, Nanos deadline);

// Rights are recorded and reported, and not enforced.
drvError_t grant_queue(Caller& caller, QueueAddress address, std::int32_t pid,
                       QueueShareAttr rights);
drvError_t attach_queue(Caller& caller, QueueAddress address);

}  // namespace npurig::device
