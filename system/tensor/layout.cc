#include "system/tensor/layout.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace npurig {
namespace {

constexpr std::int64_t kFractalRows = 16;
constexpr std::int64_t kLargestC0 = 1024;

// Elements move in tiles that fit in the first-level cache on both sides.
constexpr std::uint64_t kTileRows = 16;
constexpr std::uint64_t kTileColumns = 256;

// One letter for each dimension in memory. A capital is a plain axis, or its count of blocks if
// the small letter occurs too; that is the place within a block. B, M and K are a matrix's batch,
// rows and columns, and G counts merged groups.
std::string_view pattern_of(Format format) {
  switch (format) {
    case Format::kNc1hwc0: return "NCHWc";
    case Format::kNdc1hwc0: return "NDCHWc";
    case Format::kFractalZ: return "GCHWNnc";
    case Format::kFractalZ3d: return "GDCHWNnc";
    case Format::kC1hwncoc0: return "CHWNcc";
    case Format::kFractalNz: return "BKMmk";
    default: return axes_of(format);
  }
}

bool has(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

char capital(char letter) { return static_cast<char>(letter & ~0x20); }
char small(char letter) { return static_cast<char>(letter | 0x20); }

std::int64_t blocks_for(std::int64_t size, std::int64_t block) {
  return (size / block) + (size % block == 0 ? 0 : 1);
}

// The product of the dimensions that are not 0, which bounds every stride.
Result<std::uint64_t> extent_of(Shape shape) {
  std::ranges::replace(shape, 0, 1);
  return element_count(shape);
}

std::int64_t product(std::span<const std::int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

template <std::size_t kBytes>
void copy_spaced(const std::byte* from, std::size_t from_step, std::byte* to, std::size_t to_step,
                 std::size_t count) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(to + (i * to_step), from + (i * from_step), kBytes);
}

// Steps are in bytes.
inline void copy_elements(std::size_t width, const std::byte* from, std::size_t from_step,
                          std::byte* to, std::size_t to_step, std::size_t count) {
  if (from_step == width && to_step == width) {
    std::memcpy(to, from, count * width);
    return;
  }
  switch (width) {
    case 1: copy_spaced<1>(from, from_step, to, to_step, count); break;
    case 2: copy_spaced<2>(from, from_step, to, to_step, count); break;
    case 4: copy_spaced<4>(from, from_step, to, to_step, count); break;
    case 8: copy_spaced<8>(from, from_step, to, to_step, count); break;
    default:
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(to + (i * to_step), from + (i * from_step), width);
  }
}

}  // namespace

std::string_view axes_of(Format format) {
  switch (format) {
    case Format::kNchw: return "NCHW";
    case Format::kNhwc: return "NHWC";
    case Format::kHwcn: return "HWCN";
    case Format::kNcdhw: return "NCDHW";
    case Format::kNdhwc: return "NDHWC";
    case Format::kDhwcn: return "DHWCN";
    default: return {};
  }
}

bool is_blocked(Format format) { return pattern_of(format) != axes_of(format); }

Result<Layout> Layout::create(const LayoutSpec& spec) {
  const std::string_view pattern = pattern_of(spec.stored);
  if (pattern.empty()) return fail("the layout of {} is not known", format_name(spec.stored));
  const unsigned bits = info(spec.type).bits;
  if (bits == 0 || bits % 8 != 0) {
    return fail("elements of type {} are not whole bytes, so their order cannot be changed",
                info(spec.type).name);
  }
  if (spec.c0 < 0 || spec.c0 > kLargestC0) {
    return fail("C0 is {}, and must be 1 to {}", spec.c0, kLargestC0);
  }
  NPURIG_TRY(extent_of(spec.shape));

  Layout layout;
  layout.plain_shape_ = spec.shape;
  layout.element_bytes_ = bits / 8;
  LayoutSpec full = spec;
  if (full.c0 == 0) full.c0 = bits == 8 ? 32 : 16;
  if (!has(pattern, 'G') || full.groups == 0) full.groups = 1;
  std::string_view letters = axes_of(spec.plain);
  if (spec.stored == Format::kFractalNz) {
    letters = "BMK";
    Shape sizes = spec.shape;
    while (sizes.size() < 2) sizes.insert(sizes.begin(), 1);
    const std::size_t batch = sizes.size() - 2;
    full.shape = {product(std::span(sizes).first(batch)), sizes[batch], sizes[batch + 1]};
  } else if (letters.empty() || has(letters, 'D') != has(pattern, 'D')) {
    return fail("{} does not have the axes of {}", format_name(spec.plain),
                format_name(spec.stored));
  } else if (letters.size() != spec.shape.size()) {
    return fail("the shape {} does not have the axes of {}", describe_shape(spec.shape), letters);
  }
  NPURIG_TRY(layout.arrange(full, letters));
  NPURIG_TRY(byte_size(spec.type, layout.stored_shape_));
  layout.simplify();
  return layout;
}

// Sets the stored shape, and puts all axes into `rows_`.
Result<> Layout::arrange(const LayoutSpec& spec, std::string_view letters) {
  const std::string_view pattern = pattern_of(spec.stored);
  Shape sizes = spec.shape;
  std::int64_t merged = 1;
  if (spec.groups != 1) {
    std::int64_t& filters = sizes[letters.find('N')];
    std::int64_t& channels = sizes[letters.find('C')];
    if (spec.groups < 0 || filters == 0 || filters % spec.groups != 0) {
      return fail("{} filters cannot be split into {} groups", filters, spec.groups);
    }
    filters /= spec.groups;
    // As many groups are merged as it takes to fill whole blocks along both axes.
    merged = std::min(spec.groups, std::lcm(spec.c0 / std::gcd(channels, spec.c0),
                                            kFractalRows / std::gcd(filters, kFractalRows)));
    groups_ = Groups{.filters = static_cast<std::uint64_t>(filters),
                     .merged = static_cast<std::uint64_t>(merged)};
    filters *= merged;
    channels *= merged;
  }

  const auto block_of = [&](char letter) { return has("CK", letter) ? spec.c0 : kFractalRows; };
  Shape dimensions;
  for (const char letter : pattern) {
    if (letter == 'G') {
      dimensions.push_back(blocks_for(spec.groups, merged));
    } else if (letter == small(letter)) {
      dimensions.push_back(block_of(capital(letter)));
    } else {
      dimensions.push_back(blocks_for(sizes[letters.find(letter)],
                                      has(pattern, small(letter)) ? block_of(letter) : 1));
    }
  }
  NPURIG_TRY(extent_of(dimensions));

  for (std::size_t i = 0; i < letters.size(); ++i) {
    rows_.push_back({.letter = letters[i], .size = static_cast<std::uint64_t>(spec.shape[i])});
  }
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    const auto stride = static_cast<std::uint64_t>(product(std::span(dimensions).subspan(i + 1)));
    if (letter == 'G') {
      if (groups_) groups_->stride = stride;
      continue;
    }
    Axis& axis = rows_[letters.find(capital(letter))];
    if (letter == small(letter)) axis.block = dimensions[i];
    (letter != small(letter) && has(pattern, small(letter)) ? axis.outer : axis.inner) += stride;
  }

