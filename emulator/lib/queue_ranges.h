// The device and queue ids that the driver's queue calls accept.
#pragma once

#include "emulator/lib/client.h"

namespace npurig::emulator {

inline bool in_range(const Client& client, std::uint32_t device, std::uint32_t qid = 0) {
  constexpr std::uint32_t kHostDeviceIds = 1124;
  return client.side == device::Side::kHost
             ? device < kHostDeviceIds && qid < 2 * device::kQueuesPerDevice
             : device < device::kMaxDevices && qid < device::kQueuesPerDevice;
}

// Whether calls that name no queue are about local ones.
inline bool uses_local_queues(Client& client) {
  const device::Txn txn(client);
  return client.side == device::Side::kDevice || txn.process().local_queues;
}

}  // namespace npurig::emulator
