#include "system/profiling/reporter.h"

#include <array>

namespace npurig::profiling {
namespace {

using prof::kAclLevel;
using prof::kModelLevel;
using prof::kNodeLevel;

struct TypeName {
  std::uint16_t level;
  std::uint32_t type;
  std::string_view name;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {kAclLevel, 0xA0001, "isGraphNeedRebuild"},
    {kAclLevel, 0xA0002, "RemoveGraph"},
    {kAclLevel, 0xA0003, "AddGraph"},
    {kAclLevel, 0xA0004, "BuildGraph"},
    {kAclLevel, 0xA0005, "RunGraphAsync"},
    {kAclLevel, 0xA0006, "GEInitialize"},
    {kAclLevel, 0xA0007, "GEFinalize"},
    {kModelLevel, 0, "graph_id_map"},
    {kModelLevel, kModelExecuteType, "ModelExecute"},
    {kModelLevel, kModelLoadType, "ModelLoad"},
    {kModelLevel, 3, "InputCopy"},
    {kModelLevel, 4, "OutputCopy"},
    {kModelLevel, 7, "logic_stream_info"},
    {kModelLevel, 8, "model_exeom"},
    {kNodeLevel, 0, "node_basic_info"},
    {kNodeLevel, 1, "tensor_info"},
    {kNodeLevel, 2, "fusion_op_info"},
    {kNodeLevel, 4, "context_id_info"},
    {kNodeLevel, kLaunchType, "launch"},
    {kNodeLevel, 6, "task_memory_info"},
    {kNodeLevel, 8, "AicpuHostCompute"},
    {kNodeLevel, 9, "node_attr_info"},
    {kNodeLevel, 11, "static_op_mem"},
    {kNodeLevel, 0x10001, "InferShape"},
    {kNodeLevel, 0x10002, "CompatibleInferShape"},
    {kNodeLevel, 0x10003, "Tiling"},
    {kNodeLevel, 0x10004, "CompatibleTiling"},
    {kNodeLevel, 0x10005, "StreamSync"},
    {kNodeLevel, kStepInfoType, "step_info"},
});

}  // namespace

Result<> name_types(Reporter& reporter) {
  for (const auto& [level, type, name] : kTypeNames) {
    if (const Result<> named = reporter.name_type(level, type, name); !named) {
      return fail_in(fmt::format("cannot register the type {}", name), named.error());
    }
  }
  return {};
}

}  // namespace npurig::profiling
