// The AICPU scheduler's work, which npurigd does for every host process on every device.
#pragma once

#include <functional>
#include <string_view>

#include "emulator/aicpu/workshop.h"
#include "emulator/device/events.h"

namespace npurig::aicpu {

// The actor name under which reports and fault rules know the services.
constexpr std::string_view kActor = "aicpu";

// Lives as long as its process, and so do its threads.
class Services {
 public:
  Services(device::Rig& rig, device::Index process, Workshop& workshop)
      : rig_(rig), process_(process), workshop_(workshop) {}

  // Starts a thread as `task`, which answers control events and starts the other services.
  void start(device::Index task);

 private:
  using Service = std::function<void(device::Caller&)>;

  void run_as(device::Index task, Service service);
  void start_thread(device::Txn& txn, std::string_view name, Service service);
  void serve_inbox(device::Caller& caller);
  void start_requested(device::Caller& caller, const device::ReceivedEvent& request);
  void start_dump_service(device::Caller& caller, const device::ReceivedEvent& request);

  device::Rig& rig_;
  device::Index process_;
  Workshop& workshop_;
};

// Answers a synchronous event with `verdict`, as the scheduler that it was sent to.
void reply(device::Caller& caller, const device::ReceivedEvent& request, std::int32_t verdict);

// Reports that the scheduler ignores `request`, as hardware does, which leaves its sender waiting.
void report_ignored(device::Caller& caller, const device::ReceivedEvent& request,
                    std::string_view why);

}  // namespace npurig::aicpu
