#include "emulator/device/events.h"

#include <algorithm>

#include "emulator/device/faults.h"
#include "emulator/device/processes.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

constexpr int kDefaultPriority = 1;
constexpr std::uint32_t kBacklogPerPriority = 1024;
constexpr std::uint32_t kHostThreadsPerGroup = 256;
constexpr std::uint32_t kDeviceThreadsPerGroup = 16;

std::uint64_t event_bit(std::uint32_t event) { return std::uint64_t{1} << event; }

// Null while the process is not attached, or is detaching.
Port* port_of(State& state, Index process, std::uint32_t device) {
  Port& port = state.ports[state.processes[process].ports[device]];
  return port.attachments == 0 ? nullptr : &port;
}

struct FoundGroup {
  EventGroup* group = nullptr;
  drvError_t error = DRV_ERROR_NONE;
};

FoundGroup find_group(State& state, Index process, ThreadAddress address) {
  const Port* port = port_of(state, process, address.device);
  if (port == nullptr) return {.error = DRV_ERROR_NO_PROCESS};
  const Index index = port->groups[address.group];
  if (index == 0) return {.error = DRV_ERROR_NO_GROUP};
  if (address.thread >= state.event_groups[index].thread_count)
    return {.error = DRV_ERROR_PARA_ERROR};
  return {.group = &state.event_groups[index]};
}

drvError_t add_group(Txn& txn, Port& port, std::uint32_t id, std::string_view name, GROUP_TYPE type,
                     std::uint32_t thread_count) {
  const Index index = acquire(txn, txn.state().event_groups);
  if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
  EventGroup& group = txn.state().event_groups[index];
  group.name.assign(name);
  group.type.initialize(type);
  group.thread_count.initialize(thread_count);
  group.served.initialize(false);
  group.limited_events.initialize(0);
  txn.set(port.groups[id], index);
  return DRV_ERROR_NONE;
}

// Null if there are too many.
Listener* listener_for(Txn& txn, EventGroup& group, std::uint32_t thread) {
  auto& listeners = txn.state().listeners;
  Index index = find_in(listeners, group.listeners,
                        [&](const Listener& listener) { return listener.thread == thread; });
  if (index == 0) {
    index = acquire(txn, listeners);
    if (index == 0) return nullptr;
    zero_fields(listeners[index]);
    listeners[index].thread.initialize(thread);
    push_back(txn, listeners, group.listeners, index);
  }
  return &listeners[index];
}

bool wants(const Listener& listener, std::uint32_t event, std::uint32_t thread) {
  return listener.registered && (listener.mask & event_bit(event)) != 0 &&
         (thread == kAnyThread || thread == listener.thread);
}

bool stays_on_host(const Caller& caller, std::uint32_t engine) {
  return caller.side == Side::kHost && (engine == ACPU_HOST || engine == CCPU_HOST ||
                                        engine == ACPU_LOCAL || engine == CCPU_LOCAL);
}

ReceivedEvent consume(Txn& txn, List& list, Index index) {
  State& state = txn.state();
  const Event& event = state.events[index];
  ReceivedEvent received{.target = event.target,
                         .sender = event.sender,
                         .sent_by = event.sent_by,
                         .device = event.device,
                         .subject = event.subject,
                         .serial = event.serial};
  received.info.comm = {
      .event_id = static_cast<EVENT_ID>(event.id.get()),
      .subevent_id = event.subevent,
      .pid = state.processes[received.target.index].pid,
      .host_pid = event.host_pid,
      .grp_id = event.group,
      .submit_timestamp = static_cast<std::uint64_t>(event.submitted.get().count()),
      .sched_timestamp = static_cast<std::uint64_t>(txn.rig().now().count())};
  received.info.priv.msg_len =
      static_cast<unsigned>(event.message.view().copy(received.info.priv.msg, kEventMessageBytes));
  unlink(txn, state.events, list, index);
  release(txn, state.events, index);
  return received;
}