  stored_shape_ = dimensions;
  if (pattern[0] == 'G') {
    stored_shape_.erase(stored_shape_.begin() + 1, stored_shape_.end() - 3);
    stored_shape_[0] = product(std::span(dimensions).first(dimensions.size() - 3));
  } else if (pattern[0] == 'B') {
    const std::size_t batch = std::max<std::size_t>(plain_shape_.size(), 2) - 2;
    stored_shape_.assign(plain_shape_.begin(),
                         plain_shape_.begin() + static_cast<std::ptrdiff_t>(batch));
    stored_shape_.insert(stored_shape_.end(), dimensions.begin() + 1, dimensions.end());
  }
  return {};
}

// Joins neighbours that are neighbours in storage too, so that runs are long, and picks the
// columns.
void Layout::simplify() {
  if (groups_) return;  // N shifts C, so each element is a row of its own.
  std::vector<Axis> axes;
  for (Axis axis : rows_) {
    if (axis.size == 1) continue;
    if (axis.size <= axis.block || axis.outer == axis.block * axis.inner) axis.block = UINT64_MAX;
    if (!axes.empty() && axes.back().block == UINT64_MAX && axis.block == UINT64_MAX &&
        axes.back().inner == axis.size * axis.inner) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  if (!axes.empty()) {
    columns_ = axes.back();
    axes.pop_back();
  }
  rows_ = std::move(axes);
}

std::uint64_t Layout::row_offset(std::uint64_t row) const {
  std::array<std::uint64_t, 5> indices{};
  std::uint64_t group = 0;
  for (std::size_t i = rows_.size(); i-- > 0;) {
    indices[i] = row % rows_[i].size;
    row /= rows_[i].size;
    if (groups_ && rows_[i].letter == 'N') group = indices[i] / groups_->filters;
  }
  std::uint64_t offset = groups_ ? group / groups_->merged * groups_->stride : 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (groups_ && rows_[i].letter == 'N') indices[i] %= groups_->merged * groups_->filters;
    if (groups_ && rows_[i].letter == 'C') indices[i] += group % groups_->merged * rows_[i].size;
    offset += rows_[i].offset(indices[i]);
  }
  return offset;
}

