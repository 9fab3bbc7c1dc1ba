// The processes that a run starts. None outlives it. All of this requires a single-threaded caller.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "system/base/files.h"

namespace npurig::engine {

// Runs `body` in a fork, which gets `orphan_signal` if this process dies.
Result<pid_t> fork_child(int orphan_signal, const std::function<void()>& body);

struct Launch {
  std::vector<std::string> arguments;  // The first is looked up in PATH.
  std::vector<std::pair<std::string, std::string>> environment{};  // Added to ours.
  std::vector<std::pair<int, int>> descriptors{};                  // Ours, and its number there.
  bool takes_signals = true;  // Otherwise those that we block stay blocked.
};

// Starts a program that is killed if this process dies.
Result<pid_t> launch(const Launch& launch);

struct Ending {
  pid_t pid = 0;
  int status = 0;  // 128+N for signal N.
  int signal = 0;

  [[nodiscard]] std::string describe() const;  // "exited with status 3", "was killed by SIGSEGV".
};

// A child that has ended, if there is one.
std::optional<Ending> take_ended_child();
Ending wait_for_child(pid_t pid);

// Makes this process the parent of any descendant that loses its own.
void adopt_orphans();

// Kills all children but `spared`, and then those that this adopts, until none is left.
void kill_children(std::span<const pid_t> spared = {});

// A file with no name, open at its start, that another process can inherit or open through /proc.
Result<Descriptor> file_in_memory(std::string_view content);

inline std::string path_of(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

struct Pipe {
  Descriptor reader;  // It never blocks.
  Descriptor writer;

  static Result<Pipe> create();
};

// Appends what can be read now to `text`. Returns false at the end of the stream.
bool read_available(const Descriptor& reader, std::string& text);

}  // namespace npurig::engine
