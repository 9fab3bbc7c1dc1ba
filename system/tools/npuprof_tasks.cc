#include "system/tools/npuprof_tasks.h"

#include <algorithm>
#include <tuple>

namespace npurig::prof {
namespace {

constexpr auto kEarlier = [](const auto& a, const auto& b) {
  return std::pair(a.thread, a.time) < std::pair(b.thread, b.time);
};

// The records that the span's thread wrote during it, ends included.
template <class Records>
auto during(Records& records, const HostSpan& span) {
  const auto first = std::partition_point(records.begin(), records.end(), [&](const auto& record) {
    return std::pair(record.thread, record.time) < std::pair(span.thread, span.begin);
  });
  auto last = first;
  while (last != records.end() && last->thread == span.thread && last->time <= span.end) ++last;
  return std::span(first, last);
}

std::uint64_t id_of(std::uint64_t device, std::uint64_t stream, std::uint16_t task) {
  return device << 48 | stream << 16 | task;
}

}  // namespace

HostTasks::HostTasks(Reader& reader) {
  const auto host = reader.sources().find(kHostDevice);
  if (host == reader.sources().end()) return;
  clock_ = host->second.clock;
  using Slice = Reader::Slice;
  reader.for_each<TaskTrack>(
      kHostDevice, Content::kTaskTracks, [&](const TaskTrack& track, const Slice& slice) {
        tasks_.push_back({track.head.thread, track.device, track.stream,
                          static_cast<std::uint16_t>(track.task), slice.lifetime, track.time,
                          track.task_type, track.kernel_name});
      });
  reader.for_each<NodeInfo>(kHostDevice, Content::kNodes, [&](const NodeInfo& node, const Slice&) {
    ops_.push_back({node.head.thread, node.core_type, node.time, node.op_name, node.op_type,
                    node.blocks, node.mix_ratio, node.hf32 == 1});
  });
  reader.for_each<TensorInfo>(
      kHostDevice, Content::kTensors, [&](const TensorInfo& info, const Slice& slice) {
        if (info.count > info.tensors.size()) {
          return reader.losses().skip(slice.name, "more tensors than a record holds");
        }
        const ByteView entries = std::as_bytes(std::span(info.tensors).first(info.count));
        tensors_.push_back({info.head.thread, info.time, tensors_.size(), info.op_name,
                            &*tensor_lists_.emplace(text_of(entries)).first});
      });
  std::sort(tasks_.begin(), tasks_.end(), kEarlier);
  std::sort(ops_.begin(), ops_.end(), kEarlier);
  std::sort(tensors_.begin(), tensors_.end(), [](const Tensors& a, const Tensors& b) {
    return std::tie(a.thread, a.time, a.order) < std::tie(b.thread, b.time, b.order);
  });
  by_id_.reserve(tasks_.size());
  for (const HostTask& task : tasks_) {
    by_id_.emplace_back(id_of(task.device, task.stream, task.task), &task);
  }
  std::sort(by_id_.begin(), by_id_.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first, a.second->time) < std::pair(b.first, b.second->time);
  });
}

void HostTasks::add_launch(const HostSpan& launch) {
  for (HostTask& task : during(tasks_, launch)) {
    if (launch.end - launch.begin < task.launch.end - task.launch.begin) task.launch = launch;
  }
}

void HostTasks::add_model_span(const HostSpan& span) {
  for (HostTask& task : during(tasks_, span)) {
    if (span.end - span.begin >= task.model_ticks) continue;
    task.model = span.item;
    task.model_ticks = span.end - span.begin;
  }
}

const HostTask* HostTasks::find(std::uint32_t device, std::uint32_t stream, std::uint16_t task,
                                std::uint64_t begin_ns) const {
  const std::uint64_t id = id_of(device, stream, task);
  const auto first = std::partition_point(by_id_.begin(), by_id_.end(),
                                          [&](const auto& entry) { return entry.first < id; });
  if (first == by_id_.end() || first->first != id) return nullptr;
  auto last = first;
  // Doubling keeps the search short, since an id is rarely used more than a few times.
  for (std::ptrdiff_t stride = 1; stride > 0;) {
    const bool fits = stride < by_id_.end() - last && last[stride].first == id &&
                      clock_.time_ns(last[stride].second->time) <= begin_ns;
    if (fits) last += stride;
    stride = fits ? stride * 2 : stride / 2;
  }
  return last->second;
}

const HostOp* HostTasks::op_of(const HostTask& task) const {
  if (!task.launched()) return nullptr;
  const auto ops = during(ops_, task.launch);
  if (ops.empty()) return nullptr;
  // A launch that ends just as the next one begins also holds a neighbour's description.
  const auto named = std::ranges::find(ops, task.launch.item, &HostOp::name);
  return named == ops.end() ? &ops.front() : &*named;
}

std::vector<TensorEntry> HostTasks::tensors_of(const HostTask& task, std::uint64_t op_name) const {
  std::vector<TensorEntry> entries;
  if (!task.launched()) return entries;
  for (const Tensors& record : during(tensors_, task.launch)) {
    if (record.op_name != op_name) continue;
    for (std::size_t at = 0; at < record.entries->size(); at += sizeof(TensorEntry)) {
      entries.push_back(load<TensorEntry>(record.entries->data() + at));
    }
  }
  return entries;
}

}  // namespace npurig::prof
