#include "system/tensor/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using enum DataType;
using testing::HasSubstr;

constexpr double kInfinity = HUGE_VAL;
constexpr std::array kSmallFloats = {kFloat16,      kBfloat16,   kFloat8E5m2,
                                     kFloat8E4m3fn, kFloat8E8m0, kHifloat8};

double value_of(DataType type, std::uint64_t bits) {
  return load_number(type, object_bytes(bits).data());
}

std::string text_for(DataType type, std::uint64_t bits) {
  return format_element(type, object_bytes(bits).data());
}

template <class Value>
Result<std::uint64_t> stored(Result<> (*put)(DataType, Value, std::byte*), DataType type,
                             std::type_identity_t<Value> value) {
  std::uint64_t bits = 0;
  NPURIG_TRY(put(type, value, reinterpret_cast<std::byte*>(&bits)));
  return bits;
}

std::uint64_t bits_of(DataType type, double value) {
  return must(stored(store_number, type, value));
}

TEST(SmallFloats, HaveTheirDefinedValues) {
  struct Case {
    DataType type;
    unsigned code;
    double value;
  };
  const std::vector<Case> cases = {{kFloat16, 0x0001, 0x1p-24},    {kFloat16, 0x0400, 0x1p-14},
                                   {kFloat16, 0xBE00, -1.5},       {kFloat16, 0x7BFF, 65504},
                                   {kFloat16, 0xFC00, -kInfinity}, {kBfloat16, 0x0001, 0x1p-133},
                                   {kBfloat16, 0x3FC0, 1.5},       {kBfloat16, 0x7F7F, 0x1.fep127},
                                   {kFloat8E5m2, 0x01, 0x1p-16},   {kFloat8E5m2, 0x7B, 57344},
                                   {kFloat8E5m2, 0x7C, kInfinity}, {kFloat8E5m2, 0xFC, -kInfinity},
                                   {kFloat8E4m3fn, 0x01, 0x1p-9},  {kFloat8E4m3fn, 0x78, 256},
                                   {kFloat8E4m3fn, 0xFE, -448},    {kFloat8E8m0, 0x00, 0x1p-127},
                                   {kFloat8E8m0, 0x7F, 1},         {kFloat8E8m0, 0xFE, 0x1p127},
                                   {kHifloat8, 0x00, 0},           {kHifloat8, 0x01, 0x1p-22},
                                   {kHifloat8, 0x07, 0x1p-16},     {kHifloat8, 0x08, 1},
                                   {kHifloat8, 0x8F, -1.875},      {kHifloat8, 0x10, 2},
                                   {kHifloat8, 0x19, 0.5625},      {kHifloat8, 0x20, 4},
                                   {kHifloat8, 0x3C, 0x1.8p-3},    {kHifloat8, 0x41, 20},
                                   {kHifloat8, 0x5C, 0x1p-7},      {kHifloat8, 0x60, 256},
                                   {kHifloat8, 0x6E, 32768},       {kHifloat8, 0x7F, 0x1.8p-15},
                                   {kHifloat8, 0x6F, kInfinity},   {kHifloat8, 0xEF, -kInfinity}};
  for (const auto& [type, code, value] : cases) {
    EXPECT_EQ(value_of(type, code), value) << info(type).name << " " << code;
  }
}

TEST(SmallFloats, HaveTheirDefinedNans) {
  const auto nans = [](DataType type) {
    std::vector<unsigned> codes;
    for (unsigned code = 0; code < 1U << info(type).bits; ++code) {
      if (std::isnan(value_of(type, code))) codes.push_back(code);
    }
    return codes;
  };
  EXPECT_THAT(nans(kFloat8E5m2), testing::ElementsAre(0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF));
  EXPECT_THAT(nans(kFloat8E4m3fn), testing::ElementsAre(0x7F, 0xFF));
  EXPECT_THAT(nans(kFloat8E8m0), testing::ElementsAre(0xFF));
  EXPECT_THAT(nans(kHifloat8), testing::ElementsAre(0x80));
  EXPECT_EQ(nans(kFloat16).size(), 2046);
  for (const DataType type : kSmallFloats) EXPECT_EQ(text_for(type, bits_of(type, NAN)), "nan");
}

TEST(SmallFloats, EveryCodeComesBackFromItsValueAndFromItsText) {
  for (const DataType type : kSmallFloats) {
    for (unsigned code = 0; code < 1U << info(type).bits; ++code) {
      if (std::isnan(value_of(type, code))) continue;
      ASSERT_EQ(bits_of(type, value_of(type, code)), code) << info(type).name;
      ASSERT_EQ(bits_of(type, std::stod(text_for(type, code))), code) << info(type).name;
    }
  }
}

