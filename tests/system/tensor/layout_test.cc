#include "system/tensor/layout.h"

#include <numeric>

#include "system/format/dump_layout.h"
#include "system/tensor/elements.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using enum Format;
using testing::HasSubstr;
using Size = std::int64_t;

Size up(Size size, Size block) { return (size + block - 1) / block; }

// Sizes, or the indices of one element.
struct Axes {
  Size n = 0, c = 0, d = 0, h = 0, w = 0;

  [[nodiscard]] Shape in(std::string_view order) const {
    Shape shape;
    for (const char axis : order)
      shape.push_back(Shape{n, c, d, h, w}[std::string_view("NCDHW").find(axis)]);
    return shape;
  }
};

struct Place {
  Shape shape;
  Shape index;

  [[nodiscard]] Size number() const {
    Size result = 0;
    for (std::size_t i = 0; i < shape.size(); ++i) result = (result * shape[i]) + index[i];
    return result;
  }
};

// The index formulas, written out one by one. FRACTAL_NZ takes H and W as its matrix.
Place stored_place(Format format, const Axes& s, const Axes& i, Size c0, Size groups) {
  const Size c1 = up(s.c, c0);
  switch (format) {
    case kNc1hwc0: return {{s.n, c1, s.h, s.w, c0}, {i.n, i.c / c0, i.h, i.w, i.c % c0}};
    case kNdc1hwc0: return {{s.n, s.d, c1, s.h, s.w, c0}, {i.n, i.d, i.c / c0, i.h, i.w, i.c % c0}};
    case kC1hwncoc0:
      return {{c1, s.h, s.w, s.n, c0, c0}, {i.c / c0, i.h, i.w, i.n, i.c % c0, i.c % c0}};
    case kFractalNz:
      return {{s.n, s.c, up(s.w, c0), up(s.h, 16), 16, c0},
              {i.n, i.c, i.w / c0, i.h / 16, i.h % 16, i.w % c0}};
    case kFractalZ:
    case kFractalZ3d: {
      const Size ng = s.n / groups;
      const Size e = std::min(std::lcm(std::lcm(s.c, c0) / s.c, std::lcm(ng, 16) / ng), groups);
      const Size e_c1 = up(e * s.c, c0);
      const Size g = i.n / ng;
      const Size c = (g % e * s.c) + i.c;
      const Size n = (g % e * ng) + (i.n % ng);
      const Size row = Place{{1, s.d, e_c1, s.h, s.w}, {g / e, i.d, c / c0, i.h, i.w}}.number();
      return {{up(groups, e) * s.d * e_c1 * s.h * s.w, up(e * ng, 16), 16, c0},
              {row, n / 16, n % 16, c % c0}};
    }
    default: return {s.in(axes_of(format)), i.in(axes_of(format))};
  }
}

Size pick(Size lowest, Size highest) {
  return *rc::gen::resize(100, rc::gen::inRange(lowest, highest + 1));
}

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[pick(0, std::ssize(choices) - 1)];
}

