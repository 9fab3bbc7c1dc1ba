// All tensors of a dump, known by the headers of their files.
#pragma once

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

  [[nodiscard]] TensorReader reader() const { return file_->read(slot_).value(); }  // A fresh one.

 private:
  OpenTensor(TensorFile file, SlotId slot)
      : file_(std::make_unique<TensorFile>(std::move(file))), slot_(slot) {}

  std::unique_ptr<TensorFile> file_;  // Readers point into it.
  SlotId slot_;
};

}  // namespace npurig::debugger
