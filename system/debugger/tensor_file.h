// The tensors of an open file of either kind, read in pieces of bounded size.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "system/base/input_file.h"
#include "system/debugger/catalog.h"
#include "system/format/dump_file.h"
#include "system/tensor/layout.h"
#include "system/tensor/npy.h"

namespace npurig::debugger {

// A tensor in C order, with no padding. Must not outlive its file.
class TensorReader {
 public:
  // The size of a piece. With a fixed one, sums do not depend on limits or threads.
  static constexpr std::uint64_t kPieceElements = 16'384;

  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] std::uint64_t number_count() const;  // 0 for an opaque type.

  // The next piece, valid until the next call. Empty at the end.
  ByteView next();

 private:
  friend class TensorFile;
  TensorReader(const InputFile& input, ByteView stored) : input_(&input), stored_(stored) {}

  const InputFile* input_;
  ByteView stored_;
  DataType type_ = DataType::kUndefined;
  Shape shape_;
  std::uint64_t size_bytes_ = 0;
  std::variant<std::monostate, StoredNpy, Layout> packing_;  // Nothing if it is stored plainly.
  std::uint64_t done_bytes_ = 0;
  Bytes buffer_;
};

struct SlotId {
  bool is_output = true;
  std::uint32_t index = 0;

  auto operator<=>(const SlotId&) const = default;
};

// Errors name the path. Must not outlive its entry in the catalog.
class TensorFile {
 public:
  static Result<TensorFile> open(const ListedFile& listed);

  [[nodiscard]] const std::string& node() const;  // A raw file's header has the true name.
  [[nodiscard]] std::uint64_t time() const;
  [[nodiscard]] std::vector<SlotId> slots() const;  // Inputs first, without placeholders.

  // A tensor in a layout of the device comes in its original shape, and one whose layout is not
  // known as it is stored. Given an `order` such as NHWC, one that names its axes comes in that.
  // Requires: one of slots().
  [[nodiscard]] Result<TensorReader> read(SlotId slot, Format order = Format::kNd) const;
  [[nodiscard]] Format order_of(SlotId slot) const;  // ND unless it is stored in such an order.

 private:
  TensorFile(const ListedFile& listed, InputFile input)
      : listed_(&listed), input_(std::move(input)) {}

  const ListedFile* listed_;
  InputFile input_;
  std::optional<StoredNpy> npy_;
  dump::ParsedFile raw_;
};

// The newest file that holds the tensor, if any does. One with the very name beats one whose name
// has more or fewer scopes. Unless `beside` is null, it is of the same run and net as that.
Result<std::optional<TensorFile>> find_tensor(const NodeIndex& index, const Position& position,
                                              std::string_view node, SlotId slot,
                                              const Place* beside = nullptr);

// The task that an overflow file names: in its payload, or else in its name.
std::optional<dump::TaskId> overflowed_task(const ListedFile& listed);

}  // namespace npurig::debugger
