#include "scenarios/engine/children.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <deque>
#include <filesystem>

#include "system/base/text.h"

namespace npurig::engine {
namespace {

// Above every number that a launch hands out, so that no descriptor is overwritten before it is
// moved.
constexpr int kFirstSpareDescriptor = 10;

Ending ending_of(pid_t pid, int wait_status) {
  if (WIFEXITED(wait_status)) return {.pid = pid, .status = WEXITSTATUS(wait_status)};
  return {.pid = pid, .status = 128 + WTERMSIG(wait_status), .signal = WTERMSIG(wait_status)};
}

// What a launch needs, made beforehand: until its exec the child shares our memory, and may not
// allocate.
class Start {
 public:
  explicit Start(const Launch& launch) : launch_(launch), spare_(launch.descriptors.size()) {
    for (const std::string& argument : launch.arguments)
      arguments_.push_back(const_cast<char*>(argument.c_str()));
    arguments_.push_back(nullptr);
    for (const auto& [name, value] : launch.environment)
      environment_.push_back(settings_.emplace_back(fmt::format("{}={}", name, value)).data());
    for (char** variable = environ; *variable != nullptr; ++variable) {
      const std::string_view name(*variable, std::strcspn(*variable, "="));
      if (std::ranges::count(launch.environment, name,
                             [](const auto& pair) -> std::string_view { return pair.first; }) == 0)
        environment_.push_back(*variable);
    }
    environment_.push_back(nullptr);
  }

  [[noreturn]] void become(int error_pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent_) _exit(EXIT_FAILURE);
    bool is_ready = true;
    for (std::size_t i = 0; i < spare_.size(); ++i)
      spare_[i] = fcntl(launch_.descriptors[i].first, F_DUPFD_CLOEXEC, kFirstSpareDescriptor);
    for (std::size_t i = 0; i < spare_.size(); ++i)
      is_ready = is_ready && dup2(spare_[i], launch_.descriptors[i].second) >= 0;
    sigset_t none;
    sigemptyset(&none);
    if (launch_.takes_signals) pthread_sigmask(SIG_SETMASK, &none, nullptr);
    if (is_ready) execvpe(arguments_[0], arguments_.data(), environment_.data());
    const int error = errno;
    _exit(write(error_pipe, &error, sizeof error) > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
  }

 private:
  const Launch& launch_;
  const pid_t parent_ = getpid();
  std::vector<int> spare_;
  std::deque<std::string> settings_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
};

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<pid_t> list_children() {
  std::vector<pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    // Only for a child of ours does this succeed, and a child's id is ours until we wait for it.
    siginfo_t info{};
    if (pid > 0 && waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
      children.push_back(pid);
  }
  return children;
}

}  // namespace

Result<pid_t> fork_child(int orphan_signal, const std::function<void()>& body) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, orphan_signal);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  // An exception must not unwind into the copy of the parent's stack.
  [&]() noexcept { body(); }();
  _exit(EXIT_SUCCESS);
}

Result<pid_t> launch(const Launch& launch) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot create a pipe");
  const Descriptor reader(ends[0]);
  Descriptor writer(fcntl(Descriptor(ends[1]).get(), F_DUPFD_CLOEXEC, kFirstSpareDescriptor));
  Start start(launch);
  // A fork would copy our page tables only to drop them, which is a tenth of a short run's time.
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
  const pid_t child = vfork();
  if (child == 0) start.become(writer.get());
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
  if (child < 0) return fail_errno("cannot start a process");
  writer = {};
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reader.get(), &error, sizeof error)) <= 0) return child;
  wait_for_child(child);
  errno = error;
  return fail_errno(fmt::format("cannot run {}", printable(launch.arguments[0])));
}

std::string Ending::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", status);
  const char* name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("was killed by signal {}", signal)
                         : fmt::format("was killed by SIG{}", name);
}

std::optional<Ending> take_ended_child() {
  int wait_status = 0;
  const pid_t pid = waitpid(-1, &wait_status, WNOHANG);
  if (pid <= 0) return std::nullopt;
  return ending_of(pid, wait_status);
}

Ending wait_for_child(pid_t pid) {
  int wait_status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &wait_status, 0));
  return ending_of(pid, wait_status);
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void kill_children(std::span<const pid_t> spared) {
  while (has_children()) {
    std::vector<pid_t> doomed = list_children();
    std::erase_if(doomed,
                  [&](pid_t pid) { return std::ranges::find(spared, pid) != spared.end(); });
    if (doomed.empty()) return;
    for (const pid_t pid : doomed) kill(pid, SIGKILL);
    for (const pid_t pid : doomed) wait_for_child(pid);
  }
}

Result<Descriptor> file_in_memory(std::string_view content) {
  Descriptor file(memfd_create("npurig", MFD_CLOEXEC));
  if (!file) return fail_errno("cannot create a file in memory");
  NPURIG_TRY(write_all(file.get(), bytes_of(content), "a file in memory"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

Result<Pipe> Pipe::create() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot create a pipe");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe{.reader = Descriptor(ends[0]), .writer = Descriptor(ends[1])};
}

bool read_available(const Descriptor& reader, std::string& text) {
  std::array<char, 65536> buffer;  // A pipe holds this much, so one read empties it.
  const ssize_t count = TEMP_FAILURE_RETRY(read(reader.get(), buffer.data(), buffer.size()));
  if (count > 0) text.append(buffer.data(), count);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace npurig::engine