std::optional<ReceivedEvent> take_pending(Txn& txn, EventGroup& group, const Listener& listener) {
  for (List& level : group.pending) {
    const Index index = find_in(txn.state().events, level, [&](const Event& event) {
      return wants(listener, event.id, event.thread);
    });
    if (index == 0) continue;
    txn.subtract(group.pending_count[txn.state().events[index].id], 1);
    return consume(txn, level, index);
  }
  return std::nullopt;
}

// Removes one event or listener of a group, or else the group. Each is a step that can be the last
// before its process dies.
void shrink_group(Txn& txn, Cell<Index>& slot) {
  State& state = txn.state();
  EventGroup& group = state.event_groups[slot];
  for (List& level : group.pending) {
    if (level.size == 0) continue;
    txn.subtract(group.pending_count[state.events[level.head].id], 1);
    return release(txn, state.events, pop_front(txn, state.events, level));
  }
  if (group.listeners.size != 0) {
    return release(txn, state.listeners, pop_front(txn, state.listeners, group.listeners));
  }
  txn.notify(group.arrival);
  release(txn, state.event_groups, slot);
  txn.set(slot, 0);
}

}  // namespace

drvError_t attach_events(Txn& txn, Index process, std::uint32_t device) {
  State& state = txn.state();
  if (device >= state.settings.device_count) return DRV_ERROR_INVALID_DEVICE;
  if (port_of(state, process, device) == nullptr) close_port(txn, process, device);
  Cell<Index>& slot = state.processes[process].ports[device];
  if (slot == 0) {
    const Index index = acquire(txn, state.ports);
    if (index == 0) return DRV_ERROR_OUT_OF_MEMORY;
    zero_fields(state.ports[index]);
    txn.set(slot, index);
  }
  txn.add(state.ports[slot].attachments, 1);
  return DRV_ERROR_NONE;
}

drvError_t detach_events(Txn& txn, Index process, std::uint32_t device) {
  Port* port = port_of(txn.state(), process, device);
  if (port == nullptr) return DRV_ERROR_NOT_EXIST;
  if (port->attachments > 1) {
    txn.subtract(port->attachments, 1);
  } else {
    close_port(txn, process, device);
  }
  return DRV_ERROR_NONE;
}

void close_port(Txn& txn, Index process, std::uint32_t device) {
  State& state = txn.state();
  Cell<Index>& slot = state.processes[process].ports[device];
  const Ref ref = state.ports.ref(slot);
  // Another thread may finish the job whenever the lock is released.
  while (state.ports.holds(ref)) {
    Port& port = state.ports[ref.index];
    txn.set(port.attachments, 0);
    auto* group = std::ranges::find_if(port.groups, [](Index index) { return index != 0; });
    if (group != port.groups.end()) {
      shrink_group(txn, *group);
    } else {
      release(txn, state.ports, ref.index);
      txn.set(slot, 0);
    }
    txn.end_step();
  }
}

drvError_t create_event_group(Txn& txn, Index process, std::uint32_t device, std::uint32_t group,
                              GROUP_TYPE type) {
  Port* port = port_of(txn.state(), process, device);
  if (port == nullptr) return DRV_ERROR_NO_PROCESS;
  if (port->groups[group] != 0) return DRV_ERROR_GROUP_EXIST;
  const bool on_host = txn.state().processes[process].side == Side::kHost;
  return add_group(txn, *port, group, "", type,
                   on_host ? kHostThreadsPerGroup : kDeviceThreadsPerGroup);
}

drvError_t create_named_group(Txn& txn, Index process, std::uint32_t device, std::string_view name,
                              GROUP_TYPE type, std::uint32_t thread_count, std::uint32_t& group) {
  Port* port = port_of(txn.state(), process, device);
  if (port == nullptr) return DRV_ERROR_NO_PROCESS;
  if (std::uint32_t taken = 0;
      find_named_group(txn, process, device, name, taken) == DRV_ERROR_NONE) {
    return DRV_ERROR_REPEATED_USERD;
  }
  for (std::uint32_t id = kFirstNamedGroup; id < kEventGroupIds; ++id) {
    if (port->groups[id] != 0) continue;
    group = id;
    return add_group(txn, *port, id, name, type, thread_count);
  }
  return DRV_ERROR_NO_GROUP;
}

