// The settings of UDF dump, as the graph engine passes them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "system/base/result.h"
#include "system/format/step_list.h"

namespace npurig::dump {

struct Options {
  bool enabled = false;
  bool inputs = true;
  bool outputs = true;
  std::string folder;
  StepList steps;

  // Reads these keys, of which an absent one counts as empty, and ignores all others:
  //   ge.exec.enableDump  "1", or "0" or empty for off. If it is off, the rest is not looked at.
  //   ge.exec.dumpMode    "input", "output", or "all" or empty for both
  //   ge.exec.dumpPath    empty for /var/log/npu/dump/udf/udf<pid>
  //   ge.exec.dumpStep    "0|5|10-20" or "0_5_10-20", or empty for all
  // The error names the key that has any other value.
  static Result<Options> parse(const std::map<std::string, std::string>& values);
};

// The host process of a process on the device. `variable` is the value of ASCEND_HOSTPID; if it is
// null or empty, the process is its own host.
Result<std::int32_t> host_pid_from(const char* variable);

}  // namespace npurig::dump
