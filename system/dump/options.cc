#include "system/dump/options.h"

#include <unistd.h>

#include "system/base/text.h"

namespace npurig::dump {

Result<Options> Options::parse(const std::map<std::string, std::string>& values) {
  const auto value_of = [&](const char* key) {
    const auto found = values.find(key);
    return found == values.end() ? std::string() : found->second;
  };
  const std::string enable = value_of("ge.exec.enableDump");
  if (enable.empty() || enable == "0") return Options{};
  if (enable != "1") return fail("ge.exec.enableDump: {} is neither 0 nor 1", quote(enable));

  const std::string mode = value_of("ge.exec.dumpMode");
  if (!mode.empty() && mode != "input" && mode != "output" && mode != "all") {
    return fail("ge.exec.dumpMode: {} is none of input, output and all", quote(mode));
  }
  std::string folder = value_of("ge.exec.dumpPath");
  if (folder.find('\0') != std::string::npos) {
    return fail("ge.exec.dumpPath: {} holds a zero byte", quote(folder));
  }
  if (folder.empty()) folder = fmt::format("/var/log/npu/dump/udf/udf{}", getpid());
  Result<StepList> steps = StepList::parse(value_of("ge.exec.dumpStep"));
  if (!steps) return fail_in("ge.exec.dumpStep", steps.error());
  return Options{.enabled = true,
                 .inputs = mode != "output",
                 .outputs = mode != "input",
                 .folder = std::move(folder),
                 .steps = *std::move(steps)};
}

Result<std::int32_t> host_pid_from(const char* variable) {
  const std::string_view text = variable == nullptr ? "" : variable;
  if (text.empty()) return getpid();
  if (const std::optional pid = number_in<std::int32_t>(text); pid > 0) return *pid;
  return fail("ASCEND_HOSTPID: {} is not a process id", quote(text));
}

}  // namespace npurig::dump
