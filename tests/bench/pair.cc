#include "tests/bench/pair.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>

namespace npurig::bench {
namespace {

class Baton {
 public:
  Baton() { require(pipe(ends_.data()) == 0, "pipe"); }
  void pass() const { require(write(ends_[1], "x", 1) == 1, "write"); }
  void await() const {
    char byte = 0;
    require(read(ends_[0], &byte, 1) == 1, "read");
  }

 private:
  std::array<int, 2> ends_{};
};

// A stream ends with one answer, so that its time includes the last receive.
void play(End& end, bool is_first, bool is_stream, Message& message, long count) {
  for (long i = 0; i < count; ++i) {
    is_first ? end.send(message) : end.receive(message);
    if (!is_stream || i + 1 == count) is_first ? end.receive(message) : end.send(message);
  }
}

}  // namespace

void require(bool condition, const char* what) {
  if (condition) return;
  (void)std::fprintf(stderr, "%s failed\n", what);
  _exit(1);
}

int run_pair(int argc, char** argv, const Transports& transports) {
  require(argc == 5 && transports.contains(argv[1]), "reading the arguments");
  const bool is_stream = std::string(argv[2]) == "stream";
  const long count = std::stol(argv[4]);
  const Baton to_second;
  const Baton to_first;
  const int first_pid = getpid();
  const int child = fork();
  const Setting setting{child != 0, first_pid, child != 0 ? child : getpid(), std::stoul(argv[3])};
  if (!setting.is_first) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    to_second.await();
  }
  Message message(setting.bytes, 1);
  const std::unique_ptr<End> end = transports.at(argv[1])(setting);
  (setting.is_first ? to_second : to_first).pass();
  if (setting.is_first) to_first.await();
  play(*end, setting.is_first, is_stream, message, 1 + (count / 4));
  const auto start = std::chrono::steady_clock::now();
  play(*end, setting.is_first, is_stream, message, count);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (!setting.is_first) {
    to_second.await();
    return 0;
  }
  to_second.pass();
  int status = 0;
  require(waitpid(child, &status, 0) == child && status == 0, "the other process");
  std::printf("%g\n", time.count() / static_cast<double>(count));
  return 0;
}

}  // namespace npurig::bench
