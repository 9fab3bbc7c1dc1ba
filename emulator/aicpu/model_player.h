// Plays a scenario's models on a stream. No kernel is computed: each op takes its stated time, and
// has its stated tensors.
#pragma once

#include <map>

#include "emulator/aicpu/op_dump.h"
#include "emulator/aicpu/stream_worker.h"

namespace npurig::aicpu {

class ModelPlayer {
 public:
  explicit ModelPlayer(const StreamPlace& place) : place_(place), dump_(place) {}

  // Stops at the first op that fails, with the runtime's code.
  Result<> play(std::uint64_t model, std::uint64_t steps);

 private:
  Result<> take_time(const device_script::Op& op);

  void profile(const device_script::Model& model, int index, std::uint64_t step,
               device::Nanos began);

  const StreamPlace& place_;
  std::uint16_t next_task_ = 0;
  std::uint64_t last_op_end_ns_ = 0;
  OpDump dump_;
  std::map<std::uint64_t, std::uint64_t> steps_done_;  // By model.
  std::map<const device_script::Op*, std::uint64_t> batches_taken_;
};

}  // namespace npurig::aicpu