void check_layout(Format format) {
  const bool deep = format == kNdc1hwc0 || format == kFractalZ3d || axes_of(format).size() == 5;
  const bool matrix = format == kFractalNz;
  LayoutSpec spec{.type = one_of({DataType::kInt8, DataType::kFloat16, DataType::kFloat32,
                                  DataType::kInt64, DataType::kComplex128}),
                  .stored = format,
                  .plain = matrix ? kNchw
                           : deep ? one_of({kNcdhw, kNdhwc, kDhwcn})
                                  : one_of({kNchw, kNhwc, kHwcn}),
                  .groups = format == kFractalZ || format == kFractalZ3d ? one_of({1, 1, 2, 5}) : 1,
                  .c0 = one_of({0, 0, 4})};
  const Axes size = matrix ? Axes{pick(1, 2), pick(1, 2), 1, pick(1, 35), pick(1, 35)}
                           : Axes{pick(1, 19 / spec.groups) * spec.groups, pick(1, 35),
                                  pick(1, deep ? 2 : 1), pick(1, 2), pick(1, 3)};
  const std::string_view order = axes_of(spec.plain);
  spec.shape = size.in(order);
  const std::size_t width = info(spec.type).bits / 8;
  const Size c0 = spec.c0 != 0 ? spec.c0 : width == 1 ? 32 : 16;
  const Layout layout = must(Layout::create(spec));
  RC_ASSERT(layout.stored_shape() == stored_place(format, size, {}, c0, spec.groups).shape);

  Bytes plain(must(byte_size(spec.type, spec.shape)));
  fill_random(spec.type, 1, plain.span());
  const auto count = static_cast<Size>(plain.size() / width);
  std::string expected(must(byte_size(spec.type, layout.stored_shape())), '\0');
  for (Size k = 0; k < count; ++k) {
    const Axes at{k % size.n, k / size.n % size.c, k / size.n / size.c % size.d,
                  k / size.n / size.c / size.d % size.h, k / size.n / size.c / size.d / size.h};
    std::memcpy(&expected[stored_place(format, size, at, c0, spec.groups).number() * width],
                plain.data() + (Place{spec.shape, at.in(order)}.number() * width), width);
  }
  const Bytes stored = layout.pack(plain.view());
  RC_ASSERT(std::string_view(expected).compare(text_of(stored.view())) == 0);

  Bytes back(plain.size());
  const Size piece = pick(1, count);
  for (Size first = 0; first < count; first += piece) {
    layout.unpack(stored.view(), first,
                  back.span().subspan(first * width, std::min(piece, count - first) * width));
  }
  RC_ASSERT(text_of(back.view()).compare(text_of(plain.view())) == 0);
}

class LayoutProperty : public testing::TestWithParam<Format> {};

TEST_P(LayoutProperty, PackFollowsTheIndexFormulaAndUnpackUndoesIt) {
  check_property([] { check_layout(GetParam()); });
}

INSTANTIATE_TEST_SUITE_P(, LayoutProperty,
                         testing::Values(kNchw, kNhwc, kHwcn, kNdhwc, kNc1hwc0, kNdc1hwc0,
                                         kFractalNz, kFractalZ, kFractalZ3d, kC1hwncoc0),
                         [](const auto& row) { return format_name(row.param); });

TEST(Layout, TakesLowRanksAndEmptyTensors) {
  const auto stored = [](Format format, const Shape& shape) {
    const Layout layout = must(Layout::create({DataType::kInt8, format, kNchw, shape}));
    const std::string plain(must(element_count(shape)), 'x');
    EXPECT_EQ(std::ranges::count(layout.pack(bytes_of(plain)).view(), std::byte{'x'}),
              plain.size());
    return describe_shape(layout.stored_shape());
  };
  EXPECT_EQ(stored(kFractalNz, {}), "[1, 1, 16, 32]");
  EXPECT_EQ(stored(kFractalNz, {33}), "[2, 1, 16, 32]");
  EXPECT_EQ(stored(kFractalNz, {0, 5}), "[1, 0, 16, 32]");
  EXPECT_EQ(stored(kNc1hwc0, {2, 0, 3, 3}), "[2, 0, 3, 3, 32]");
}

TEST(Layout, RefusesWhatItCannotArrange) {
  const auto refusal = [](const LayoutSpec& spec) { return error_of(Layout::create(spec)); };
  const DataType half = DataType::kFloat16;
  EXPECT_EQ(refusal({half, Format{28}}), "the layout of FRACTAL_ZZ is not known");
  EXPECT_THAT(refusal({DataType::kInt4, kFractalNz}), HasSubstr("int4 are not whole bytes"));
  EXPECT_EQ(refusal({half, kNdc1hwc0, kNchw}), "NCHW does not have the axes of NDC1HWC0");
  EXPECT_EQ(refusal({half, kNc1hwc0, kNchw, {2}}), "the shape [2] does not have the axes of NCHW");
  EXPECT_EQ(refusal({half, kFractalZ, kNchw, {7, 1, 1, 1}, 2}),
            "7 filters cannot be split into 2 groups");
  EXPECT_THAT(refusal({half, kFractalNz, kNd, {INT64_MAX}}), HasSubstr("too many elements"));
}