TEST(SmallFloats, RoundToTheNearestAndTiesToEven) {
  for (const DataType type : kSmallFloats) {
    std::vector<std::pair<double, unsigned>> ladder;
    for (unsigned code = 0; code < 1U << info(type).bits; ++code) {
      const double value = value_of(type, code);
      if (std::isfinite(value) && !std::signbit(value)) ladder.emplace_back(value, code);
    }
    std::ranges::sort(ladder);
    for (std::size_t i = 1; i < ladder.size(); ++i) {
      const unsigned below = ladder[i - 1].second;
      const unsigned above = ladder[i].second;
      const double tie = (ladder[i - 1].first + ladder[i].first) / 2;
      ASSERT_EQ(bits_of(type, std::nextafter(tie, 0)), below) << info(type).name;
      ASSERT_EQ(bits_of(type, std::nextafter(tie, kInfinity)), above) << info(type).name;
      ASSERT_EQ(bits_of(type, tie), below % 2 == 0 ? below : above) << info(type).name;
    }
  }
  EXPECT_EQ(bits_of(kFloat16, -1e-30), 0x8000);
  EXPECT_EQ(bits_of(kHifloat8, -1e-30), 0);
}

TEST(StoreNumber, RefusesWhatAFloatCannotHold) {
  EXPECT_EQ(bits_of(kFloat16, 65519.9), 0x7BFF);
  EXPECT_EQ(error_of(stored(store_number, kFloat16, 65520)),
            "65520 is outside the range of float16");
  EXPECT_EQ(bits_of(kFloat8E4m3fn, 464), 0x7E);
  EXPECT_FALSE(stored(store_number, kFloat8E4m3fn, 465));
  EXPECT_FALSE(stored(store_number, kFloat8E4m3fn, kInfinity));
  EXPECT_FALSE(stored(store_number, kHifloat8, -41000));
  EXPECT_FALSE(stored(store_number, kFloat8E8m0, 0));
  EXPECT_FALSE(stored(store_number, kFloat8E8m0, -1));
  EXPECT_EQ(bits_of(kFloat32, 0x1.fffffefp127), 0x7F7F'FFFF);
  EXPECT_FALSE(stored(store_number, kComplex64, 0x1.ffffffp127));
  EXPECT_EQ(bits_of(kFloat32, -kInfinity), 0xFF80'0000);
}

TEST(StoreNumber, RefusesWhatAnIntegerCannotHold) {
  EXPECT_EQ(bits_of(kInt8, -128), 0x80);
  EXPECT_EQ(error_of(stored(store_number, kInt8, -129)), "-129 is outside the range of int8");
  EXPECT_THAT(error_of(stored(store_number, kInt32, 1.5)), HasSubstr("1.5 is not a whole number"));
  EXPECT_FALSE(stored(store_number, kInt32, NAN));
  EXPECT_FALSE(stored(store_number, kInt64, 0x1p63));
  EXPECT_FALSE(stored(store_number, kUint64, 0x1p64));
  EXPECT_FALSE(stored(store_integer, kUint64, -1));
  EXPECT_FALSE(stored(store_integer, kBool, 2));
  EXPECT_FALSE(stored(store_unsigned, kUint16, 65536));
  EXPECT_EQ(text_for(kInt64, must(stored(store_integer, kInt64, INT64_MIN))),
            "-9223372036854775808");
  EXPECT_EQ(text_for(kUint64, must(stored(store_unsigned, kUint64, UINT64_MAX))),
            "18446744073709551615");
}

TEST(StoreInteger, RoundsOnceAndChecksTheRange) {
  // By way of a double this would become a tie, and then round down.
  EXPECT_EQ(
      value_of(kFloat32, must(stored(store_integer, kFloat32, (1LL << 60) + (1LL << 36) + 1))),
      0x1.000002p60);
  check_property([](std::int64_t wide, unsigned shift) {
    const std::int64_t value = wide >> (shift % 64);
    RC_ASSERT(value_of(kFloat32, must(stored(store_integer, kFloat32, value))) ==
              static_cast<float>(value));
    const auto narrow = stored(store_integer, kInt16, value);
    RC_ASSERT(narrow.has_value() == (value >= INT16_MIN && value <= INT16_MAX));
    if (narrow) RC_ASSERT(value_of(kInt16, *narrow) == static_cast<double>(value));
  });
}

TEST(FormatElement, IsShort) {
  for (const DataType type : {kFloat64, kFloat32, kFloat16, kBfloat16, kFloat8E4m3fn}) {
    EXPECT_EQ(text_for(type, bits_of(type, 0.1)), "0.1") << info(type).name;
  }
  EXPECT_EQ(text_for(kFloat16, 0x7BFF), "65504");
  EXPECT_EQ(text_for(kInt8, 0xFD), "-3");
  EXPECT_EQ(text_for(kBool, 1), "true");
  EXPECT_EQ(text_for(kFloat32, 0xFFC0'0000), "nan");
  EXPECT_EQ(text_for(kComplex64, 0x4000'0000'3F80'0000), "(1+2j)");
  EXPECT_EQ(text_for(kComplex32, 0xC000'3E00), "(1.5-2j)");
}

TEST(FillRandom, NeverChanges) {
  // Seed 0 gives the published sequence of SplitMix64 from the state 0.
  std::array<std::uint64_t, 2> words{};
  fill_random(kUint64, 0, std::as_writable_bytes(std::span(words)));
  EXPECT_THAT(words, testing::ElementsAre(0xE220'A839'7B1D'CDAF, 0x6E78'9E6A'A1B9'65F4));

  std::uint64_t digest = 0;
  for (const DataTypeInfo& row : data_types()) {
    fill_random(row.type, 7, std::as_writable_bytes(std::span(words)));
    for (const std::uint64_t word : words) digest = (digest * 1'000'003) + word;
  }
  EXPECT_EQ(digest, 11623265099589314016U);
}

TEST(FillRandom, GivesValidElementsThatDependOnTheSeed) {
  for (const DataTypeInfo& row : data_types()) {
    SCOPED_TRACE(row.name);
    Bytes data(4096);
    Bytes start(21);
    fill_random(row.type, 1, data.span());
    fill_random(row.type, 1, start.span());
    EXPECT_TRUE(text_of(data.view()).starts_with(text_of(start.view())));
    fill_random(row.type, 2, start.span());
    EXPECT_FALSE(text_of(data.view()).starts_with(text_of(start.view())));
    if (row.type == kBool) {
      EXPECT_EQ(std::ranges::max(data.view()), std::byte{1});
    }
    if (row.kind != TypeKind::kFloat && row.kind != TypeKind::kComplex) continue;
    for (std::size_t offset = 0; offset < data.size(); offset += number_bytes(row.type)) {
      ASSERT_LT(std::abs(load_number(row.type, data.data() + offset)), 4);
    }
  }
}

TEST(FirstDifference, SaysWhatWasExpectedAndWhatCame) {
  const Shape shape = {2, 3};
  const Shape turned = {3, 2};
  const std::array<float, 6> a = {0, 1, 2, 3, 4, NAN};
  const auto against_a = [&](const std::array<float, 6>& b) {
    return first_difference({kFloat32, shape, object_bytes(a)}, {kFloat32, shape, object_bytes(b)});
  };
  EXPECT_EQ(against_a(a), std::nullopt);
  EXPECT_EQ(against_a({0, 1, 2, 3.5, 5, NAN}),
            "float32[2, 3]: 2 of 6 elements differ, first at [1, 0]: expected 3, got 3.5");
  EXPECT_THAT(*against_a({-0.0F, 1, 2, 3, 4, NAN}), HasSubstr("expected 0, got -0"));
  EXPECT_THAT(*against_a({0, 1, 2, 3, 4, -NAN}),
              HasSubstr("expected nan (0x7fc00000), got nan (0xffc00000)"));

  const TensorView whole{kFloat32, shape, object_bytes(a)};
  EXPECT_EQ(first_difference(whole, {kInt32, shape, whole.data}),
            "expected float32[2, 3], got int32[2, 3]");
  EXPECT_EQ(first_difference(whole, {kFloat32, turned, whole.data}),
            "expected float32[2, 3], got float32[3, 2]");
  EXPECT_EQ(first_difference(whole, {kFloat32, shape, whole.data.first(5)}),
            "float32[2, 3]: expected 24 bytes, got 5");
  EXPECT_EQ(first_difference({kInt4, shape, bytes_of("abc")}, {kInt4, shape, bytes_of("abd")}),
            "int4[2, 3]: 1 of 3 bytes differs, first at byte 2: expected 0x63, got 0x64");
  EXPECT_EQ(first_difference({kString, {}, bytes_of("loss")}, {kString, {}, bytes_of("lo\n")}),
            R"(expected the string "loss", got "lo\n", which differs from byte 2 on)");
}

}  // namespace
}  // namespace npurig::test
