// How a process reaches npurigd: one exchange over a Unix socket that has no name in any file
// system, and that only the same user may use.
#pragma once

#include <cstdint>
#include <string>

#include "emulator/device/rig.h"

namespace npurig::device {

// The environment variable that holds the socket's address.
constexpr const char* kSocketVariable = "NPURIG_SOCKET";

struct Hello {
  bool observes = false;  // It only looks, so it becomes no process of the machine.
  bool is_guest = false;  // The run did not start it, and so does not end it.
  Role role = Role::kProgram;
  Side side = Side::kHost;
  FixedText<kMaxNameBytes> name{};
};

struct Listening {
  Descriptor socket;
  std::string address;
};

Result<Listening> listen_for_clients();

struct Welcome {
  Segments segments;
  Index process = 0;
};

// The client's side of the exchange.
Result<Welcome> greet(const std::string& address, const Hello& hello);

// The daemon's side. The pid is 0 if the peer is another user.
std::int32_t pid_of_trusted_peer(const Descriptor& connection);
Result<Hello> receive_hello(const Descriptor& connection);
Result<> send_welcome(const Descriptor& connection, const Segments& segments, Index process);

}  // namespace npurig::device
