// Any lines as the values of the ge.exec options and of ASCEND_HOSTPID. What is accepted has to be
// usable, and what is refused has to name its key.
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "system/dump/options.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  std::istringstream lines(std::string(reinterpret_cast<const char*>(data), size));
  std::map<std::string, std::string> values;
  for (const char* key : {"ge.exec.enableDump", "ge.exec.dumpMode", "ge.exec.dumpPath",
                          "ge.exec.dumpStep", "ASCEND_HOSTPID"}) {
    std::getline(lines, values[key]);
  }
  if (dump::host_pid_from(values["ASCEND_HOSTPID"].c_str()).value_or(1) <= 0) std::abort();
  const Result<dump::Options> options = dump::Options::parse(values);
  if (!options) {
    if (!options.error().message.starts_with("ge.exec.")) std::abort();
  } else if (options->enabled &&
             (options->folder.empty() || !(options->inputs || options->outputs))) {
    std::abort();
  }
  return 0;
}
