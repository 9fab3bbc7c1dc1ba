// hold_device in scenarios/cli/live_commands.cc has the other end of the socket.
#include "npurig/device.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

// NOLINTBEGIN(concurrency-mt-unsafe): the header rules out other threads.
namespace npurig {
namespace {

// The libraries may not be loaded, or be loaded only for the one who asked.
void leave_device() {
  void* core = dlopen("libnpurig_core.so", RTLD_LAZY | RTLD_NOLOAD);
  if (core != nullptr) reinterpret_cast<void (*)()>(dlsym(core, "npurig_leave_device"))();
}

int spawn(std::vector<std::string> words, int input, int output, int& pid) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  const int error = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Device::Device(const std::string& program, const DeviceOptions& options)
    : report_(memfd_create("npurig-report", MFD_CLOEXEC)) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = ends[0];
  std::vector<std::string> words{program,
                                 "exec",
                                 "--guests",
                                 "--timeout",
                                 "0",
                                 "--time-scale",
                                 std::to_string(options.time_scale)};
  if (options.strict) words.emplace_back("--strict");
  if (!options.scenario.empty()) words.insert(words.end(), {"--scenario", options.scenario});
  words.insert(words.end(), {"--", program, "hold"});
  const int error = spawn(std::move(words), ends[1], report_, pid_);
  close(ends[1]);
  leave_device();
  for (std::optional<std::string> variable; !(variable = receive()) || !variable->empty();) {
    if (!variable) {
      const std::string report = finish();
      throw std::runtime_error(error == 0 ? report
                                          : "cannot run " + program + ": " +
                                                std::generic_category().message(error));
    }
    const std::string name = variable->substr(0, variable->find('='));
    const char* before = std::getenv(name.c_str());
    if (before != nullptr && name + '=' + before == *variable) continue;
    replaced_variables_.emplace_back(
        name, before == nullptr ? std::nullopt : std::optional<std::string>(before));
    setenv(name.c_str(), variable->c_str() + name.size() + 1, 1);
  }
}

Device::~Device() { finish(); }

void Device::fault(const std::string& rule) const {
  send(socket_, rule.c_str(), rule.size() + 1, MSG_NOSIGNAL);
  const std::string error = receive().value_or("the device has ended");
  if (!error.empty()) throw std::runtime_error(error);
}

std::string Device::finish() {
  if (report_ < 0) return "";
  if (!replaced_variables_.empty()) leave_device();
  for (const auto& [name, value] : replaced_variables_)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  // A fork of the test may still hold the socket.
  shutdown(socket_, SHUT_RDWR);
  close(std::exchange(socket_, -1));
  int status = -1;
  while (pid_ != 0 && waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  std::ostringstream report;
  report << std::ifstream("/proc/self/fd/" + std::to_string(report_)).rdbuf();
  close(std::exchange(report_, -1));
  if (status == 0) return "";
  return report.str().empty() ? "npurig ended without a report" : report.str();
}

std::optional<std::string> Device::receive() const {
  std::string text;
  while (!text.ends_with('\0')) {
    std::array<char, 512> ahead{};
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, ahead.data(), ahead.size(), MSG_PEEK));
    if (count <= 0) return std::nullopt;
    const std::size_t own = std::min<std::size_t>(count, strnlen(ahead.data(), count) + 1);
    text.append(ahead.data(), recv(socket_, ahead.data(), own, 0));
  }
  text.pop_back();
  return text;
}

}  // namespace npurig
// NOLINTEND(concurrency-mt-unsafe)
