// All tensors of a dump, known by the headers of their files.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "system/debugger/debugger.h"
#include "system/debugger/tensor_file.h"

namespace npurig::debugger {

struct FoundTensor {
  const ListedFile* file = nullptr;
  std::string node;
  SlotId slot;
  std::uint64_t time = 0;
  bool is_superseded = false;

  [[nodiscard]] TensorId id() const;
  // Sorts tensors as they were made: init and constants first, then by iteration and time.
  [[nodiscard]] auto order() const {
    const Position& position = file->position;
    return std::tuple(position.stage == Stage::kIteration, position.iteration, time, file, slot);
  }
};

// Of several files for one tensor, leaves the newest, or each run once if `every_run`.
void mark_superseded(std::span<FoundTensor* const> tensors, bool every_run);

// Constants belong to every step that a dump has. Found alone, they show that it lacks the chosen
// ones.
template <class Tensors>
bool are_all_constants(const Tensors& tensors) {
  return std::ranges::all_of(tensors, [](const FoundTensor* tensor) {
    return tensor->file->position.stage == Stage::kConstants;
  });
}

// It may be moved, but not copied: its tensors point into its catalog.
struct Inventory {
  Catalog catalog;                   // Its errors also name the files that cannot be read.
  std::vector<FoundTensor> tensors;  // Each run of each, in their order().

  static Result<Inventory> take(const std::string& root, const Selection& selection,
                                std::size_t threads);
};

// A tensor together with the file that it is read from.
class OpenTensor {
 public:
  static Result<OpenTensor> open(const FoundTensor& tensor);

  [[nodiscard]] TensorReader reader() const {
    return file_->read(slot_, order_).value();
  }  // A fresh one.

  // From now on its axes come in the other's order, if that has one and this can be put into it.
  void follow_order_of(const OpenTensor& other);

 private:
  OpenTensor(TensorFile file, SlotId slot)
      : file_(std::make_unique<TensorFile>(std::move(file))), slot_(slot) {}

  std::unique_ptr<TensorFile> file_;  // Readers point into it.
  SlotId slot_;
  Format order_ = Format::kNd;
};

}  // namespace npurig::debugger
