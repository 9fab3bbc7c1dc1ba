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
  // cancel. The same goes for any other failure that may have come after the request was sent.
  //
  // In the path, slashes, backslashes, dots, spaces and control characters of the op name become
  // "_". No two files of one dumper have the same time. A request with no op name, with no slot, or
  // with a tensor whose bytes do not match its shape is refused before the driver is called.
  Result<std::string> dump(Request request);

 private:
  // What the scheduler reads while it serves one request.
  struct Loan {
    OwnedMbuf buffer;
    std::shared_ptr<const void> memory;
  };

  // These require `mutex_`.
  Result<std::string> dump_locked(Request& request);
  Result<> start_service();
  Result<> submit(Loan loan);

  Cann& cann_;
  Scheduler& scheduler_;
  const Settings settings_;

  Mutex mutex_;                   // Guards all that follows.
  std::int32_t service_pid_ = 0;  // The AICPU scheduler's, once it has started its dump thread.
  std::uint64_t last_time_us_ = 0;
  std::vector<Loan> unanswered_;
};

}  // namespace npurig::dump
