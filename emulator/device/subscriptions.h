// The events that a queue sends when it gets an entry or stops being full.
#pragma once

#include "emulator/device/queues.h"

namespace npurig::device {

struct NewSubscription {
  QUEUE_EVENT_TYPE direction = QUEUE_ENQUE_EVENT;
  std::uint32_t type = QUEUE_TYPE_SINGLE;
  std::uint32_t device = 0;  // Of the event group.
  std::uint32_t group = 0;
  std::uint32_t thread = kAnyThread;
};

drvError_t subscribe_queue(Caller& caller, QueueAddress address, Deployment needed,
                           const NewSubscription& wish);
drvError_t unsubscribe_queue(Caller& caller, QueueAddress address, Deployment needed,
                             QUEUE_EVENT_TYPE direction);
drvError_t set_work_mode(Caller& caller, QueueAddress address, std::uint32_t mode);

// Stops or restarts the enqueue events that go to one of the caller's event groups.
void pause_queue_events(Caller& caller, std::uint32_t device, std::uint32_t group, bool paused);

// ---- For the rest of the model

// Tell a queue's subscribers what has just happened to it.
void announce_entry(Txn& txn, Index queue);
void announce_room(Txn& txn, Index queue);
void note_found_empty(Txn& txn, Index queue);

// The thread that took a push event has finished with it. Another is sent if entries remain.
void rearm(Txn& txn, Ref subscription);

void remove_subscription(Txn& txn, Index subscription);

}  // namespace npurig::device
