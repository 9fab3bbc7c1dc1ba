#include "tests/support/command.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>

namespace npurig::test {

std::string built(std::string_view name) { return fmt::format("{}/{}", NPURIG_BUILD_DIR, name); }
std::string source(std::string_view name) { return fmt::format("{}/{}", NPURIG_SOURCE_DIR, name); }

Command::Command(const std::vector<std::string>& arguments) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot create a pipe");
  out_ = Descriptor(ends[0]);
  const Descriptor writer(ends[1]);
  const Descriptor err(open(scratch_.path("err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string temporary = scratch_.path("tmp");
  std::filesystem::create_directory(temporary);

  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments)
    words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ != 0) return;
  setpgid(0, 0);
  std::signal(SIGINT, SIG_DFL);
  dup2(writer.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  setenv("TMPDIR", temporary.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  execvp(words[0], words.data());
  _exit(127);
}

Command::~Command() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Command::read_more() {
  std::array<char, 4096> buffer{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(out_.get(), buffer.data(), buffer.size()));
  if (count > 0) unread_.append(buffer.data(), count);
  return count > 0;
}

std::string Command::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    if (!read_more())
      throw std::runtime_error("the output ended early: " + unread_ + scratch_.read("err"));
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Outcome Command::finish() {
  while (read_more()) {
  }
  int status = 0;
  rusage usage{};
  wait4(std::exchange(pid_, 0), &status, 0, &usage);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = std::exchange(unread_, {}),
          .err = scratch_.read("err"),
          .peak_memory_kib = usage.ru_maxrss};
}

bool Command::left_temporary_files() const {
  return !std::filesystem::is_empty(scratch_.path("tmp"));
}

Outcome npurig(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built("bin/npurig"));
  return Command(arguments).finish();
}

}  // namespace npurig::test