// The shape that a dumped tensor unpacks to, or the error.
std::string unpacked(Format format, const Shape& stored, const Shape& original, Format wanted,
                     std::optional<Format> original_format = {}) {
  const auto layout = dump::layout_to_unpack(
      {DataType::kFloat16, stored, {}, format, original, original_format}, wanted);
  if (!layout) return layout.error().message;
  return *layout ? describe_shape((*layout)->plain_shape()) : "as stored";
}

TEST(DumpLayout, FindsTheOrderOfTheOriginalShape) {
  const Shape blocks = {2, 2, 3, 5, 16};
  EXPECT_EQ(unpacked(kNc1hwc0, blocks, {2, 3, 5, 19}, kNchw), "[2, 19, 3, 5]");
  EXPECT_EQ(unpacked(kNc1hwc0, blocks, {2, 19, 3, 5}, kHwcn), "[3, 5, 19, 2]");
  EXPECT_EQ(unpacked(kNc1hwc0, blocks, {2, 3, 5, 19}, kNd), "[2, 3, 5, 19]");
  EXPECT_EQ(unpacked(kNc1hwc0, {1, 2, 1, 1, 16}, {19}, kNchw), "[1, 19, 1, 1]");
  EXPECT_EQ(unpacked(kNc1hwc0, {4, 2, 1, 1, 16}, {4, 19}, kNchw), "[4, 19, 1, 1]");
  EXPECT_EQ(unpacked(kFractalZ3d, {12, 1, 16, 16}, {2, 3, 2, 5, 7}, kNcdhw), "[7, 5, 2, 3, 2]");
  EXPECT_EQ(unpacked(kFractalNz, {2, 3, 1, 1, 16, 16}, {2, 3, 4, 5}, kNhwc), "[2, 3, 4, 5]");

  const Shape filter = {15, 4, 16, 16};
  EXPECT_THAT(unpacked(kFractalZ, filter, {64, 3, 5, 3}, kHwcn), HasSubstr("both NCHW and NHWC"));
  EXPECT_EQ(unpacked(kFractalZ, filter, {64, 3, 5, 3}, kNchw), "[64, 3, 5, 3]");
  EXPECT_EQ(unpacked(kFractalZ, filter, {64, 3, 5, 3}, kNchw, kNhwc), "[64, 3, 3, 5]");
}

TEST(DumpLayout, KeepsPaddingOrRefusesWhenTheHeaderSaysTooLittle) {
  EXPECT_EQ(unpacked(kNc1hwc0, {2, 2, 3, 5, 16}, {}, kNhwc), "[2, 3, 5, 32]");
  EXPECT_EQ(unpacked(kNdc1hwc0, {2, 4, 2, 3, 5, 16}, {}, kNd), "[2, 32, 4, 3, 5]");
  EXPECT_EQ(unpacked(kC1hwncoc0, {2, 3, 5, 7, 16, 16}, {}, kNd), "[7, 32, 3, 5]");
  EXPECT_EQ(unpacked(kFractalNz, {7, 3, 2, 16, 16}, {}, kNd), "[7, 32, 48]");
  EXPECT_EQ(unpacked(kNchw, {2, 3}, {}, kNhwc), "as stored");
  EXPECT_THAT(unpacked(kFractalZ, {9, 1, 16, 16}, {}, kNd), HasSubstr("without an original shape"));
  EXPECT_EQ(unpacked(kFractalNz, {1, 1, 16, 16}, {1, 17}, kNd),
            "the original shape [1, 17] does not pack to FRACTAL_NZ [1, 1, 16, 16]");
  EXPECT_EQ(unpacked(Format{77}, {1}, {}, kNd), "the layout of format 77 is not known");
}

}  // namespace
}  // namespace npurig::test
