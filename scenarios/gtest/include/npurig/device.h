// An emulated device for the process of a test, whatever its framework.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace npurig {

struct DeviceOptions {
  std::string scenario;   // A file with actors, faults and checks to run beside the test.
  bool strict = true;     // Leaks are failures.
  double time_scale = 1;  // The device's time-outs are so many times shorter.
};

// One at a time in each process. It sets the environment, so no other thread may be running when it
// starts or ends. All errors are thrown as std::runtime_error.
class Device {
 public:
  // `program` is the path of npurig. The CMake target defines NPURIG_PROGRAM as that.
  Device(const std::string& program, const DeviceOptions& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  // The text of a fault block. Its calls are counted from now, and it must fire before the end.
  void fault(const std::string& rule) const;

  // Ends the device. Gives its report if the run failed, and otherwise nothing. Only the first call
  // does anything.
  std::string finish();

 private:
  [[nodiscard]] std::optional<std::string> receive() const;

  int pid_ = 0;
  int socket_ = -1;
  int report_ = -1;
  std::vector<std::pair<std::string, std::optional<std::string>>> replaced_variables_;
};

}  // namespace npurig
