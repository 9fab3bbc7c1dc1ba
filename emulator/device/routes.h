// Routes, along which npurigd forwards every entry of one queue to others.
#pragma once

#include <vector>

#include "emulator/device/queues.h"

namespace npurig::device {

struct RouteEnds {
  std::uint32_t source = 0;  // Queue ids.
  std::uint32_t target = 0;
};

// Refuses queues that the caller cannot use or that differ in kind, and a route that closes a loop.
// A route that exists is accepted.
bool bind_route(Caller& caller, std::uint32_t device, RouteEnds ends);

// A route that does not exist is accepted.
void unbind_route(Caller& caller, std::uint32_t device, RouteEnds ends);

// Those whose source the caller can use, oldest first.
std::vector<RouteEnds> list_routes(Caller& caller, std::uint32_t device);

// ---- For npurigd and the reaper

// Moves one entry from each source whose targets all have room. Returns false if there was none. It
// commits, and may release the lock.
bool forward_entries(Txn& txn);

void remove_routes_of(Txn& txn, Index queue);  // It commits.

}  // namespace npurig::device
