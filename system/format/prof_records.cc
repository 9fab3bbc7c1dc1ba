#include "system/format/prof_records.h"

namespace npurig::prof {
namespace {

// In the order of the enum.
constexpr auto kContents = std::to_array<ContentInfo>({
    {Content::kCalls, "api_event.data", sizeof(Call), false},
    {Content::kTaskTracks, "compact.task_track", sizeof(TaskTrack), false},
    {Content::kNodes, "compact.node_basic_info", sizeof(NodeInfo), false},
    {Content::kTensors, "additional.tensor_info", sizeof(TensorInfo), false},
    {Content::kGraphIds, "additional.graph_id_map", sizeof(GraphIdMap), false},
    {Content::kStamps, "additional.msproftx", sizeof(Stamp), false},
    {Content::kTypeNames, "additional.type_info_dic", 0, false},
    {Content::kHashes, "additional.hash_dic", 0, false},
    {Content::kStepMarks, "ts_track.data", sizeof(StepMark), true},
    {Content::kTaskLogs, "stars_soc.data", sizeof(TaskLog), true},
    {Content::kHwtsTaskLogs, "hwts.data", sizeof(TaskLog), true},
});

}  // namespace

std::string_view level_name(std::uint16_t level) {
  switch (level) {
    case 30000: return "pytorch_tx";
    case 25000: return "pta";
    case kStampLevel: return "msproftx";
    case kAclLevel: return "acl";
    case kModelLevel: return "model";
    case kNodeLevel: return "node";
    case 6000: return "aicpu";
    case 5500: return "communication";
    case kRuntimeLevel: return "runtime";
    case 4500: return "prof";
    case 4000: return "dpu";
    case 3000: return "aic";
    default: return {};
  }
}

std::uint64_t hash_of(std::string_view text) {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const char letter : text) {
    const auto term = static_cast<std::uint32_t>(int{static_cast<signed char>(letter)});
    high = high * 29 + term;
    low = low * 131 + term;
  }
  return std::uint64_t{high} << 32 | low;
}

std::span<const ContentInfo> contents() { return kContents; }

const ContentInfo& info(Content content) { return kContents.at(static_cast<std::size_t>(content)); }

}  // namespace npurig::prof
