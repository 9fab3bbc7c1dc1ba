// The layouts in which a device stores tensors, and the way to and from plain C order.
//
// With C0 the width of a block, C1 = ceil(C/C0) and N1 = ceil(N/16), the stored shapes are:
//   NC1HWC0       N, C1, H, W, C0            NDC1HWC0      N, D, C1, H, W, C0
//   FRACTAL_Z     C1*H*W, N1, 16, C0         FRACTAL_Z_3D  D*C1*H*W, N1, 16, C0
//   C1HWNCoC0     C1, H, W, N, C0, C0        FRACTAL_NZ    ..., ceil(K/C0), ceil(M/16), 16, C0
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "system/base/bytes.h"
#include "system/base/result.h"
#include "system/tensor/format.h"
#include "system/tensor/tensor.h"

namespace npurig {

// The axes of a format that only orders them, such as "NHWC". Empty for any other, and for ND.
std::string_view axes_of(Format format);

// Whether it is one of the six formats above.
bool is_blocked(Format format);

struct LayoutSpec {
  DataType type = DataType::kUndefined;  // Its elements must be whole bytes.
  Format stored = Format::kNd;           // One that is blocked or has axes.
  Format plain = Format::kNd;            // One that has the same axes. FRACTAL_NZ ignores it.
  Shape shape;                           // In the order of `plain`. With groups, C is one group's.
  std::int64_t groups = 1;               // Of a filter in FRACTAL_Z or FRACTAL_Z_3D. 0 means 1.
  std::int64_t c0 = 0;                   // 0 for the usual: 32 for 1-byte types, or else 16.
};

// Where each element of a plain tensor lies in the stored one. Immutable.
class Layout {
 public:
  // Allocates nothing in proportion to the shape.
  static Result<Layout> create(const LayoutSpec& spec);

  [[nodiscard]] const Shape& plain_shape() const { return plain_shape_; }
  [[nodiscard]] const Shape& stored_shape() const { return stored_shape_; }

  // Padding is zero. Requires: `plain` has the bytes of plain_shape().
  [[nodiscard]] Bytes pack(ByteView plain) const;

  // Fills `plain` with the elements from number `first` on, so that a tensor of any size can pass
  // through a small buffer. Requires: `stored` has the bytes of stored_shape(), and `plain` holds
  // whole elements that the tensor has.
  void unpack(ByteView stored, std::uint64_t first, std::span<std::byte> plain) const;

  // The least that one call of unpack should take for each stored byte to be fetched only once.
  [[nodiscard]] std::uint64_t best_piece_bytes() const;

 private:
  // Index i adds i / block * outer + i % block * inner to the number of the stored element.
  struct Axis {
    char letter = 0;
    std::uint64_t size = 1;
    std::uint64_t block = UINT64_MAX;
    std::uint64_t outer = 0;
    std::uint64_t inner = 0;

    [[nodiscard]] std::uint64_t offset(std::uint64_t index) const {
      return (index / block * outer) + (index % block * inner);
    }
  };

  // Groups lie along the diagonal of a filter of `merged` times their size, and such filters
  // follow each other at `stride`.
  struct Groups {
    std::uint64_t filters = 0;  // In one group.
    std::uint64_t merged = 1;
    std::uint64_t stride = 0;
  };

  Layout() = default;
  Result<> arrange(const LayoutSpec& spec, std::string_view letters);
  void simplify();
  [[nodiscard]] std::uint64_t row_offset(std::uint64_t row) const;
  void row_offsets(std::uint64_t first_row, std::span<std::uint64_t> offsets) const;
  template <class Copy>
  void for_each_run(std::uint64_t first, std::uint64_t count, Copy copy) const;

  Shape plain_shape_;
  Shape stored_shape_;
  std::size_t element_bytes_ = 0;
  std::vector<Axis> rows_;  // The plain tensor as a matrix: all of its axes but the last,
  Axis columns_;            // and the last.
  std::optional<Groups> groups_;
};

}  // namespace npurig
