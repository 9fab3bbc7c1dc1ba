#include "emulator/device/queue_queries.h"

#include <bit>

#include "emulator/device/processes.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

timeval to_timeval(Nanos time) {
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(time).count();
  return {.tv_sec = microseconds / 1'000'000, .tv_usec = microseconds % 1'000'000};
}

QueueSummary summarize(const State& state, const Queue& queue, Index process) {
  const Subscription& consumer = state.subscriptions[queue.subscriptions[QUEUE_ENQUE_EVENT]];
  const Subscription& producer = state.subscriptions[queue.subscriptions[QUEUE_F2NF_EVENT]];
  const QueueCounters& counters = queue.counters;
  const QUEUE_STATUS status = queue.entries.size == 0 ? QUEUE_EMPTY
                              : is_full(queue)        ? QUEUE_FULL
                                                      : QUEUE_NORMAL;
  QueueSummary summary{
      .local = queue.local,
      .info = {.id = static_cast<int>(queue.id.get()),
               .name = {},
               .size = static_cast<int>(queue.entries.size.get()),
               .depth = static_cast<int>(queue.depth.get()),
               .status = status,
               .workMode = static_cast<int>(queue.work_mode.get()),
               .type = static_cast<int>(consumer.type.get()),
               .subGroupId = static_cast<int>(consumer.group.get()),
               .subPid = state.processes[consumer.process].pid,
               .subF2NFGroupId = static_cast<int>(producer.group.get()),
               .subF2NFPid = state.processes[producer.process].pid,
               .stat = {counters.enqueued, counters.dequeued, counters.refused_full,
                        counters.refused_empty, counters.events_sent[0], counters.events_failed[0],
                        counters.events_sent[1], counters.events_failed[1],
                        to_timeval(queue.last_enqueue), to_timeval(queue.last_dequeue)}},
      .drops = {counters.overwritten, counters.expired},
      .rights = {.manage = 1, .read = 1, .write = 1},
      .first_stamp_ns =
          static_cast<std::uint64_t>(state.mbufs[queue.entries.head].stamp.get().count())};
  queue.name.view().copy(summary.info.name, sizeof summary.info.name - 1);
  if (queue.local && queue.owner != process) {
    const std::int32_t pid = state.processes[process].pid;
    const Index grant =
        find_in(state.grants, queue.grants, [&](const Grant& each) { return each.pid == pid; });
    summary.rights = std::bit_cast<QueueShareAttr>(state.grants[grant].rights.get());
  }
  return summary;
}

}  // namespace

drvError_t summarize_queue(Caller& caller, QueueAddress address, QueueSummary& summary) {
  Txn txn(caller);
  const auto [index, error] = find_queue(txn, address);
  if (index != 0) summary = summarize(txn.state(), txn.state().queues[index], caller.process);
  return error;
}

std::vector<QueueSummary> summarize_local_queues(Caller& caller, std::uint32_t device,
                                                 std::int32_t pid) {
  const Txn txn(caller);
  const State& state = txn.state();
  const Index process = find_process(state, pid);
  const auto is_attachment = [&](const Grant& grant) {
    return grant.attached == state.processes.ref(process);
  };
  std::vector<QueueSummary> summaries;
  for (std::uint32_t id = 0; process != 0 && id < 2 * kQueuesPerDevice; ++id) {
    const Queue& queue = state.queues[queue_at(state, {device, id})];
    if (queue.local &&
        (queue.owner == process || find_in(state.grants, queue.grants, is_attachment) != 0)) {
      summaries.push_back(summarize(state, queue, process));
    }
  }
  return summaries;
}

}  // namespace npurig::device