drvError_t find_named_group(Txn& txn, Index process, std::uint32_t device, std::string_view name,
                            std::uint32_t& group) {
  const Port* port = port_of(txn.state(), process, device);
  if (port == nullptr) return DRV_ERROR_NO_PROCESS;
  for (std::uint32_t id = kFirstNamedGroup; id < kEventGroupIds; ++id) {
    if (port->groups[id] == 0 || txn.state().event_groups[port->groups[id]].name.view() != name)
      continue;
    group = id;
    return DRV_ERROR_NONE;
  }
  return DRV_ERROR_UNINIT;
}

drvError_t subscribe(Txn& txn, Index process, ThreadAddress address, std::uint64_t mask) {
  const auto [group, error] = find_group(txn.state(), process, address);
  if (group == nullptr) return error;
  Listener* listener = listener_for(txn, *group, address.thread);
  if (listener == nullptr) return DRV_ERROR_OUT_OF_MEMORY;
  txn.set(listener->mask, mask);
  txn.notify(group->arrival);
  return DRV_ERROR_NONE;
}

drvError_t register_thread(Txn& txn, Index process, ThreadAddress address) {
  const auto [group, error] = find_group(txn.state(), process, address);
  if (group == nullptr) return error;
  Listener* listener = listener_for(txn, *group, address.thread);
  if (listener == nullptr) return DRV_ERROR_OUT_OF_MEMORY;
  txn.set(listener->registered, true);
  return DRV_ERROR_NONE;
}

drvError_t set_event_priority(Txn& txn, Index process, std::uint32_t device, std::uint32_t event,
                              std::uint32_t priority) {
  Port* port = port_of(txn.state(), process, device);
  if (port == nullptr) return DRV_ERROR_NO_PROCESS;
  txn.set(port->priority_above_default[event],
          static_cast<std::int8_t>(kDefaultPriority - static_cast<int>(priority)));
  return DRV_ERROR_NONE;
}

drvError_t set_event_quota(Txn& txn, Index process, ThreadAddress group, std::uint32_t event,
                           std::uint32_t quota) {
  const auto [record, error] = find_group(txn.state(), process, group);
  if (record == nullptr) return error;
  txn.set(record->limited_events, record->limited_events | event_bit(event));
  txn.set(record->quota[event], quota);
  return DRV_ERROR_NONE;
}

drvError_t submit_event(Txn& txn, Index process, std::uint32_t device, const event_summary& event,
                        std::uint32_t thread, Ref subscription) {
  State& state = txn.state();
  const Index target = find_process(state, event.pid);
  if (target == 0) return DRV_ERROR_NO_PROCESS;
  const bool on_host = stays_on_host(txn.caller(), event.dst_engine);
  const Port* port = port_of(state, target, device);
  if (port == nullptr) return on_host ? DRV_ERROR_NOT_SUPPORT : DRV_ERROR_NO_PROCESS;
  if (port->groups[event.grp_id] == 0) return DRV_ERROR_UNINIT;
  EventGroup& group = state.event_groups[port->groups[event.grp_id]];
  if (on_host && group.type != GRP_TYPE_BIND_CP_CPU) return DRV_ERROR_NOT_SUPPORT;
  if (thread != kAnyThread && thread >= group.thread_count) return DRV_ERROR_PARA_ERROR;

  const std::uint32_t id = event.event_id;
  const auto is_wanted = [&](const Listener& listener) { return wants(listener, id, thread); };
  if (!group.served && find_in(state.listeners, group.listeners, is_wanted) == 0) {
    return DRV_ERROR_NO_SUBSCRIBE_THREAD;
  }
  if ((group.limited_events & event_bit(id)) != 0 && group.pending_count[id] >= group.quota[id]) {
    return DRV_ERROR_NONE;
  }
  if (strike(txn, Point::kEvent, {.device = device}).with(kDrop) != nullptr) return DRV_ERROR_NONE;
  List& backlog = group.served ? state.service_inbox
                               : group.pending[kDefaultPriority - port->priority_above_default[id]];
  if (backlog.size >= kBacklogPerPriority) return DRV_ERROR_QUEUE_FULL;
  const Index index = acquire(txn, state.events);
  if (index == 0) return DRV_ERROR_NO_RESOURCES;

  txn.add(state.events_submitted, 1);
  Event& record = state.events[index];
  record.target.initialize(state.processes.ref(target));
  record.sender.initialize(state.processes.ref(process));
  record.sent_by.initialize(txn.caller().origin);
  record.device.initialize(device);
  record.group.initialize(event.grp_id);
  record.thread.initialize(thread);
  record.id.initialize(id);
  record.subevent.initialize(event.subevent_id);
  record.host_pid.initialize(event.dst_engine == CCPU_DEVICE ? state.processes[process].pid.get()
                                                             : -1);
  record.subject.initialize(subscription);
  record.serial.initialize(state.events_submitted);
  record.submitted.initialize(txn.rig().now());
  record.message.assign({event.msg, event.msg_len});
  push_back(txn, state.events, backlog, index);
  if (!group.served) txn.add(group.pending_count[id], 1);
  txn.notify(group.served ? state.service_bell : group.arrival);
  return DRV_ERROR_NONE;
}

