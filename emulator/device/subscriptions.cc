#include "emulator/device/subscriptions.h"

#include "emulator/device/events.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

bool shares_event(const Subscription& a, const Subscription& b) {
  return a.direction == QUEUE_ENQUE_EVENT && b.direction == QUEUE_ENQUE_EVENT &&
         a.type == QUEUE_TYPE_GROUP && b.type == QUEUE_TYPE_GROUP && a.device == b.device.get() &&
         a.group == b.group.get();
}

// Sends the event unless one is held back. That of a push queue is held back until it is finished.
void send(Txn& txn, Index index) {
  State& state = txn.state();
  Subscription& subscription = state.subscriptions[index];
  if (index == 0 || subscription.held_back || subscription.paused) return;
  const auto is_outstanding = [&](const Subscription& other) {
    return other.held_back && shares_event(subscription, other);
  };
  if (subscription.type == QUEUE_TYPE_GROUP &&
      find_in(state.subscriptions, state.processes[subscription.process].subscriptions,
              is_outstanding) != 0) {
    return;
  }
  Queue& queue = state.queues[subscription.queue];
  const EVENT_ID id = subscription.direction == QUEUE_F2NF_EVENT ? EVENT_QUEUE_FULL_TO_NOT_FULL
                      : queue.work_mode == QUEUE_MODE_PUSH       ? EVENT_QUEUE_ENQUEUE
                                                                 : EVENT_QUEUE_EMPTY_TO_NOT_EMPTY;
  QueueEventMsg message{.src_location = queue.id >= kQueuesPerDevice ? 1U : 0U,
                        .src_udevid = queue.device};
  const event_summary event{.pid = state.processes[subscription.process].pid,
                            .grp_id = subscription.group,
                            .event_id = id,
                            .subevent_id = queue.id,
                            .msg_len = sizeof message,
                            .msg = reinterpret_cast<char*>(&message),
                            .dst_engine = ACPU_DEVICE};
  const Ref subject = id == EVENT_QUEUE_ENQUEUE ? state.subscriptions.ref(index) : Ref{};
  const bool sent = submit_event(txn, txn.caller().process, subscription.device, event,
                                 subscription.thread, subject) == DRV_ERROR_NONE;
  txn.add(
      (sent ? queue.counters.events_sent : queue.counters.events_failed)[subscription.direction],
      1);
  txn.set(subscription.held_back, sent);
}

void send_if_filled(Txn& txn, Index index) {
  const Queue& queue = txn.state().queues[txn.state().subscriptions[index].queue];
  if (queue.work_mode == QUEUE_MODE_PUSH && queue.entries.size != 0) send(txn, index);
  txn.commit();
}

}  // namespace

drvError_t subscribe_queue(Caller& caller, QueueAddress address, Deployment needed,
                           const NewSubscription& wish) {
  Txn txn(caller);
  State& state = txn.state();
  const auto [queue, error] = find_queue(txn, address, needed);
  if (queue == 0) return error;
  Queue& record = state.queues[queue];
  if (record.subscriptions[wish.direction] != 0) return DRV_ERROR_REPEATED_SUBSCRIBED;
  if ((wish.type != QUEUE_TYPE_SINGLE && wish.type != QUEUE_TYPE_GROUP) ||
      (wish.type == QUEUE_TYPE_GROUP && record.work_mode == QUEUE_MODE_PULL) ||
      wish.group >= kEventGroupIds || wish.device >= kMaxDevices) {
    return DRV_ERROR_PARA_ERROR;
  }
  const Index index = acquire(txn, state.subscriptions);
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  Subscription& subscription = state.subscriptions[index];
  zero_fields(subscription);
  subscription.process.initialize(caller.process);
  subscription.queue.initialize(queue);
  subscription.direction.initialize(wish.direction);
  subscription.type.initialize(wish.type);
  subscription.device.initialize(wish.device);
  subscription.group.initialize(wish.group);
  subscription.thread.initialize(wish.thread);
  push_back(txn, state.subscriptions, txn.process().subscriptions, index);
  txn.set(record.subscriptions[wish.direction], index);
  if (wish.direction == QUEUE_F2NF_EVENT) {
    announce_room(txn, queue);
  } else {
    send_if_filled(txn, index);
  }
  return DRV_ERROR_NONE;
}

