#include "system/tdt/tensor_text.h"

#include <numeric>

#include "tests/support/checks.h"
#include "tests/system/tdt/outputs.h"

namespace npurig::test {
namespace {

using enum DataType;
using testing::EndsWith;
using testing::HasSubstr;

template <class T>
std::string text(DataType type, Shape shape, const std::vector<T>& values) {
  return tdt::tensor_text(tensor_of(type, std::move(shape), values).view());
}

std::string counting(const Shape& shape) {
  std::vector<std::int32_t> values(must(element_count(shape)));
  std::iota(values.begin(), values.end(), 0);
  return text(kInt32, shape, values);
}

TEST(TensorText, NamesTypes) {
  Lines names;
  for (const DataType type : {kBool, kUint8, kFloat32, kBfloat16, kHifloat8, kFloat8E4m3fn}) {
    names.push_back(tdt::mindspore_type_name(type));
  }
  EXPECT_EQ(names, (Lines{"Bool", "UInt8", "Float32", "BFloat16", "HiFloat8", "Float8E4M3FN"}));
}

TEST(TensorText, WritesScalarsPlainly) {
  EXPECT_EQ(text<float>(kFloat32, {}, {1.5}), "Tensor(shape=[], dtype=Float32, value=1.5)");
  EXPECT_THAT(text<char>(kBool, {}, {1}), EndsWith("value=True)"));
}

TEST(TensorText, AlignsElements) {
  EXPECT_EQ(text<float>(kFloat32, {2, 2}, {5, -5, 25, 0.5}),
            "Tensor(shape=[2, 2], dtype=Float32, value=\n"
            "[[ 5.00000000e+00 -5.00000000e+00]\n"
            " [ 2.50000000e+01  5.00000000e-01]])");
  EXPECT_THAT(text<std::uint16_t>(kFloat16, {1}, {0x3c00}), EndsWith("=[ 1.0000e+00])"));
  EXPECT_THAT(text<std::int8_t>(kInt8, {2}, {1, -128}), EndsWith("=[   1 -128])"));
  EXPECT_THAT(text<char>(kBool, {2}, {1, 0}), EndsWith("=[ True False])"));
  EXPECT_THAT(counting({2, 2, 1}), EndsWith("=\n[[[0]\n  [1]]\n [[2]\n  [3]]])"));
}

TEST(TensorText, ShortensLongAxes) {
  EXPECT_THAT(counting({1, 7}), EndsWith("[[0 1 2 ... 4 5 6]])"));
  EXPECT_THAT(counting({7, 1}), EndsWith("[[0]\n [1]\n [2]\n ...\n [4]\n [5]\n [6]])"));
  EXPECT_THAT(counting({1000}), HasSubstr(" 23\n  24  25"));
  EXPECT_THAT(counting({1001}), EndsWith("[   0    1    2 ...  998  999 1000])"));
}

TEST(TensorText, WritesEmptyAndOpaqueTensors) {
  EXPECT_THAT(counting({1'000'000'000, 0}), EndsWith("=\n[])"));
  EXPECT_THAT(text<char>(kInt4, {4}, {1, 2}), EndsWith("dtype=Int4, value=<2 bytes>)"));
}

}  // namespace
}  // namespace npurig::test
