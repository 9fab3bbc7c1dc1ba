#include "emulator/device/link.h"

#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace npurig::device {
namespace {

using SegmentNumbers = std::array<int, 2>;

struct SocketAddress {
  explicit SocketAddress(const std::string& name) {
    // The leading zero byte puts the name in the abstract namespace.
    const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size;
};

// A process index, with room for the segments' descriptors beside it.
struct WelcomeMessage {
  WelcomeMessage() = default;
  WelcomeMessage(const WelcomeMessage&) = delete;
  WelcomeMessage& operator=(const WelcomeMessage&) = delete;

  Index process = 0;
  iovec data{.iov_base = &process, .iov_len = sizeof process};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(SegmentNumbers))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

Descriptor new_socket() { return Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)); }

}  // namespace

Result<Listening> listen_for_clients() {
  std::uint64_t random = 0;
  if (getrandom(&random, sizeof random, 0) < 0) return fail_errno("cannot name the rig's socket");
  Listening listening{.socket = new_socket(), .address = fmt::format("npurig-{:016x}", random)};
  const SocketAddress address(listening.address);
  if (!listening.socket || bind(listening.socket.get(), address.get(), address.size) != 0 ||
      listen(listening.socket.get(), SOMAXCONN) != 0) {
    return fail_errno("cannot open the rig's socket");
  }
  return listening;
}

Result<Welcome> greet(const std::string& address, const Hello& hello) {
  const Descriptor connection = new_socket();
  const SocketAddress target(address);
  if (!connection ||
      TEMP_FAILURE_RETRY(connect(connection.get(), target.get(), target.size)) != 0) {
    return fail_errno("cannot reach npurigd");
  }
  if (pid_of_trusted_peer(connection) == 0) return fail("npurigd belongs to another user");
  WelcomeMessage message;
  if (TEMP_FAILURE_RETRY(send(connection.get(), &hello, sizeof hello, MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(recvmsg(connection.get(), &message.header, MSG_CMSG_CLOEXEC)) < 0) {
    return fail_errno("npurigd did not answer");
  }
  const cmsghdr* attachment = CMSG_FIRSTHDR(&message.header);
  if (attachment == nullptr || attachment->cmsg_len != CMSG_LEN(sizeof(SegmentNumbers))) {
    return fail("npurigd refused this process");
  }
  const auto numbers = load<SegmentNumbers>(CMSG_DATA(attachment));
  return Welcome{.segments = {.control = Descriptor(numbers[0]), .arena = Descriptor(numbers[1])},
                 .process = message.process};
}

std::int32_t pid_of_trusted_peer(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known = getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == geteuid() ? peer.pid : 0;
}

Result<Hello> receive_hello(const Descriptor& connection) {
  Hello hello;
  const ssize_t size = recv(connection.get(), &hello, sizeof hello, MSG_DONTWAIT | MSG_TRUNC);
  if (size != sizeof hello) return fail("a client sent no greeting");
  return hello;
}

Result<> send_welcome(const Descriptor& connection, const Segments& segments, Index process) {
  WelcomeMessage message;
  message.process = process;
  cmsghdr* attachment = CMSG_FIRSTHDR(&message.header);
  attachment->cmsg_level = SOL_SOCKET;
  attachment->cmsg_type = SCM_RIGHTS;
  attachment->cmsg_len = CMSG_LEN(sizeof(SegmentNumbers));
  store(CMSG_DATA(attachment), SegmentNumbers{segments.control.get(), segments.arena.get()});
  if (sendmsg(connection.get(), &message.header, MSG_NOSIGNAL) < 0) {
    return fail_errno("cannot answer a client");
  }
  return {};
}

}  // namespace npurig::device
