#include "scenarios/engine/lab_target.h"

#include <dlfcn.h>
#include <poll.h>

#include <csignal>

#include "scenarios/lab/link.h"
#include "system/base/text.h"
#include "system/driver/cann.h"

namespace npurig::engine {
namespace {

constexpr int kLongestOpeningMs = 120'000;

// The number of devices, a space, and a description.
Result<std::string> ask_libraries(const lab::Install& install) {
  NPURIG_ASSIGN(const std::unique_ptr<Cann> cann, Cann::load(install.tree()));
  std::string missing;
  cann->on_missing = [&](abi::Function function) { missing = abi::info(function).name; };
  const std::string real =
      fmt::format("{}/lib64/{}libascendcl.so", install.tree(), lab::kRealPrefix);
  const bool is_stand_in = dlsym(dlopen(real.c_str(), RTLD_LAZY), "npurig_aclInit") != nullptr;
  std::uint32_t count = 0;
  const Result<> opened =
      NPURIG_CALL(*cann, aclInit, nullptr)
          .and_then([&] { return NPURIG_CALL(*cann, aclrtGetDeviceCount, &count); })
          .and_then([&] { return NPURIG_CALL(*cann, aclrtSetDevice, 0); });
  if (!missing.empty()) return fail("it has no {}", missing);
  if (!opened && is_stand_in)
    return fail("these are npurig's own libraries, with no device behind them");
  if (!opened) return fail_in("the driver opens no device", opened.error());
  std::array<std::int32_t, 3> version{};
  cann->aclrtGetVersion(version.data(), &version[1], &version[2]);
  int driver_version = 0;
  cann->halGetAPIVersion(&driver_version);
  const char* chip = cann->aclrtGetSocName();
  std::string text = fmt::format(
      "{} {}: the libraries at {}, ACL {}.{}.{}, driver interface {:#x}, {} of {}", count,
      is_stand_in ? "NO NPU, but npurig's emulator behind the hardware path" : "hardware",
      install.root(), version[0], version[1], version[2], driver_version, count_of(count, "device"),
      chip == nullptr ? "an unknown chip" : chip);
  cann->aclrtResetDevice(0);
  cann->aclFinalize();
  return text;
}

}  // namespace

Result<lab::Install> open_hardware(const Installation& installation, const std::string& root,
                                   const std::string& devices) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  if (!devices.empty()) setenv("ASCEND_RT_VISIBLE_DEVICES", devices.c_str(), 1);
  NPURIG_ASSIGN(lab::Install install, lab::Install::find(root, installation.lab));
  NPURIG_ASSIGN(Pipe pipe, Pipe::create());
  NPURIG_ASSIGN(const pid_t child, fork_child(SIGKILL, [&] {
                  const Result<std::string> answer = ask_libraries(install);
                  (void)write_all(pipe.writer.get(),
                                  bytes_of(answer ? *answer : "0 " + answer.error().message),
                                  "a pipe");
                }));
  pipe.writer = {};
  pollfd readable{pipe.reader.get(), POLLIN, 0};
  if (poll(&readable, 1, kLongestOpeningMs) == 0) kill(child, SIGKILL);
  const Ending ending = wait_for_child(child);
  std::string answer;
  read_available(pipe.reader, answer);
  if (answer.empty()) answer = "0 the process that tried its libraries " + ending.describe();
  install.device_count = static_cast<std::uint32_t>(std::stoul(answer));
  install.description = answer.substr(answer.find(' ') + 1);
  if (install.device_count == 0)
    return fail("cannot use the install at {}: {}", printable(install.root()), install.description);
  if (!devices.empty()) install.description += ", chosen as " + devices;
  return install;
}

}  // namespace npurig::engine
