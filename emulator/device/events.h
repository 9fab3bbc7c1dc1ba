// The event scheduler. An event goes to a group of one process on one device, and exactly one
// thread of that group gets it. Arguments that need no state are checked by the caller.
#pragma once

#include <optional>
#include <string_view>

#include "driver/ascend_hal.h"
#include "emulator/device/txn.h"

namespace npurig::device {

constexpr std::uint32_t kFirstNamedGroup = 32;

struct ThreadAddress {
  std::uint32_t device = 0;
  std::uint32_t group = 0;
  std::uint32_t thread = 0;
};

// Each of these acts for `process`, which is the caller's own unless npurigd acts for a scheduler.
drvError_t attach_events(Txn& txn, Index process, std::uint32_t device);
drvError_t detach_events(Txn& txn, Index process, std::uint32_t device);
drvError_t create_event_group(Txn& txn, Index process, std::uint32_t device, std::uint32_t group,
                              GROUP_TYPE type);
drvError_t create_named_group(Txn& txn, Index process, std::uint32_t device, std::string_view name,
                              GROUP_TYPE type, std::uint32_t thread_count, std::uint32_t& group);
drvError_t find_named_group(Txn& txn, Index process, std::uint32_t device, std::string_view name,
                            std::uint32_t& group);
drvError_t subscribe(Txn& txn, Index process, ThreadAddress address, std::uint64_t mask);
drvError_t set_event_priority(Txn& txn, Index process, std::uint32_t device, std::uint32_t event,
                              std::uint32_t priority);
drvError_t set_event_quota(Txn& txn, Index process, ThreadAddress group, std::uint32_t event,
                           std::uint32_t quota);

// Does what a thread's first wait does: from now on, events can be sent to it.
drvError_t register_thread(Txn& txn, Index process, ThreadAddress address);

// `thread` is kAnyThread or the one thread that may take the event. `subscription` is re-armed when
// that thread next waits.
drvError_t submit_event(Txn& txn, Index process, std::uint32_t device, const event_summary& event,
                        std::uint32_t thread, Ref subscription = {});

struct ReceivedEvent {
  event_info info{};
  Ref target;  // Processes.
  Ref sender;
  Origin sent_by;
  std::uint32_t device = 0;
  Ref subject;
  std::uint64_t serial = 0;  // Counts all events of the machine.
};

drvError_t wait_event(Txn& txn, Index process, ThreadAddress address, int timeout_ms,
                      ReceivedEvent& event, std::string_view reason = "an event");

// ---- For npurigd and the reaper

// Makes a new group whose events, for any id, go to the inbox of npurigd.
drvError_t create_served_group(Txn& txn, Index process, std::uint32_t device, std::uint32_t group);

// Threads that npurigd starts when they are first needed. In its inbox, a request for one is an
// event with no target, whose sub-event is the service.
enum class Service : std::uint8_t { kStream, kRoutes };
bool request_service(Txn& txn, Service service, Ref subject);

// Waits for the next event in that inbox that has no target, or one that is still alive.
ReceivedEvent take_served_event(Txn& txn);

// Drops the groups and pending events of `process` on `device`, in steps. Waiters get 42.
void close_port(Txn& txn, Index process, std::uint32_t device);

}  // namespace npurig::device
