#include "system/format/dump_layout.h"

#include <algorithm>
#include <array>

namespace npurig::dump {
namespace {

using enum Format;

constexpr std::array kOrders = {kNchw, kNhwc, kHwcn, kNcdhw, kNdhwc, kDhwcn};

bool is_3d(Format format) { return format == kNdc1hwc0 || format == kFractalZ3d; }

Shape reordered(const Shape& shape, Format from, Format to) {
  Shape result;
  for (const char axis : axes_of(to)) result.push_back(shape[axes_of(from).find(axis)]);
  return result;
}

// Nothing unless the tensor is what `shape` in the order `plain` packs to.
std::optional<Layout> try_layout(const StoredTensor& tensor, Format plain, const Shape& shape) {
  Result<Layout> layout = Layout::create({.type = tensor.type,
                                          .stored = tensor.format,
                                          .plain = plain,
                                          .shape = shape,
                                          .groups = tensor.groups,
                                          .c0 = tensor.shape.empty() ? 0 : tensor.shape.back()});
  if (!layout || layout->stored_shape() != tensor.shape) return std::nullopt;
  return *std::move(layout);
}

// The plain shape with all padding, in the order NCHW or NCDHW. Empty if it cannot be told.
Shape padded_shape(const StoredTensor& tensor) {
  const Shape& s = tensor.shape;
  const std::size_t rank = s.size();
  const auto times = [](std::int64_t a, std::int64_t b) {
    return __builtin_mul_overflow(a, b, &a) ? -1 : a;
  };
  if (tensor.format == kNc1hwc0 && rank == 5) return {s[0], times(s[1], s[4]), s[2], s[3]};
  if (tensor.format == kNdc1hwc0 && rank == 6) return {s[0], times(s[2], s[5]), s[1], s[3], s[4]};
  if (tensor.format == kC1hwncoc0 && rank == 6) return {s[3], times(s[0], s[5]), s[1], s[2]};
  if (tensor.format != kFractalNz || rank < 4) return {};
  Shape shape(s.begin(), s.end() - 4);
  shape.insert(shape.end(), {times(s[rank - 3], s[rank - 2]), times(s[rank - 4], s[rank - 1])});
  return shape;
}

struct Origin {
  Format order = kNd;
  Shape shape;
};

Failure mismatch(const StoredTensor& tensor) {
  if (tensor.original_shape.empty()) {
    return fail("{} {} cannot be unpacked without an original shape", format_name(tensor.format),
                describe_shape(tensor.shape));
  }
  return fail("the original shape {} does not pack to {} {}", describe_shape(tensor.original_shape),
              format_name(tensor.format), describe_shape(tensor.shape));
}

// Requires: a blocked format.
Result<Origin> find_origin(const StoredTensor& tensor, Format wanted) {
  const Format usual = is_3d(tensor.format) ? kNcdhw : kNchw;
  const Shape& shape = tensor.original_shape;
  const auto fits = [&](const Origin& origin) {
    return try_layout(tensor, origin.order, origin.shape).has_value();
  };
  if (shape.empty() || tensor.format == kFractalNz) {
    Origin origin{.order = usual, .shape = shape.empty() ? padded_shape(tensor) : shape};
    if (origin.shape.empty() || !fits(origin)) return mismatch(tensor);
    return origin;
  }
  if (const std::size_t rank = axes_of(usual).size(); shape.size() < rank) {
    // Such a shape is filled up with ones, and starts at C, as a bias does, or else at N.
    for (const std::size_t start : {1, 0}) {
      Origin origin{.order = usual, .shape = Shape(rank, 1)};
      std::ranges::copy(shape, &origin.shape[start]);
      if (fits(origin)) return origin;
    }
    return mismatch(tensor);
  }
  for (const Format order : {tensor.original_format.value_or(kNd), wanted}) {
    if (fits({order, shape})) return Origin{order, shape};
  }
  std::optional<Format> found;
  for (const Format order : kOrders) {
    if (!fits({order, shape})) continue;
    if (found && reordered(shape, order, *found) != shape) {
      return fail("the original shape {} fits as both {} and {}; ask for the one that it has",
                  describe_shape(shape), axes_of(*found), axes_of(order));
    }
    if (!found) found = order;
  }
  if (!found) return mismatch(tensor);
  return Origin{*found, shape};
}

}  // namespace

Result<std::optional<Layout>> layout_to_unpack(const StoredTensor& tensor, Format wanted) {
  if (tensor.format == kNd || tensor.format == wanted) return std::nullopt;
  if (const std::size_t rank = axes_of(tensor.format).size(); rank != 0) {
    // A header that gives no format says NCHW, whatever the rank.
    if (rank != tensor.shape.size() || rank != axes_of(wanted).size()) return std::nullopt;
    return Layout::create({.type = tensor.type,
                           .stored = tensor.format,
                           .plain = wanted,
                           .shape = reordered(tensor.shape, tensor.format, wanted)});
  }
  // An unknown layout or an unfit type gets its own message, and not that of a mismatch.
  const Format usual = is_3d(tensor.format) ? kNcdhw : kNchw;
  NPURIG_TRY(Layout::create({tensor.type, tensor.format, usual, Shape(axes_of(usual).size(), 1)}));

  NPURIG_ASSIGN(Origin origin, find_origin(tensor, wanted));
  if (tensor.format != kFractalNz && axes_of(wanted).size() == origin.shape.size()) {
    origin = {.order = wanted, .shape = reordered(origin.shape, origin.order, wanted)};
  }
  return try_layout(tensor, origin.order, origin.shape);
}

Shape unpacked_shape(const StoredTensor& tensor, const Layout& layout, Format wanted) {
  return wanted == kNd && !tensor.original_shape.empty() ? tensor.original_shape
                                                         : layout.plain_shape();
}

Result<std::optional<Layout>> layout_to_pack(const StoredTensor& tensor, Format wanted) {
  if (tensor.format == wanted || tensor.is_placeholder()) return std::nullopt;
  if (tensor.format != kNd && axes_of(tensor.format).empty()) {
    return fail("{} cannot be turned into {}", format_name(tensor.format), format_name(wanted));
  }
  return Layout::create({.type = tensor.type,
                         .stored = wanted,
                         .plain = tensor.format,
                         .shape = tensor.shape,
                         .groups = tensor.groups});
}

}  // namespace npurig::dump
