#include "emulator/daemon/clients.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "emulator/device/findings.h"
#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "system/base/process.h"

namespace npurig::daemon {

Clients::Clients(device::Caller& caller, const device::Segments& segments, Descriptor listener)
    : caller_(caller), segments_(segments), listener_(std::move(listener)) {}

Result<> Clients::serve_until(const Descriptor& stop) {
  std::vector<pollfd> watched;
  while (true) {
    watched = {{stop.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    for (const Client& client : clients_) watched.push_back({client.process.get(), POLLIN, 0});
    for (const Descriptor& connection : arriving_) watched.push_back({connection.get(), POLLIN, 0});
    if (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)) < 0) return fail_errno("poll");

    // Deaths come first, so that a newcomer finds free all that its predecessor held.
    auto next = watched.begin() + 2;
    std::vector<Client> living;
    for (Client& client : clients_) {
      if ((next++)->revents != 0) {
        reap(client);
      } else {
        living.push_back(std::move(client));
      }
    }
    clients_ = std::move(living);
    for (Descriptor& connection : std::exchange(arriving_, {})) {
      if ((next++)->revents != 0) {
        admit(connection);
      } else {
        arriving_.push_back(std::move(connection));
      }
    }
    if (watched[0].revents != 0) return {};
    if (watched[1].revents != 0) {
      Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!connection && errno != ECONNABORTED) return fail_errno("cannot accept a client");
      if (connection && device::pid_of_trusted_peer(connection) != 0) {
        arriving_.push_back(std::move(connection));
      }
    }
  }
}

// A client that is turned away sees its connection close, and says so itself.
void Clients::admit(const Descriptor& connection) {
  const std::int32_t pid = device::pid_of_trusted_peer(connection);
  const Result<device::Hello> hello = device::receive_hello(connection);
  Descriptor process = open_process(pid);
  if (!hello || !process) return;

  device::Index index = 0;
  if (!hello->observes) {
    // A known pid has replaced its program by another, which holds nothing of the first's.
    const auto earlier = std::ranges::find(clients_, pid, &Client::pid);
    if (earlier != clients_.end()) {
      reap(*earlier);
      clients_.erase(earlier);
    }
    device::Txn txn(caller_);
    index = add_process(
        txn, {.name = hello->name.view(), .pid = pid, .role = hello->role, .side = hello->side});
    if (index == 0)
      return report(txn, device::Severity::kError, "limit", "there are too many processes");
    clients_.push_back(
        {std::move(process), pid, txn.state().processes.ref(index), hello->is_guest});
  }
  (void)send_welcome(connection, segments_, index);
}

void Clients::reap(const Client& client) {
  device::Txn txn(caller_);
  // An actor that ends in good order has reaped itself.
  if (!txn.state().processes.holds(client.record)) return;
  device::reap(txn, client.record.index);
  resume(txn);
}

void Clients::end_all() {
  {
    // A guest lives on, and so may one that has left the machine.
    const device::Txn txn(caller_);
    std::erase_if(clients_, [&](const Client& client) {
      return client.is_guest || !txn.state().processes.holds(client.record);
    });
  }
  for (const Client& client : clients_) signal_process(client.process, SIGKILL);
  for (const Client& client : std::exchange(clients_, {})) {
    pollfd death{client.process.get(), POLLIN, 0};
    TEMP_FAILURE_RETRY(poll(&death, 1, -1));
    reap(client);
  }
}

}  // namespace npurig::daemon
