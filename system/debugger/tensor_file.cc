#include "system/debugger/tensor_file.h"

#include <algorithm>

#include "system/base/text.h"
#include "system/format/dump_layout.h"
#include "system/tensor/elements.h"

namespace npurig::debugger {
namespace {

constexpr std::uint64_t kWindowBytes = 4 << 20;  // Of a mapped file. It holds whole pieces.

}  // namespace

std::uint64_t TensorReader::number_count() const {
  return info(type_).kind == TypeKind::kOpaque ? 0 : size_bytes_ / number_bytes(type_);
}

ByteView TensorReader::next() {
  const std::uint64_t width = std::max(info(type_).bits / 8, 1U);
  const std::uint64_t start = done_bytes_;
  const std::uint64_t size = std::min(size_bytes_ - start, kPieceElements * width);
  done_bytes_ += size;
  if (std::holds_alternative<std::monostate>(packing_)) {
    if (start > 0 && start % kWindowBytes == 0) {
      input_->has_read(stored_.subspan(start - kWindowBytes, kWindowBytes));
    }
    return stored_.subspan(start, size);
  }
  if (size == 0) return {};
  if (start == 0) buffer_ = Bytes(size);
  const std::span piece = buffer_.span().first(size);
  if (const auto* npy = std::get_if<StoredNpy>(&packing_)) {
    npy->unpack(start / width, piece);
  } else {
    std::get<Layout>(packing_).unpack(stored_, start / width, piece);
  }
  return piece;
}

Result<TensorFile> TensorFile::open(const ListedFile& listed) {
  const auto attempt = [&]() -> Result<TensorFile> {
    NPURIG_ASSIGN(InputFile input, InputFile::open(listed.path));
    TensorFile file(listed, std::move(input));
    if (listed.name.kind == FileKind::kNpy || listed.name.kind == FileKind::kLooseNpy) {
      NPURIG_ASSIGN(file.npy_, StoredNpy::parse(file.input_.content()));
    } else {
      NPURIG_ASSIGN(file.raw_, dump::parse_file(file.input_.content()));
    }
    return file;
  };
  Result<TensorFile> file = attempt();
  if (!file) return fail_in(printable(listed.path), file.error());
  return file;
}

const std::string& TensorFile::node() const {
  return raw_.op_name.empty() ? listed_->name.node : raw_.op_name;
}

std::uint64_t TensorFile::time() const {
  return listed_->name.time == 0 ? raw_.time_us : listed_->name.time;
}

std::vector<SlotId> TensorFile::slots() const {
  if (npy_) return {{listed_->name.is_output, listed_->name.slot}};
  std::vector<SlotId> slots;
  for (const bool is_output : {false, true}) {
    const auto& tensors = is_output ? raw_.outputs : raw_.inputs;
    for (std::uint32_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i].is_placeholder()) slots.push_back({is_output, i});
    }
  }
  return slots;
}

Format TensorFile::order_of(SlotId slot) const {
  if (npy_) return Format::kNd;
  const dump::StoredTensor& tensor = (slot.is_output ? raw_.outputs : raw_.inputs)[slot.index];
  return !tensor.shape.empty() && axes_of(tensor.format).size() == tensor.shape.size()
             ? tensor.format
             : Format::kNd;
}

Result<TensorReader> TensorFile::read(SlotId slot, Format order) const {
  if (npy_) {
    TensorReader reader(input_, npy_->data);
    reader.type_ = npy_->type;
    reader.shape_ = npy_->shape;
    reader.size_bytes_ = npy_->data.size();
    if (npy_->fortran_order || npy_->big_endian) reader.packing_ = *npy_;
    return reader;
  }
  const dump::StoredTensor& tensor = (slot.is_output ? raw_.outputs : raw_.inputs)[slot.index];
  TensorReader reader(input_, tensor.data);
  reader.type_ = tensor.type;
  reader.shape_ = tensor.shape;
  reader.size_bytes_ = tensor.data.size();
  if ((!is_blocked(tensor.format) && order_of(slot) == Format::kNd) || reader.number_count() == 0)
    return reader;

  Result<std::optional<Layout>> layout = dump::layout_to_unpack(tensor, order);
  // A shape that fits two orders is taken to have the usual one.
  if (!layout) {
    layout = dump::layout_to_unpack(
        tensor, tensor.original_shape.size() == 5 ? Format::kNcdhw : Format::kNchw);
  }
  if (!layout) {
    return fail("{}: {} {}: {}", printable(listed_->path), slot.is_output ? "output" : "input",
                slot.index, layout.error().message);
  }
  if (!*layout) return reader;
  reader.shape_ = dump::unpacked_shape(tensor, **layout, order);
  NPURIG_ASSIGN(reader.size_bytes_, byte_size(tensor.type, reader.shape_));
  reader.packing_ = **std::move(layout);
  return reader;
}

Result<std::optional<TensorFile>> find_tensor(const NodeIndex& index, const Position& position,
                                              std::string_view node, SlotId slot,
                                              const Place* beside) {
  std::optional<TensorFile> best;
  for (const ListedFile* listed : index.candidates(position, node, slot.is_output, slot.index)) {
    if (beside != nullptr &&
        (listed->folder->date != beside->date || listed->folder->net != beside->net))
      continue;
    NPURIG_ASSIGN(TensorFile file, TensorFile::open(*listed));
    if (!is_same_node(file.node(), node) || std::ranges::count(file.slots(), slot) == 0) continue;
    if (file.node() == node || listed->name.kind == FileKind::kNpy) return file;
    if (!best) best = std::move(file);
  }
  return best;
}

std::optional<dump::TaskId> overflowed_task(const ListedFile& listed) {
  if (listed.path.ends_with(".json")) {
    const Result<InputFile> json = InputFile::open(listed.path);
    const std::optional task =
        json ? dump::overflowed_task_in_json(text_of(json->content())) : std::nullopt;
    return task ? task : listed.name.task;
  }
  const Result<TensorFile> file = TensorFile::open(listed);
  if (file && std::ranges::count(file->slots(), SlotId{}) > 0) {
    Result<TensorReader> payload = file->read({});
    const std::optional task = payload ? dump::overflowed_task(payload->next()) : std::nullopt;
    if (task) return task;
  }
  return listed.name.task;
}

}  // namespace npurig::debugger
