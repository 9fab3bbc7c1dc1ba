// How what a device does reaches the profiler of its host process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/device/txn.h"
#include "system/format/prof_records.h"

namespace npurig::device {

// The clock of all profiling records. It never reads 0, which parsers take for no time.
inline std::uint64_t profile_time(Nanos rig_time) {
  return (rig_time + std::chrono::seconds(1)).count();
}

// No two ops of a stream are recorded closer than this, so that there is room for the records
// around each, even where virtual time stands still.
constexpr std::uint64_t kOpSpacingNs = 1000;

struct OpRun {
  struct Facts {
    std::uint32_t device = 0;
    std::uint32_t model = 0;
    std::uint16_t stream = 0;
    std::uint16_t task = 0;
    bool starts_step = false;
    bool ends_step = false;
    bool on_aicpu = false;
    std::uint64_t step = 0;  // From 1.
    std::uint64_t begin_ns = 0;
    std::uint64_t end_ns = 0;
  };

  Facts facts;
  std::string name;
  std::string type;
  std::vector<prof::TensorEntry> tensors;
};

// Whether the host's profiler wants the ops of this device.
bool is_profiled(const Txn& txn, Ref host, std::uint32_t device);

// Returns false if the host has no memory for it.
bool post_op_run(Txn& txn, Ref host, const OpRun& run);

// The oldest one that was posted to the caller's process.
std::optional<OpRun> take_op_run(Caller& caller);

}  // namespace npurig::device
