#include "scenarios/engine/deadlock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "system/base/futex.h"

namespace npurig::engine {
namespace {

namespace fs = std::filesystem;

constexpr device::Nanos kLookInterval = std::chrono::seconds(1);
constexpr int kQuietLooks = 3;

struct ProcessStatus {
  char state = '?';
  int parent = 0;
};

ProcessStatus status_of(int pid) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
  ProcessStatus status;
  // The name before them may hold spaces and parentheses.
  std::istringstream(line.substr(line.rfind(')') + 1)) >> status.state >> status.parent;
  return status;
}

bool thread_waits_for_ever(const fs::path& thread) {
  std::int64_t call = -1;
  std::array<std::string, 4> arguments;
  std::ifstream(thread / "syscall") >> call >> arguments[0] >> arguments[1] >> arguments[2] >>
      arguments[3];
  return call == SYS_wait4 || call == SYS_waitid || (call == SYS_futex && arguments[3] == "0x0");
}

bool may_be_woken_by_timer(int pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  std::uint64_t caught = 0;
  for (std::string word; status >> word;) {
    if (word == "SigCgt:") status >> std::hex >> caught;
  }
  std::string timer;
  return (caught >> (SIGALRM - 1) & 1) != 0 ||
         std::ifstream(fmt::format("/proc/{}/timers", pid)) >> timer;
}

// The rig's own processes are judged by their tasks.
bool descendants_wait_for_ever(const device::State& state) {
  std::multimap<int, int> children;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const auto pid = static_cast<int>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (const ProcessStatus status = status_of(pid); pid > 0 && status.state != 'Z')
      children.emplace(status.parent, pid);
  }
  for (std::vector<int> parents{getpid()}; !parents.empty() && !error;) {
    auto [child, last] = children.equal_range(parents.back());
    for (parents.pop_back(); child != last; ++child) {
      const device::Index process = find_process(state, child->second);
      if (process != 0 && state.processes[process].role != device::Role::kProgram) continue;
      for (fs::directory_iterator thread(fmt::format("/proc/{}/task", child->second), error), end;
           !error && thread != end; thread.increment(error)) {
        if (!thread_waits_for_ever(thread->path())) return false;
      }
      // A shell catches every signal, and is woken only by its children.
      if (process != 0 && may_be_woken_by_timer(child->second)) return false;
      parents.push_back(child->second);
    }
  }
  return !error;
}

bool is_programs(const device::State& state, const device::Task& task) {
  return state.processes[task.process].role == device::Role::kProgram;
}

}  // namespace

bool all_wait_for_ever(const device::Rig& rig) {
  const device::State& state = rig.state();
  for (device::Index row = 1; row <= state.tasks.rows_touched; ++row) {
    const device::Task& task = state.tasks[row];
    const bool waits = task.wait.point_offset != 0;
    // A program's thread that is in no call is judged by what the kernel says of it.
    if (!task.in_use() || (!waits && (is_programs(state, task) || rig.settings().lockstep)))
      continue;
    if (!waits || task.wait.deadline != device::kNever) return false;
  }
  return true;
}

bool is_stopped(int pid) {
  const char state = status_of(pid).state;
  return state == 'T' || state == 't';
}

bool DeadlockWatch::is_deadlocked(const device::Rig& rig) {
  if (monotonic_now() < next_look_) return false;
  next_look_ = monotonic_now() + kLookInterval;
  const device::State& state = rig.state();
  std::uint64_t calls = 0;
  bool program_waits = false;
  for (device::Index row = 1; row <= state.tasks.rows_touched; ++row) {
    const device::Task& task = state.tasks[row];
    calls += state.traces[row].written;
    program_waits |= task.in_use() && is_programs(state, task) && is_blocked(rig, task) &&
                     task.wait.call.function != abi::Function::kNone;
  }
  const bool is_quiet = std::exchange(calls_seen_, calls) == calls && program_waits &&
                        all_wait_for_ever(rig) && descendants_wait_for_ever(state);
  quiet_looks_ = is_quiet ? quiet_looks_ + 1 : 0;
  return quiet_looks_ >= kQuietLooks;
}

}  // namespace npurig::engine