drvError_t wait_event(Txn& txn, Index process, ThreadAddress address, int timeout_ms,
                      ReceivedEvent& event, std::string_view reason) {
  State& state = txn.state();
  const auto [group, error] = find_group(state, process, address);
  if (group == nullptr) return error;
  Listener* listener = listener_for(txn, *group, address.thread);
  if (listener == nullptr) return DRV_ERROR_OUT_OF_MEMORY;
  if (listener->waiting) return DRV_ERROR_THREAD_EXCEEDS_SPEC;
  txn.set(listener->registered, true);
  if (const Ref finished = listener->handling; finished.index != 0) {
    txn.set(listener->handling, {});
    rearm(txn, finished);
  }

  const Ref listener_ref = state.listeners.ref(state.listeners.index_of(*listener));
  std::optional<ReceivedEvent> taken = take_pending(txn, *group, *listener);
  if (!taken && timeout_ms == 0) return DRV_ERROR_NO_EVENT;
  const Nanos deadline = taken ? kNever : txn.rig().deadline_after(timeout_ms);
  while (!taken) {
    txn.set(listener->waiting, true);
    const bool in_time = wait(txn, group->arrival, deadline, {.reason = reason});
    if (!state.listeners.holds(listener_ref)) return DRV_ERROR_PROCESS_EXIT;
    txn.set(listener->waiting, false);
    if (!in_time) return DRV_ERROR_WAIT_TIMEOUT;
    taken = take_pending(txn, *group, *listener);
  }
  if (taken->subject.index != 0) txn.set(listener->handling, taken->subject);
  txn.commit();
  event = *taken;
  return DRV_ERROR_NONE;
}

drvError_t create_served_group(Txn& txn, Index process, std::uint32_t device, std::uint32_t group) {
  State& state = txn.state();
  const drvError_t error = create_event_group(txn, process, device, group, GRP_TYPE_BIND_CP_CPU);
  if (error == DRV_ERROR_NONE) {
    txn.set(state.event_groups[port_of(state, process, device)->groups[group]].served, true);
  }
  return error;
}

bool request_service(Txn& txn, Service service, Ref subject) {
  State& state = txn.state();
  const Index index = acquire(txn, state.events);
  if (index == 0) return false;
  zero_fields(state.events[index]);
  state.events[index].subevent.initialize(static_cast<std::uint32_t>(service));
  state.events[index].subject.initialize(subject);
  push_back(txn, state.events, state.service_inbox, index);
  txn.notify(state.service_bell);
  return true;
}

ReceivedEvent take_served_event(Txn& txn) {
  State& state = txn.state();
  while (true) {
    while (state.service_inbox.size == 0) {
      wait(txn, state.service_bell, kNever, {.reason = "a request"});
    }
    const ReceivedEvent event = consume(txn, state.service_inbox, state.service_inbox.head);
    txn.commit();
    if (event.target.index == 0 || state.processes.holds(event.target)) return event;
  }
}

}  // namespace npurig::device
