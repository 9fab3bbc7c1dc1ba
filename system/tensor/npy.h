// NumPy's .npy files.
#pragma once

#include "system/base/files.h"
#include "system/base/result.h"
#include "system/tensor/tensor.h"

namespace npurig {

// The tensor as a .npy file holds it. A type that NumPy lacks is widened without loss: bfloat16 and
// the 8-bit floats to float32, complex32 to complex64. An opaque type becomes its bytes, as a flat
// uint8 array. Quantised types and other integers under a special name become plain integers.
// Other types are copied.
Tensor as_stored_in_npy(const TensorView& tensor);

// Writes a whole file of version 1.0, or 2.0 if the header needs it, without committing it. It
// widens as above, in small blocks. Fails if the bytes do not match the shape.
Result<> write_npy(const TensorView& tensor, NewFile& file);

// The same in steps, for a tensor that is never whole in memory: the header, and then pieces of
// whole elements that add up to the shape. For an opaque type the shape is the count of bytes.
Result<> write_npy_header(DataType type, std::span<const std::int64_t> shape, NewFile& file);
Result<> write_npy_elements(DataType type, ByteView elements, NewFile& file);

// Parses the content of a file of version 1, 2 or 3, in either byte order and either array order.
// The result is little-endian and in C order. A size that the content does not bear out is refused
// before anything is allocated, and so are bytes after the array.
Result<Tensor> parse_npy(ByteView content);

// The same in steps, for a tensor that is never whole in memory.
struct StoredNpy {
  DataType type = DataType::kUndefined;
  Shape shape;
  ByteView data;  // Borrowed from the file's content, and in the file's orders.
  bool fortran_order = false;
  bool big_endian = false;

  static Result<StoredNpy> parse(ByteView content);

  // Fills `plain` with the elements from number `first` on, little-endian and in C order.
  // Requires: `plain` holds whole elements that the tensor has.
  void unpack(std::uint64_t first, std::span<std::byte> plain) const;
};

}  // namespace npurig
