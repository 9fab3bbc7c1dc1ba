#include "system/profiling/model_report.h"

#include <algorithm>

#include "system/tensor/data_type.h"

namespace npurig::profiling {
namespace {

using prof::Content;

constexpr std::uint32_t kNullFormat = 42;
constexpr auto kUndefinedType = static_cast<std::uint32_t>(DataType::kUndefined);
constexpr auto kLastType = static_cast<std::uint32_t>(DataType::kHifloat4Scale);

void add_side(std::span<const std::optional<TensorDescription>> tensors, std::uint32_t is_output,
              std::vector<prof::TensorEntry>& entries) {
  const std::size_t before = entries.size();
  for (const auto& tensor : tensors) {
    if (!tensor) continue;
    prof::TensorEntry entry{is_output, tensor->format,
                            tensor->data_type <= kLastType ? tensor->data_type : kUndefinedType};
    for (std::size_t axis = 0; axis < std::min(tensor->shape.size(), entry.shape.size()); ++axis) {
      entry.shape[axis] = static_cast<std::uint32_t>(tensor->shape[axis]);
    }
    entries.push_back(entry);
  }
  if (entries.size() == before) entries.push_back({is_output, kNullFormat, kUndefinedType});
}

}  // namespace

std::vector<prof::TensorInfo> tensor_records(const OpDescription& op, std::uint64_t name_hash,
                                             std::uint32_t thread) {
  std::vector<prof::TensorEntry> entries;
  add_side(op.inputs, 0, entries);
  add_side(op.outputs, 1, entries);
  prof::TensorInfo blank{.time = op.launch_end, .op_name = name_hash};
  blank.head.thread = thread;
  return prof::pack_tensors(entries, blank);
}

std::uint64_t report_model(Reporter& reporter, const ModelDescription& model) {
  std::uint64_t lost = 0;
  const auto send = [&](Content content, auto record) {
    record.head.thread = model.thread;
    if (!reporter.report(content, prof::Lifetime::kUnaging, object_bytes(record))) ++lost;
  };
  // The events lie just outside all launches, which is what tells a reader the ops' model.
  std::uint64_t first = model.ops.empty() ? reporter.now() : model.ops.front().launch_begin;
  std::uint64_t last = first;
  for (const OpDescription& op : model.ops) {
    first = std::min(first, op.launch_begin);
    last = std::max(last, op.launch_end);
  }
  const auto send_event = [&](std::uint64_t time) {
    send(Content::kCalls, prof::Call{.head = {.level = prof::kModelLevel, .type = kModelLoadType},
                                     .begin = time,
                                     .end = prof::Call::kEvent,
                                     .item = model.id});
  };

  send_event(first - std::min<std::uint64_t>(first, 1));
  send(Content::kGraphIds, prof::GraphIdMap{.time = first,
                                            .model_name = reporter.hash(model.name),
                                            .graph = model.graph_id(),
                                            .model = model.id});
  for (const OpDescription& op : model.ops) {
    const std::uint64_t name = reporter.hash(op.name);
    send(Content::kCalls, prof::Call{.head = {.level = prof::kNodeLevel, .type = kLaunchType},
                                     .begin = op.launch_begin,
                                     .end = op.launch_end,
                                     .item = name});
    send(Content::kNodes, prof::NodeInfo{.time = op.launch_end,
                                         .op_name = name,
                                         .core_type = op.core_type,
                                         .op_type = reporter.hash(op.type),
                                         .blocks = op.blocks});
    for (const auto& record : tensor_records(op, name, model.thread)) {
      send(Content::kTensors, record);
    }
  }
  send_event(last + 1);
  return lost;
}

}  // namespace npurig::profiling
