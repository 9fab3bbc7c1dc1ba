// Tensor dump from a process on the device, such as a user-defined function (UDF): the process
// describes its tensors, and the AICPU scheduler reads them and writes the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "system/base/result.h"
#include "system/base/scheduler.h"
#include "system/driver/mbuf.h"
#include "system/tensor/tensor.h"

namespace npurig::dump {

struct Settings {
  std::string folder;  // As the host process sees it.
  std::uint32_t device = 0;
  std::int32_t host_pid = 0;  // The process whose scheduler serves the dumps.
};

struct Request {
  std::string op_name;
  std::uint32_t step = 0;
  // The bytes must lie in the process's memory group. An empty view keeps a slot for no tensor.
  std::vector<TensorView> inputs;
  std::vector<TensorView> outputs;
  // Owns those bytes. It is released once the scheduler can no longer be reading them.
  std::shared_ptr<const void> memory;
};

// Thread-safe; dumps are made one at a time. Must not outlive its Cann or its Scheduler.
class DeviceDumper {
 public:
  DeviceDumper(Cann& cann, Scheduler& scheduler, Settings settings);

  // Returns the file's path, <folder>/<device>/<op>/0/<step>/<op>.<microseconds>, once the
  // scheduler has accepted it. Fails on any verdict but 0. After a time-out the request's memory is
  // held until a later dump is answered or the dumper is destroyed, because there is no way to
  // cancel.
  Result<std::string> dump(Request request);

 private:
};

}  // namespace npurig::dump
