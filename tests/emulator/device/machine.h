// The device model on memory of its own, with processes that are only identities.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "driver/ascend_hal.h"
#include "emulator/device/client_queues.h"

namespace npurig::test {

class Machine {
 public:
  explicit Machine(const device::Settings& settings = {});

  [[nodiscard]] device::Rig& rig() const { return *rig_; }
  [[nodiscard]] device::State& state() const { return rig_->state(); }

  // A host process with one task, with device 0 open and its queues initialised.
  device::Caller& add_host(std::int32_t pid = 0);

  // What npurigd does when the process dies.
  void reap(const device::Caller& dead);

  // Empty if all lists are well linked, and every mbuf, reference and byte is accounted for.
  [[nodiscard]] std::string inconsistency() const;

  // Empty if nothing is held any more.
  [[nodiscard]] std::string leftovers() const;

  [[nodiscard]] std::vector<std::string> findings() const;

 private:
  std::unique_ptr<device::Rig> rig_;
  device::Caller reaper_;
  std::deque<device::Caller> callers_;
};

QueueAttr queue_of_depth(unsigned depth);
drvError_t send(device::Caller& caller, std::uint32_t queue, std::string bytes, int timeout_ms = 0);

// The next entry, or the code as text.
std::string receive(device::Caller& caller, std::uint32_t queue, int timeout_ms = 0);

}  // namespace npurig::test
