// The elements of a dumped tensor, in a wanted format and in pieces of bounded size.
#pragma once

#include <functional>
#include <optional>

#include "system/tensor/layout.h"
#include "system/tools/batch.h"

namespace npurig::tools {

using PieceSink = std::function<Result<>(ByteView)>;

// Hands on a part of the job's file, and counts it as progress. Stops at the first error.
Result<> stream_bytes(const Job& job, ByteView part, const PieceSink& sink);

// Bits of type uint1 come as one uint8 each, and other opaque types as a flat array of their
// bytes. Must not outlive its tensor.
class TensorStream {
 public:
  // With no format, the tensor comes as it is stored. Only a blocked one takes memory in proportion
  // to the tensor.
  static Result<TensorStream> create(const dump::StoredTensor& tensor,
                                     std::optional<Format> wanted);

  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  // Each piece has whole elements. Stops at the first error.
  Result<> read(const Job& job, const PieceSink& sink) const;

 private:
  explicit TensorStream(const dump::StoredTensor& tensor);
  Result<> read_bits(const Job& job, const PieceSink& sink) const;
  Result<> read_unpacked(const Job& job, const PieceSink& sink) const;

  const dump::StoredTensor* tensor_;
  DataType type_;
  Shape shape_;
  std::optional<Layout> layout_;
  bool packs_ = false;
};

}  // namespace npurig::tools
