// Times messages between two processes. A program that uses it takes the arguments
// TRANSPORT round-trip|stream BYTES COUNT, and prints the seconds that one message took.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace npurig::bench {

using Message = std::vector<char>;

// One end of a connection. Both calls block.
class End {
 public:
  End() = default;
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  virtual ~End() = default;

  virtual void send(Message& message) = 0;
  virtual void receive(Message& message) = 0;
};

struct Setting {
  bool is_first;  // It is made before the other end, and does the timing.
  int first_pid;
  int second_pid;
  std::size_t bytes;
};

using Transports = std::map<std::string, std::function<std::unique_ptr<End>(const Setting&)>>;

template <class Kind>
std::unique_ptr<End> make_end(const Setting& setting) {
  return std::make_unique<Kind>(setting);
}

// Ends the process unless it holds.
void require(bool condition, const char* what);

int run_pair(int argc, char** argv, const Transports& transports);

}  // namespace npurig::bench
