#include "emulator/device/memory_groups.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>

#include "emulator/device/blocks.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

constexpr std::string_view kSuppliedGroupName = "npurig_device";
constexpr std::uint64_t kSmallestGroupBytes = 256 << 20;

Index group_named(const State& state, std::string_view name) {
  return find_in(state.groups, state.live_groups,
                 [&](const MemoryGroup& group) { return group.name.view() == name; });
}

Index group_made_by(const State& state, Index process) {
  return find_in(state.groups, state.live_groups,
                 [&](const MemoryGroup& group) { return group.creator == process; });
}

Index member_with(const State& state, std::int32_t pid) {
  return find_in(state.members, state.live_members,
                 [&](const Member& member) { return member.pid == pid; });
}

Index add_group(Txn& txn, std::string_view name, Index creator, std::uint64_t size_bytes,
                std::uint32_t add_timeout_s) {
  State& state = txn.state();
  const Index budget = open_budget(txn, size_bytes);
  const Index index = budget == 0 ? 0 : acquire(txn, state.groups);
  if (index == 0) {
    if (budget != 0) close_budget(txn, budget);
    return 0;
  }
  MemoryGroup& group = state.groups[index];
  zero_fields(group);
  group.name.assign(name);
  group.creator.initialize(creator);
  group.budget.initialize(budget);
  group.add_timeout_s.initialize(add_timeout_s);
  push_back(txn, state.groups, state.live_groups, index);
  return index;
}

void remove_group_if_unused(Txn& txn, Index index) {
  State& state = txn.state();
  if (state.groups[index].members != 0 || state.groups[index].creator != 0) return;
  close_budget(txn, state.groups[index].budget);
  unlink(txn, state.groups, state.live_groups, index);
  release(txn, state.groups, index);
}

Index add_member(Txn& txn, Index group, std::int32_t pid, GroupShareAttr rights,
                 MemberState initial) {
  State& state = txn.state();
  const Index index = acquire(txn, state.members);
  if (index == 0) return 0;
  Member& member = state.members[index];
  member.group.initialize(group);
  member.pid.initialize(pid);
  member.inviter.initialize(txn.caller().process);
  member.rights.initialize(std::bit_cast<std::uint32_t>(rights));
  member.state.initialize(initial);
  push_back(txn, state.members, state.live_members, index);
  txn.add(state.groups[group].members, 1);
  txn.notify(state.topology);
  return index;
}

void remove_member(Txn& txn, Index index) {
  State& state = txn.state();
  const Index group = state.members[index].group;
  unlink(txn, state.members, state.live_members, index);
  release(txn, state.members, index);
  txn.subtract(state.groups[group].members, 1);
  remove_group_if_unused(txn, group);
  txn.notify(state.topology);
}

void attach(Txn& txn, Index process, Index member) {
  State& state = txn.state();
  txn.set(state.members[member].state, MemberState::kAttached);
  txn.set(state.processes[process].memory, state.groups[state.members[member].group].budget);
  txn.notify(state.topology);
}

drvError_t await_attachment(Txn& txn, Index member) {
  State& state = txn.state();
  const Ref ref = state.members.ref(member);
  const std::int64_t timeout_s = state.groups[state.members[member].group].add_timeout_s;
  const Nanos deadline = txn.rig().deadline_after(timeout_s * 1000);
  // A member that is gone has attached and ended, or has ended while it was attaching.
  while (state.members.holds(ref) && state.members[member].state == MemberState::kInvited) {
    if (!wait(txn, state.topology, deadline,
              {.reason = "the added process to call halGrpAttach"})) {
      remove_member(txn, member);
      return DRV_ERROR_SOCKET_CONNECT;
    }
  }
  return DRV_ERROR_NONE;
}

std::optional<GroupSummary> summarize(const State& state, Index index) {
  if (index == 0) return std::nullopt;
  const MemoryGroup& group = state.groups[index];
  GroupSummary summary{.name = std::string(group.name.view()),
                       .id = static_cast<int>(index),
                       .size_bytes = state.budgets[group.budget].limit_bytes};
  for_each_in(state.members, state.live_members, [&](const Member& member) {
    if (member.group != index) return;
    summary.members.push_back({member.pid, std::bit_cast<GroupShareAttr>(member.rights.get())});
  });
  return summary;
}

}  // namespace

