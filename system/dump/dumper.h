// What a user-defined function (UDF) asks to have dumped, and where the file goes.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "system/base/result.h"
#include "system/base/scheduler.h"
#include "system/format/dump_protocol.h"
#include "system/tensor/tensor.h"

namespace npurig::dump {

struct Settings {
  std::string folder;                            // As the host process sees it.
  std::uint32_t device = 0;                      // The logical id, which the driver takes.
  std::int32_t host_pid = 0;                     // The process whose scheduler serves the dumps.
  std::optional<std::uint32_t> physical_device;  // Stands in the path in place of `device`.
  // How long the scheduler may take over one file. It does not answer a request that it refuses.
  std::chrono::milliseconds timeout = kDumpTimeout;
};

struct Request {
  std::string op_name;
  std::uint32_t step = 0;
  // On the device, the bytes must lie in the process's memory group. An empty view keeps a slot for
  // no tensor.
  std::vector<TensorView> inputs;
  std::vector<TensorView> outputs;
  // Owns those bytes. It is released once the scheduler can no longer be reading them.
  std::shared_ptr<const void> memory;
};

// Makes one file for each request. Thread-safe; dumps are made one at a time. Must not outlive its
// Scheduler.
class Dumper {
 public:
  virtual ~Dumper() = default;

  // Returns the file's path, <folder>/<device>/<op>/0/<step>/<op>.<microseconds>. If the last part
  // has over 255 bytes, the file has a short name instead, which mapping.csv gives.
  //
  // In the path, slashes, backslashes, dots, spaces and control characters of the op name become
  // "_". No two files of one dumper have the same time. A request with no op name, with no slot, or
  // with a tensor whose bytes do not match its shape is refused before anything is sent or written.
  Result<std::string> dump(Request request);

 protected:
  struct Destination {
    std::uint64_t time_us = 0;
    std::string name;  // Below the folder.
    std::string path;
  };

  Dumper(Scheduler& scheduler, Settings settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }

  // Gives a later time, and so another name, at each call. Only for use within deliver().
  Result<Destination> next_destination(const Request& request);

 private:
  // Returns the path. Called for one request at a time.
  virtual Result<std::string> deliver(Request& request) = 0;

  Scheduler& scheduler_;
  const Settings settings_;
  Mutex mutex_;  // Guards what follows, and the state of derived classes.
  std::uint64_t last_time_us_ = 0;
};

}  // namespace npurig::dump
