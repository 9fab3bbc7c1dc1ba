#include "emulator/device/processes.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "emulator/device/events.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/memory_groups.h"
#include "emulator/device/pools.h"
#include "emulator/device/queues.h"
#include "emulator/device/streams.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"
#include "system/base/futex.h"
#include "system/format/dump_protocol.h"

namespace npurig::device {
namespace {

constexpr std::int32_t kLargestRealPid = 1 << 22;

template <class StateType>
auto& bucket_of(StateType& state, std::int32_t pid) {
  return state.processes_by_pid[static_cast<std::uint32_t>(pid) % state.processes_by_pid.size()];
}

void remove_process(Txn& txn, Index index) {
  State& state = txn.state();
  Cell<Index>* link = &bucket_of(state, state.processes[index].pid);
  while (*link != index) link = &state.processes[*link].next_with_hash;
  txn.set(*link, state.processes[index].next_with_hash);
  unlink(txn, state.processes, state.live_processes, index);
  release(txn, state.processes, index, Reuse::kLate);
  txn.notify(state.topology);
  txn.commit();
}

void free_queues(Txn& txn, Index index) {
  State& state = txn.state();
  const Process& process = state.processes[index];
  while (const Index queue = process.queues.head) {
    if (process.exited) {
      report(txn, Severity::kLeak, "leak", state.queues[queue].made,
             fmt::format("{} was never destroyed", describe(state.queues[queue])));
    }
    // What a killed actor had yet to receive is no mistake of its own.
    if (!process.exited && state.processes[process.host].role == Role::kActor) {
      txn.set(state.queues[queue].fed_by_scenario, false);
    }
    remove_queue(txn, queue, index);
    txn.end_step();
  }
}

void free_mbufs(Txn& txn, Index index) {
  State& state = txn.state();
  const Process& process = state.processes[index];
  while (const Index mbuf = process.mbufs.head) {
    const MbufRecord& record = state.mbufs[mbuf];
    if (process.exited && record.kind < MbufKind::kEntry) {
      report(txn, Severity::kLeak, "leak", record.made,
             fmt::format("these {} bytes were never freed", payload_of(txn.rig(), record).size()));
    }
    txn.set(state.mbufs[mbuf].given_up, txn.caller().origin);
    disown(txn, mbuf);
    push_back(txn, state.mbufs, state.processes[index].trash, mbuf);
    txn.end_step();
  }
  empty_trash(txn, index);
}

}  // namespace

Index add_process(Txn& txn, const NewProcess& description) {
  State& state = txn.state();
  const Index index = acquire(txn, state.processes);
  if (index == 0) return 0;
  std::int32_t pid = description.pid;
  if (pid == 0) {
    txn.add(state.pids_invented, 1);
    pid = kLargestRealPid + static_cast<std::int32_t>(state.pids_invented.get());
  }
  Process& process = state.processes[index];
  zero_fields(process);
  process.name.assign(description.name);
  process.pid.initialize(pid);
  process.role.initialize(description.role);
  process.side.initialize(description.side);
  process.next_with_hash.initialize(bucket_of(state, pid));
  txn.set(bucket_of(state, pid), index);
  push_back(txn, state.processes, state.live_processes, index);
  return index;
}

Index find_process(const State& state, std::int32_t pid) {
  Index index = bucket_of(state, pid);
  while (index != 0 && (state.processes[index].pid != pid || state.processes[index].dying)) {
    index = state.processes[index].next_with_hash;
  }
  return index;
}

bool open_device(Txn& txn, Index host, std::uint32_t device) {
  State& state = txn.state();
  if (state.processes[host].schedulers[device] != 0) return true;
  const Index scheduler =
      add_process(txn, {.name = "aicpu_scheduler", .role = Role::kAicpu, .side = Side::kDevice});
  if (scheduler == 0) return false;
  txn.set(state.processes[scheduler].host, host);
  txn.set(state.processes[scheduler].device, device);
  txn.set(state.processes[host].schedulers[device], scheduler);
  if (attach_events(txn, scheduler, device) == DRV_ERROR_NONE &&
      create_served_group(txn, scheduler, device, dump::kStartGroup) == DRV_ERROR_NONE) {
    return true;
  }
  close_device(txn, host, device);
  return false;
}

void close_device(Txn& txn, Index host, std::uint32_t device) {
  State& state = txn.state();
  Process& process = state.processes[host];
  const Index scheduler = process.schedulers[device];
  if (scheduler == 0) return;
  txn.set(process.schedulers[device], 0);
  if (process.side == Side::kHost && !process.local_queues) {
    txn.set(process.queue_devices, process.queue_devices & ~(std::uint64_t{1} << device));
  }
  txn.set(state.processes[scheduler].exited, true);
  reap(txn, scheduler);
}

Index supply_host(Txn& txn) {
  State& state = txn.state();
  if (state.stand_in_host == 0) {
    txn.set(state.stand_in_host,
            add_process(txn, {.name = "stand-in host", .role = Role::kStandIn}));
    if (state.stand_in_host == 0) return 0;
  }
  for (std::uint32_t device = 0; device < state.settings.device_count; ++device) {
    if (!open_device(txn, state.stand_in_host, device)) return 0;
    txn.commit();
  }
  return state.stand_in_host;
}

bool make_device_process(Txn& txn, Index process, Index host) {
  // The supplied group belongs to the supplied host, whichever host the process has.
  const Index supplied = supply_host(txn);
  if (supplied == 0) return false;
  txn.set(txn.state().processes[process].host, host != 0 ? host : supplied);
  return join_supplied_group(txn, process);
}

void await_reaping(Txn& txn) {
  State& state = txn.state();
  // Ids mean nothing to a process in a namespace of its own.
  if (txn.rig().settings().lockstep || txn.caller().task == 0 || txn.process().pid != getpid())
    return;
  const auto has_died = [](const Process& other) {
    return other.role == Role::kProgram &&
           (other.dying || (kill(other.pid, 0) != 0 && errno == ESRCH));
  };
  while (find_in(state.processes, state.live_processes, has_died) != 0) {
    wait(txn, state.topology, kNever, {"what a dead process held to be freed"});
  }
}

void await_removal(Txn& txn, Ref process) {
  WaitPoint& point = txn.state().topology;
  while (txn.state().processes.holds(process)) {
    const std::uint32_t seen = point.changes;
    point.wanted = true;
    point.sleeping = 1;
    txn.without_lock([&] { futex_wait(point.changes, seen); });
  }
}

void reap(Txn& txn, Index process) {
  State& state = txn.state();
  txn.set(state.processes[process].dying, true);
  txn.commit();

  // This also finds a scheduler that its host died while closing.
  const auto is_own_scheduler = [&](const Process& other) {
    return other.role == Role::kAicpu && other.host == process;
  };
  while (const Index scheduler = find_in(state.processes, state.live_processes, is_own_scheduler)) {
    if (state.processes[process].exited) txn.set(state.processes[scheduler].exited, true);
    reap(txn, scheduler);
  }
  for (std::uint32_t device = 0; device < state.settings.device_count; ++device) {
    close_port(txn, process, device);
  }
  while (const Index subscription = state.processes[process].subscriptions.head) {
    remove_subscription(txn, subscription);
    txn.end_step();
  }
  close_streams(txn, process);
  splice(txn, state.mbufs, state.processes[process].trash, state.processes[process].dump_chunks);
  splice(txn, state.mbufs, state.processes[process].trash, state.processes[process].op_runs);
  txn.notify(state.dump_bell);
  free_queues(txn, process);
  free_mbufs(txn, process);
  close_pools(txn, process);
  leave_groups(txn, process);
  // Last, because in lockstep a dead task that still has the turn keeps all others waiting.
  remove_tasks(txn, process);
  remove_process(txn, process);
}

}  // namespace npurig::device