drvError_t create_group(Caller& caller, std::string_view name, const GroupCfg& config) {
  Txn txn(caller);
  const State& state = txn.state();
  if (group_made_by(state, caller.process) != 0 || member_with(state, txn.process().pid) != 0) {
    return DRV_ERROR_REPEATED_INIT;
  }
  if (group_named(state, name) != 0) return DRV_ERROR_GROUP_EXIST;
  std::uint64_t size_bytes = config.maxMemSize == 0 ? kArenaBytes : config.maxMemSize << 10;
  if (config.cacheAllocFlag == 0) size_bytes = std::max(size_bytes, kSmallestGroupBytes);
  const std::uint32_t timeout_s = std::clamp(config.addGrpTimeout, 3U, 100U);
  const Index group = add_group(txn, name, caller.process, size_bytes, timeout_s);
  if (group == 0) return DRV_ERROR_IOCRL_FAIL;
  txn.set(txn.state().budgets[state.groups[group].budget].private_handles,
          config.privMbufFlag == BUFF_ENABLE_PRIVATE_MBUF);
  return DRV_ERROR_NONE;
}

drvError_t add_to_group(Caller& caller, std::string_view name, std::int32_t pid,
                        GroupShareAttr rights) {
  const bool exists = pid > 0 && (kill(pid, 0) == 0 || errno != ESRCH);
  Txn txn(caller);
  const State& state = txn.state();
  if (member_with(state, pid) != 0) return DRV_ERROR_REPEATED_INIT;
  const Index own_member = member_with(state, txn.process().pid);
  const Member& self = state.members[own_member];
  const Index own_group = own_member != 0 ? self.group.get() : group_made_by(state, caller.process);
  const Index group = group_named(state, name);
  if (own_group == 0 || (group != 0 && group != own_group)) return DRV_ERROR_INVALID_VALUE;
  const bool may_add = txn.process().memory == 0
                           ? state.groups[own_group].creator == caller.process
                           : std::bit_cast<GroupShareAttr>(self.rights.get()).admin != 0;
  if (group == 0 || !exists || !may_add) return DRV_ERROR_IOCRL_FAIL;

  const bool is_self = pid == txn.process().pid;
  const Index member =
      add_member(txn, group, pid, rights, is_self ? MemberState::kAdded : MemberState::kInvited);
  if (member == 0) return DRV_ERROR_IOCRL_FAIL;
  return is_self ? DRV_ERROR_NONE : await_attachment(txn, member);
}

drvError_t attach_to_group(Caller& caller, std::string_view name, int timeout_ms) {
  Txn txn(caller);
  State& state = txn.state();
  const Nanos deadline = caller.rig.deadline_after(timeout_ms);
  while (true) {
    if (txn.process().memory != 0) return DRV_ERROR_INVALID_VALUE;
    const Index group = group_named(state, name);
    const Index member = member_with(state, txn.process().pid);
    if (member != 0 && state.members[member].group == group) {
      attach(txn, caller.process, member);
      return DRV_ERROR_NONE;
    }
    if (group != 0 && state.groups[group].creator == caller.process) return DRV_ERROR_IOCRL_FAIL;
    if (!wait(txn, state.topology, deadline, {.reason = "a member to call halGrpAddProc"})) {
      return DRV_ERROR_SOCKET_ACCEPT;
    }
  }
}

std::optional<GroupSummary> summarize_group(Caller& caller, std::string_view name) {
  const Txn txn(caller);
  return summarize(txn.state(), group_named(txn.state(), name));
}

std::optional<GroupSummary> summarize_group_of(Caller& caller, std::int32_t pid) {
  const Txn txn(caller);
  const Index member = member_with(txn.state(), pid);
  return summarize(txn.state(), member == 0 ? 0 : txn.state().members[member].group.get());
}

bool join_supplied_group(Txn& txn, Index process) {
  State& state = txn.state();
  Index group = group_named(state, kSuppliedGroupName);
  if (group == 0) group = add_group(txn, kSuppliedGroupName, state.stand_in_host, kArenaBytes, 3);
  if (group == 0) return false;
  const Index member =
      add_member(txn, group, state.processes[process].pid,
                 {.admin = 0, .read = 1, .write = 1, .alloc = 1}, MemberState::kAdded);
  if (member != 0) attach(txn, process, member);
  return member != 0;
}

void leave_groups(Txn& txn, Index process) {
  State& state = txn.state();
  const std::int32_t pid = state.processes[process].pid;
  const auto ends_with_process = [&](const Member& member) {
    return member.pid == pid ||
           (member.inviter == process && member.state == MemberState::kInvited);
  };
  while (const Index member = find_in(state.members, state.live_members, ends_with_process)) {
    remove_member(txn, member);
    txn.end_step();
  }
  if (const Index group = group_made_by(state, process)) {
    txn.set(state.groups[group].creator, 0);
    remove_group_if_unused(txn, group);
  }
  txn.commit();
}

}  // namespace npurig::device
