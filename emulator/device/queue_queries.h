// What the driver tells about queues.
#pragma once

#include <vector>

#include "emulator/device/queues.h"

namespace npurig::device {

struct QueueSummary {
  bool local = false;
  QueueInfo info{};
  QUEUE_DROP_PKT_STAT drops{};
  QueueShareAttr rights{};           // The caller's.
  std::uint64_t first_stamp_ns = 0;  // Of the first entry, if there is one.
};

drvError_t summarize_queue(Caller& caller, QueueAddress address, QueueSummary& summary);

// The local queues of a device that the process with this pid made or has attached to, by rising
// id.
std::vector<QueueSummary> summarize_local_queues(Caller& caller, std::uint32_t device,
                                                 std::int32_t pid);

}  // namespace npurig::device
