// Memory groups: the sets of processes that share mbufs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/ascend_hal.h"
#include "emulator/device/txn.h"

namespace npurig::device {

drvError_t create_group(Caller& caller, std::string_view name, const GroupCfg& config);

// For a pid other than the caller's, waits until that process attaches.
drvError_t add_to_group(Caller& caller, std::string_view name, std::int32_t pid,
                        GroupShareAttr rights);

drvError_t attach_to_group(Caller& caller, std::string_view name, int timeout_ms);

struct GroupSummary {
  std::string name;
  int id = 0;
  std::uint64_t size_bytes = 0;
  std::vector<GrpQueryGroupInfo> members;
};

std::optional<GroupSummary> summarize_group(Caller& caller, std::string_view name);
std::optional<GroupSummary> summarize_group_of(Caller& caller, std::int32_t pid);

// Attaches `process` to the group that the rig supplies to device processes.
bool join_supplied_group(Txn& txn, Index process);

// Ends the memberships, invitations and empty groups of a process that is being reaped.
void leave_groups(Txn& txn, Index process);

}  // namespace npurig::device
