// Driver calls for memory groups.
#include <algorithm>
#include <cstring>

#include "emulator/device/memory_groups.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr int kLongestAttachMs = 10'000;

// Empty if the name is missing or too long.
std::string_view group_name(const char* name) {
  const std::size_t length = name == nullptr ? 0 : strnlen(name, BUFF_GRP_NAME_LEN);
  return length == BUFF_GRP_NAME_LEN ? std::string_view() : std::string_view(name, length);
}

template <class Element>
int answer(std::span<const Element> elements, void* out, unsigned int* out_bytes) {
  copy_bytes(std::as_bytes(elements), static_cast<std::byte*>(out));
  *out_bytes = static_cast<unsigned>(elements.size_bytes());
  return DRV_ERROR_NONE;
}

template <class Element>
int answer_one(const Element& element, void* out, unsigned int* out_bytes) {
  return answer(std::span(&element, 1), out, out_bytes);
}

int query_groups_of(device::Caller& caller, int pid, void* out, unsigned int* out_bytes) {
  const std::optional<device::GroupSummary> group = summarize_group_of(caller, pid);
  if (!group) return answer<GrpQueryGroupsOfProcInfo>({}, out, out_bytes);
  GrpQueryGroupsOfProcInfo info{
      .groupName = {},
      .attr = std::ranges::find(group->members, pid, &GrpQueryGroupInfo::pid)->attr};
  group->name.copy(info.groupName, sizeof info.groupName - 1);
  return answer_one(info, out, out_bytes);
}

}  // namespace

int Behaviour::halGrpCreate(const char* name, GroupCfg* config) {
  const std::string_view text = group_name(name);
  if (text.empty() || text.find('/') != std::string_view::npos || config == nullptr ||
      config->maxMemSize > device::kArenaBytes >> 10 ||
      (config->cacheAllocFlag == 1 && config->maxMemSize == 0)) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return create_group(client_, text, *config);
}

int Behaviour::halGrpAddProc(const char* name, int pid, GroupShareAttr rights) {
  if (group_name(name).empty() || rights.read == 0 || rights.write == 0 || rights.alloc == 0) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return add_to_group(client_, group_name(name), pid, rights);
}

int Behaviour::halGrpAttach(const char* name, int timeout_ms) {
  const int shortest_ms = client_.side == device::Side::kHost ? 1 : 0;
  if (group_name(name).empty() || timeout_ms < shortest_ms || timeout_ms > kLongestAttachMs) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return attach_to_group(client_, group_name(name), timeout_ms);
}

int Behaviour::halGrpQuery(GroupQueryCmdType command, void* in, unsigned int /*in_bytes*/,
                           void* out, unsigned int* out_bytes) {
  if (in == nullptr || out == nullptr || out_bytes == nullptr) return DRV_ERROR_INVALID_VALUE;
  if (command >= GRP_QUERY_CMD_MAX) return DRV_ERROR_NOT_SUPPORT;
  if (command == GRP_QUERY_GROUPS_OF_PROCESS) {
    return query_groups_of(client_, load<GrpQueryGroupsOfProc>(in).pid, out, out_bytes);
  }
  const auto group = summarize_group(client_, group_name(static_cast<const char*>(in)));
  if (!group) return DRV_ERROR_INVALID_VALUE;
  if (command == GRP_QUERY_GROUP) return answer<GrpQueryGroupInfo>(group->members, out, out_bytes);
  if (command == GRP_QUERY_GROUP_ID)
    return answer_one(GrpQueryGroupIdInfo{group->id}, out, out_bytes);
  // All groups share the arena, so each one's range is the whole of it.
  return answer_one(
      GrpQueryGroupAddrInfo{.addr = reinterpret_cast<std::uintptr_t>(client_.rig.arena()),
                            .size = device::kArenaBytes},
      out, out_bytes);
}

}  // namespace npurig::emulator
