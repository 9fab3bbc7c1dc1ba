// Dumps the ops of a scripted model, as the host's acl.json asks.
#pragma once

#include "emulator/aicpu/stream_worker.h"
#include "emulator/device/dump_config.h"
#include "emulator/device/dump_link.h"

namespace npurig::device_script {
class Model;
class Op;
}  // namespace npurig::device_script

namespace npurig::aicpu {

class OpDump {
 public:
  explicit OpDump(const StreamPlace& place) : place_(place) {}

  // Call it when op `index` has run. A dump that fails is a finding, and fails the op.
  Result<> dump(const device_script::Model& model, int index, std::uint64_t step);

 private:
  bool refresh_config();
  Result<> send_files(const device_script::Model& model, int index, std::uint64_t step);

  const StreamPlace& place_;
  device::DumpSetting setting_;
  device::DumpConfig config_;
};

}  // namespace npurig::aicpu