drvError_t unsubscribe_queue(Caller& caller, QueueAddress address, Deployment needed,
                             QUEUE_EVENT_TYPE direction) {
  Txn txn(caller);
  const auto [queue, error] = find_queue(txn, address, needed);
  if (const Index index = txn.state().queues[queue].subscriptions[direction])
    remove_subscription(txn, index);
  return error;
}

drvError_t set_work_mode(Caller& caller, QueueAddress address, std::uint32_t mode) {
  Txn txn(caller);
  const auto [queue, error] = find_queue(txn, address, Deployment::kLocal);
  if (queue == 0) return error;
  Queue& record = txn.state().queues[queue];
  const Index consumer = record.subscriptions[QUEUE_ENQUE_EVENT];
  if ((mode != QUEUE_MODE_PUSH && mode != QUEUE_MODE_PULL) ||
      (mode == QUEUE_MODE_PULL && txn.state().subscriptions[consumer].type == QUEUE_TYPE_GROUP)) {
    return DRV_ERROR_INVALID_VALUE;
  }
  if (consumer != 0 && record.work_mode != mode)
    txn.set(txn.state().subscriptions[consumer].held_back, false);
  txn.set(record.work_mode, mode);
  return DRV_ERROR_NONE;
}

void pause_queue_events(Caller& caller, std::uint32_t device, std::uint32_t group, bool paused) {
  Txn txn(caller);
  auto& subscriptions = txn.state().subscriptions;
  for_each_in(subscriptions, txn.process().subscriptions, [&](Subscription& subscription) {
    if (subscription.direction != QUEUE_ENQUE_EVENT || subscription.device != device ||
        subscription.group != group)
      return;
    txn.set(subscription.paused, paused);
    send_if_filled(txn, subscriptions.index_of(subscription));
  });
}

void announce_entry(Txn& txn, Index queue) {
  const Queue& record = txn.state().queues[queue];
  send(txn, record.subscriptions[QUEUE_ENQUE_EVENT]);
  const Index producer = record.subscriptions[QUEUE_F2NF_EVENT];
  if (producer != 0 && is_full(record))
    txn.set(txn.state().subscriptions[producer].held_back, false);
}

void announce_room(Txn& txn, Index queue) {
  const Queue& record = txn.state().queues[queue];
  if (!is_full(record)) send(txn, record.subscriptions[QUEUE_F2NF_EVENT]);
}

void note_found_empty(Txn& txn, Index queue) {
  const Queue& record = txn.state().queues[queue];
  const Index consumer = record.subscriptions[QUEUE_ENQUE_EVENT];
  if (consumer != 0 && record.work_mode == QUEUE_MODE_PULL)
    txn.set(txn.state().subscriptions[consumer].held_back, false);
}

void rearm(Txn& txn, Ref subscription) {
  auto& subscriptions = txn.state().subscriptions;
  if (!subscriptions.holds(subscription)) return;
  Subscription& finished = subscriptions[subscription.index];
  txn.set(finished.held_back, false);
  if (finished.type != QUEUE_TYPE_GROUP) return send_if_filled(txn, subscription.index);
  for_each_in(subscriptions, txn.state().processes[finished.process].subscriptions,
              [&](const Subscription& other) {
                if (shares_event(finished, other))
                  send_if_filled(txn, subscriptions.index_of(other));
              });
}

void remove_subscription(Txn& txn, Index subscription) {
  State& state = txn.state();
  const Subscription& record = state.subscriptions[subscription];
  txn.set(state.queues[record.queue].subscriptions[record.direction], 0);
  unlink(txn, state.subscriptions, state.processes[record.process].subscriptions, subscription);
  release(txn, state.subscriptions, subscription);
}

}  // namespace npurig::device
