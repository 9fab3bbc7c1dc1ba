// The AICPU scheduler's work, which npurigd does for every host process on every device.
#pragma once

#include <functional>
#include <mutex>
#include <string_view>

#include "emulator/device/events.h"
#include "system/base/files.h"

namespace npurig::aicpu {

// The actor name under which reports and fault rules know the services.
constexpr std::string_view kActor = "aicpu";

// Lives as long as its process, and so do its threads.
class Services {
 public:
  // Dumps that scenario actors ask for are confined to `actor_files`.
  Services(device::Rig& rig, device::Index process, Folder actor_files);

  // Starts a thread as `task`, which answers control events and starts the other services.
  void start(device::Index task);

  // Waits for a file that is being written, and lets no other begin.
  void stop_writing();

 private:
  void run_as(device::Index task, std::function<void(device::Caller&)> service);
  void serve_control_events(device::Caller& caller);
  void start_dump_service(device::Caller& caller, const device::ReceivedEvent& request);

  device::Rig& rig_;
  device::Index process_;
  Folder actor_files_;
  std::mutex writing_;
};

// Answers a synchronous event with `verdict`, as the scheduler that it was sent to.
void reply(device::Caller& caller, const device::ReceivedEvent& request, std::int32_t verdict);

// Reports that the scheduler ignores `request`, as hardware does, which leaves its sender waiting.
void report_ignored(device::Caller& caller, const device::ReceivedEvent& request,
                    std::string_view why);

}  // namespace npurig::aicpu
