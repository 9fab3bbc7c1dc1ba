#include "system/debugger/inventory.h"

#include <algorithm>
#include <map>
#include <set>

#include "system/base/parallel.h"
#include "system/base/text.h"

namespace npurig::debugger {
namespace {

std::uint32_t iteration_of(Stage stage, std::uint32_t iteration) {
  return stage == Stage::kInit ? kInitIteration : iteration;
}

// Only a raw file has to be opened for this.
Result<std::vector<FoundTensor>> tensors_in(const ListedFile& listed) {
  const FileName& name = listed.name;
  if (name.kind != FileKind::kRaw) {
    return std::vector<FoundTensor>{{&listed, name.node, {name.is_output, name.slot}, name.time}};
  }
  NPURIG_ASSIGN(const TensorFile file, TensorFile::open(listed));
  std::vector<FoundTensor> tensors;
  for (const SlotId slot : file.slots())
    tensors.push_back({&listed, file.node(), slot, file.time()});
  return tensors;
}

}  // namespace

TensorId FoundTensor::id() const {
  const Position& position = file->position;
  return {.node_name = node,
          .slot = slot.index,
          .iteration = iteration_of(position.stage, position.iteration),
          .rank_id = position.rank,
          .graph_id = position.graph,
          .is_output = slot.is_output};
}

void mark_superseded(std::span<FoundTensor* const> tensors, bool every_run) {
  const auto is_raw = [](const FoundTensor* tensor) {
    return tensor->file->name.kind == FileKind::kRaw;
  };
  if (every_run && (std::ranges::all_of(tensors, is_raw) || std::ranges::none_of(tensors, is_raw)))
    return;
  const auto group = [](const FoundTensor* tensor) {
    return std::tuple<const Position&, SlotId, std::string_view, std::string_view>(
        tensor->file->position, tensor->slot, without_scope(tensor->node),
        tensor->file->folder->net);
  };
  // A .npy file has no scope, so it stands for a raw file of the same run.
  const auto run = [&](const FoundTensor* tensor) {
    const dump::TaskId task = tensor->file->name.task.value_or(dump::TaskId{});
    return std::tuple(std::hash<std::string_view>()(without_scope(tensor->node)), tensor->time,
                      task.task, task.stream);
  };
  std::vector<std::pair<decltype(run(nullptr)), FoundTensor*>> order;
  order.reserve(tensors.size());
  for (FoundTensor* tensor : tensors) order.emplace_back(run(tensor), tensor);
  std::ranges::sort(order, std::greater(), [](const auto& entry) {
    return std::tie(entry.first, entry.second->file->name.kind, entry.second->file);
  });

  std::map<decltype(group(nullptr)), decltype(run(nullptr))> converted;
  std::set<std::pair<decltype(group(nullptr)), std::string_view>> seen;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto& [key, tensor] = order[i];
    if (i > 0 && std::get<0>(key) != std::get<0>(order[i - 1].first)) {
      converted.clear();
      seen.clear();
    }
    if (tensor->file->name.kind == FileKind::kNpy) converted[group(tensor)] = key;
    if (tensor->file->name.kind == FileKind::kRaw) {
      const auto copy = converted.find(group(tensor));
      tensor->is_superseded = copy != converted.end() && (copy->second == key || !every_run);
    }
    if (!every_run && !seen.emplace(group(tensor), tensor->node).second) {
      tensor->is_superseded = true;
    }
  }
}

Result<Inventory> Inventory::take(const std::string& root, const Selection& selection,
                                  std::size_t threads) {
  const auto covers = [&](Stage stage, std::uint32_t iteration) {
    return stage == Stage::kConstants || !selection.iterations ||
           selection.iterations(iteration_of(stage, iteration));
  };
  Inventory inventory;
  NPURIG_ASSIGN(inventory.catalog, Catalog::list(root, "", [&](const Place& folder) {
                  return covers(folder.stage, folder.iteration);
                }));
  const std::vector<ListedFile>& files = inventory.catalog.files;
  std::vector<Result<std::vector<FoundTensor>>> found(files.size());
  in_parallel(files.size(), threads, [&](std::size_t i) {
    const Position& position = files[i].position;
    if (files[i].name.kind != FileKind::kOverflow && covers(position.stage, position.iteration)) {
      found[i] = tensors_in(files[i]);
    }
  });
  std::vector<FoundTensor*> selected;
  for (auto& tensors : found) {
    if (!tensors) {
      inventory.catalog.errors.push_back(tensors.error().message);
      continue;
    }
    for (FoundTensor& tensor : *tensors) {
      if (selection.node == "*" || is_same_node(selection.node, tensor.node)) {
        selected.push_back(&tensor);
      }
    }
  }
  if (selection.iterations && are_all_constants(selected)) selected.clear();
  mark_superseded(selected, true);
  std::ranges::sort(selected, {}, &FoundTensor::order);
  for (FoundTensor* tensor : selected) {
    if (!tensor->is_superseded) inventory.tensors.push_back(std::move(*tensor));
  }
  return inventory;
}

Result<OpenTensor> OpenTensor::open(const FoundTensor& tensor) {
  NPURIG_ASSIGN(TensorFile file, TensorFile::open(*tensor.file));
  if (std::ranges::count(file.slots(), tensor.slot) == 0) {
    return fail("{}: it changed while it was being read", printable(tensor.file->path));
  }
  NPURIG_TRY(file.read(tensor.slot));
  return OpenTensor(std::move(file), tensor.slot);
}

void OpenTensor::follow_order_of(const OpenTensor& other) {
  const Format order =
      other.order_ != Format::kNd ? other.order_ : other.file_->order_of(other.slot_);
  if (file_->read(slot_, order)) order_ = order;
}

}  // namespace npurig::debugger