// Like row_offset for each row, but divides only where a block or an axis ends.
void Layout::row_offsets(std::uint64_t first_row, std::span<std::uint64_t> offsets) const {
  const Axis last = groups_ || rows_.empty() ? Axis{} : rows_.back();
  for (std::size_t i = 0; i < offsets.size();) {
    const std::uint64_t index = (first_row + i) % last.size;
    const std::uint64_t even = std::min(last.size - index, last.block - (index % last.block));
    const std::size_t end = std::min(offsets.size(), i + even);
    for (std::uint64_t offset = row_offset(first_row + i); i < end; offset += last.inner) {
      offsets[i++] = offset;
    }
  }
}

// Calls copy(plain, stored, count) for runs that cover the range once. A run's plain elements are
// adjacent and counted from `first`; its stored ones are `columns_.inner` apart.
template <class Copy>
void Layout::for_each_run(std::uint64_t first, std::uint64_t count, Copy copy) const {
  const Axis columns = columns_;
  std::array<std::uint64_t, kTileRows> offsets{};
  for (std::uint64_t done = 0; done < count;) {
    // Either a part of one row, or whole rows.
    const std::uint64_t start = (first + done) % columns.size;
    const std::uint64_t width = std::min(columns.size - start, count - done);
    const std::uint64_t rows =
        width < columns.size ? 1 : std::min(kTileRows, (count - done) / width);
    row_offsets((first + done) / columns.size, std::span(offsets).first(rows));
    for (std::uint64_t column = 0; column < width;) {
      const std::uint64_t index = start + column;
      const std::uint64_t run =
          std::min({width - column, columns.block - (index % columns.block), kTileColumns});
      const std::uint64_t offset = columns.offset(index);
      for (std::uint64_t row = 0; row < rows; ++row) {
        copy(done + (row * width) + column, offsets[row] + offset, run);
      }
      column += run;
    }
    done += rows * width;
  }
}

Bytes Layout::pack(ByteView plain) const {
  const std::size_t width = element_bytes_;
  const std::size_t step = columns_.inner * width;
  Bytes stored(product(stored_shape_) * width);
  std::ranges::fill(stored.span(), std::byte{0});
  for_each_run(0, plain.size() / width,
               [&](std::uint64_t from, std::uint64_t to, std::uint64_t count) {
                 copy_elements(width, &plain[from * width], width, stored.data() + (to * width),
                               step, count);
               });
  return stored;
}

void Layout::unpack(ByteView stored, std::uint64_t first, std::span<std::byte> plain) const {
  const std::size_t width = element_bytes_;
  const std::size_t step = columns_.inner * width;
  for_each_run(
      first, plain.size() / width, [=](std::uint64_t to, std::uint64_t from, std::uint64_t count) {
        copy_elements(width, &stored[from * width], step, &plain[to * width], width, count);
      });
}

std::uint64_t Layout::best_piece_bytes() const {
  const std::uint64_t rows = rows_.empty() ? 1 : std::min(kTileRows, rows_.back().size);
  return rows * columns_.size * element_bytes_;
}

}  // namespace npurig
