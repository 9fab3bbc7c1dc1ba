// The daemon's dealings with real processes: it lets them in, and reaps them when they die.
#pragma once

#include <vector>

#include "emulator/device/link.h"

namespace npurig::daemon {

class Clients {
 public:
  Clients(device::Caller& caller, const device::Segments& segments, Descriptor listener);

  // Returns when `stop` becomes readable.
  Result<> serve_until(const Descriptor& stop);

  // Kills and reaps the clients that are left, but for guests.
  void end_all();

 private:
  struct Client {
    Descriptor process;  // A pidfd.
    std::int32_t pid;
    device::Ref record;
    bool is_guest;
  };

  void admit(const Descriptor& connection);
  void reap(const Client& client);

  device::Caller& caller_;
  const device::Segments& segments_;
  Descriptor listener_;
  std::vector<Descriptor> arriving_;
  std::vector<Client> clients_;
};

}  // namespace npurig::daemon
