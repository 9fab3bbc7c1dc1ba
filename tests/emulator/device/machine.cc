#include "tests/emulator/device/machine.h"

#include <map>

#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using device::Index;
using device::State;
using device::Txn;

// Throws unless the links agree with each other and with the size.
template <class Table>
std::vector<Index> members(const Table& table, const device::List& list) {
  std::vector<Index> rows;
  for (Index row = list.head; row != 0; row = table[row].next) {
    if (table[row].previous != (rows.empty() ? 0 : rows.back()) || rows.size() == list.size) {
      throw std::runtime_error("a list is badly linked");
    }
    rows.push_back(row);
  }
  if (rows.size() != list.size || list.tail != (rows.empty() ? 0 : rows.back())) {
    throw std::runtime_error("a list has the wrong size or tail");
  }
  return rows;
}

// Throws if a row is neither in use nor on a free list.
template <class Table>
std::size_t count_in_use(const Table& table) {
  std::size_t in_use = 0;
  for (Index row = 1; row <= table.rows_touched; ++row) in_use += table[row].in_use() ? 1 : 0;
  std::size_t free = members(table, table.resting).size();
  for (Index row = table.reusable; row != 0 && free <= table.rows_touched; row = table[row].next)
    ++free;
  if (in_use + free != table.rows_touched) throw std::runtime_error("a table has lost a row");
  return in_use;
}

void check_blocks(const State& state, const std::map<Index, std::uint32_t>& references) {
  std::map<Index, std::uint64_t> charged;
  std::size_t accounted = members(state.blocks, state.quarantine).size() + references.size();
  for (const Index head : state.free_blocks) {
    for (Index row = head; row != 0; row = state.blocks[row].next) ++accounted;
  }
  if (accounted != state.blocks.rows_touched) throw std::runtime_error("a block is lost");
  for (const auto& [row, count] : references) {
    if (state.blocks[row].references != count)
      throw std::runtime_error("a reference count is wrong");
    charged[state.blocks[row].budget] += state.blocks[row].size_bytes;
  }
  for (Index row = 1; row <= state.budgets.rows_touched; ++row) {
    const device::Budget& budget = state.budgets[row];
    if (budget.in_use()) charged[budget.parent] += budget.limit_bytes;
  }
  for (Index row = 1; row <= state.budgets.rows_touched; ++row) {
    if (state.budgets[row].used_bytes != charged[row])
      throw std::runtime_error("a budget is wrong");
  }
}

void check_mbufs(const State& state) {
  std::map<Index, std::uint32_t> references;
  std::size_t reachable = 0;
  const auto count = [&](const device::List& list) {
    for (const Index head : members(state.mbufs, list)) {
      for (Index row = head; row != 0; row = state.mbufs[row].chain_next) {
        ++references[state.mbufs[row].block];
        ++reachable;
      }
    }
  };
  for (const Index process : members(state.processes, state.live_processes)) {
    count(state.processes[process].mbufs);
    count(state.processes[process].trash);
    count(state.processes[process].dump_chunks);
    count(state.processes[process].op_runs);
    for (const Index queue : members(state.queues, state.processes[process].queues)) {
      count(state.queues[queue].entries);
    }
  }
  if (reachable != count_in_use(state.mbufs)) throw std::runtime_error("an mbuf is unreachable");
  check_blocks(state, references);
}

}  // namespace

Machine::Machine(const device::Settings& settings)
    : rig_(must(device::Rig::create_private(settings))), reaper_{.rig = *rig_} {
  Txn txn(reaper_);
  reaper_.process = add_process(txn, {.name = "reaper", .role = device::Role::kDaemon});
}

device::Caller& Machine::add_host(std::int32_t pid) {
  device::Caller& caller = callers_.emplace_back(device::Caller{.rig = *rig_});
  {
    Txn txn(caller);
    caller.process = add_process(txn, {.name = "host", .pid = pid, .role = device::Role::kActor});
    caller.task = add_task(txn, caller.process, device::Side::kHost, {.actor = "host"});
    open_device(txn, caller.process, 0);
  }
  init_queues(caller, 0);
  return caller;
}

void Machine::reap(const device::Caller& dead) {
  Txn txn(reaper_);
  if (state().processes[dead.process].in_use()) device::reap(txn, dead.process);
  resume(txn);
}

std::string Machine::inconsistency() const {
  device::Caller observer{.rig = *rig_};
  const Txn txn(observer);
  try {
    check_mbufs(state());
    (void)leftovers();
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::string Machine::leftovers() const {
  const State& all = state();
  const std::map<std::string, std::size_t> counts{
      {"processes", count_in_use(all.processes) - 1},
      {"tasks", count_in_use(all.tasks)},
      {"mbufs", count_in_use(all.mbufs)},
      {"queues", count_in_use(all.queues)},
      {"groups", count_in_use(all.groups)},
      {"members", count_in_use(all.members)},
      {"ports", count_in_use(all.ports)},
      {"event groups", count_in_use(all.event_groups)},
      {"listeners", count_in_use(all.listeners)},
      {"events", count_in_use(all.events)},
      {"grants", count_in_use(all.grants)},
      {"subscriptions", count_in_use(all.subscriptions)},
      {"routes", count_in_use(all.routes)},
      {"streams", count_in_use(all.streams)},
      {"stream events", count_in_use(all.stream_events)},
      {"work", count_in_use(all.work)},
      {"budgets", count_in_use(all.budgets) - (all.devices[0].memory == 0 ? 0 : 1) -
                      (all.host_memory == 0 ? 0 : 1)}};
  std::string text;
  for (const auto& [name, count] : counts) {
    if (count != 0) text += fmt::format("{} {}; ", count, name);
  }
  return text;
}

std::vector<std::string> Machine::findings() const {
  std::vector<std::string> kinds;
  kinds.reserve(state().finding_count);
  for (std::size_t i = 0; i < state().finding_count; ++i)
    kinds.emplace_back(state().findings[i].kind.view());
  return kinds;
}

QueueAttr queue_of_depth(unsigned depth) { return {.name = "queue", .depth = depth}; }

drvError_t send(device::Caller& caller, std::uint32_t queue, std::string bytes, int timeout_ms) {
  const iovec_info segment{bytes.data(), bytes.size()};
  return enqueue_copy(caller, {0, queue}, {.segments = {&segment, 1}}, timeout_ms);
}

std::string receive(device::Caller& caller, std::uint32_t queue, int timeout_ms) {
  std::uint64_t length = 0;
  drvError_t code = peek_length(caller, {0, queue}, length, timeout_ms);
  std::string bytes(length, '\0');
  const iovec_info segment{bytes.data(), bytes.size()};
  if (code == DRV_ERROR_NONE)
    code = dequeue_copy(caller, {0, queue}, {.segments = {&segment, 1}}, 0);
  return code == DRV_ERROR_NONE ? bytes : std::to_string(code);
}

}  // namespace npurig::test
