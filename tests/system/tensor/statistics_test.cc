#include "system/tensor/statistics.h"

#include <cmath>

#include "system/tensor/elements.h"
#include "system/tensor/statistics_kernel.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

// Runs `check` with each instruction set that this processor has.
void on_each_target(const std::function<void()>& check) {
  for (const statistics::Kernel& kernel : statistics::supported_kernels()) {
    statistics::kernel() = &kernel;
    SCOPED_TRACE(kernel.name);
    check();
  }
  statistics::kernel() = statistics::supported_kernels().data();
}

Statistics measure(DataType type, ByteView data, std::size_t piece_bytes = SIZE_MAX) {
  StatisticsAccumulator accumulator = must(StatisticsAccumulator::create(type));
  for (std::size_t start = 0; start < data.size(); start += piece_bytes) {
    accumulator.add(data.subspan(start, std::min(piece_bytes, data.size() - start)));
  }
  return accumulator.result();
}

Statistics of_doubles(const std::vector<double>& values) {
  return measure(DataType::kFloat64, std::as_bytes(std::span(values)));
}

std::vector<std::uint64_t> counts_of(const Statistics& s) {
  return {s.count, s.nan, s.positive_infinity, s.negative_infinity, s.zero, s.negative, s.positive};
}

void expect_as_a_plain_loop(DataType type, ByteView data, std::size_t piece_bytes) {
  Statistics expected;
  long double sum = 0;
  long double squares = 0;
  std::vector<double> finite;
  for (std::size_t at = 0; at + number_bytes(type) <= data.size(); at += number_bytes(type)) {
    const double value = load_number(type, &data[at]);
    ++expected.count;
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? expected.nan
         : value > 0       ? expected.positive_infinity
                           : expected.negative_infinity);
      continue;
    }
    ++(value == 0 ? expected.zero : value < 0 ? expected.negative : expected.positive);
    finite.push_back(value);
    sum += value;
    squares += static_cast<long double>(value) * value;
  }
  const auto range = std::ranges::minmax(finite);
  const auto norm = static_cast<double>(std::sqrt(squares));
  on_each_target([&] {
    const Statistics found = measure(type, data, piece_bytes);
    EXPECT_EQ(counts_of(found), counts_of(expected));
    EXPECT_EQ(static_cast<double>(found.min.value()), range.min);
    EXPECT_EQ(static_cast<double>(found.max.value()), range.max);
    EXPECT_NEAR(found.mean.value(), static_cast<double>(sum / finite.size()),
                1e-16 * std::max(-range.min, range.max));
    EXPECT_TRUE(found.l2_norm == norm || std::abs((found.l2_norm / norm) - 1) < 1e-12);
  });
}

TEST(Statistics, MatchAPlainLoopForEveryTypeInAnyPieces) {
  Bytes data(40'003);
  for (const DataTypeInfo& row : data_types()) {
    SCOPED_TRACE(row.name);
    EXPECT_EQ(StatisticsAccumulator::create(row.type).has_value(), row.kind != TypeKind::kOpaque);
    if (row.kind == TypeKind::kOpaque) continue;
    fill_random(row.type, 1, data.span().first(40'000));
    expect_as_a_plain_loop(row.type, data.view().first(40'000), 1001);
    fill_random(DataType::kUint8, 2, data.span());  // Any bits, at an odd address.
    expect_as_a_plain_loop(row.type, data.view().subspan(1), SIZE_MAX);
  }
}

TEST(Statistics, CodesOf16BitsHaveTheirValues) {
  on_each_target([] {
    for (const DataType type : {DataType::kFloat16, DataType::kBfloat16}) {
      std::array<std::uint16_t, 8> codes{};
      // Each sign and exponent, with the lowest and the highest fractions.
      for (unsigned code = 0; code <= UINT16_MAX; code += code % 128 == 1 ? 126 : 1) {
        codes.fill(static_cast<std::uint16_t>(code));
        const double value = load_number(type, object_bytes(codes).data());
        const Statistics found = measure(type, object_bytes(codes));
        const std::uint64_t unusual = std::isnan(value) ? found.nan
                                      : value > 0       ? found.positive_infinity
                                                        : found.negative_infinity;
        ASSERT_TRUE(std::isfinite(value) ? found.mean == value : unusual == 8) << code;
      }
    }
  });
}

TEST(Statistics, SumsLoseNothingAtTheEndsOfTheRange) {
  on_each_target([] {
    std::vector<double> cancelling(4096, 1);
    cancelling.front() = 1e30;
    cancelling.back() = -1e30;
    EXPECT_EQ(of_doubles(cancelling).mean, 4094.0 / 4096);
    for (const double scale : {0x1p1021, 0x1p-1070}) {
      const Statistics found = of_doubles({3 * scale, 4 * scale, INFINITY});
      EXPECT_EQ(found.l2_norm, 5 * scale);
      EXPECT_EQ(found.mean, 3.5 * scale);
    }
    EXPECT_EQ(of_doubles(std::vector(100, 0x1p1023)).mean, 0x1p1023);
    const std::array<std::int64_t, 2> integers = {INT64_MAX, INT64_MIN + 2};
    const Statistics found = measure(DataType::kInt64, object_bytes(integers));
    EXPECT_TRUE(found.max == INT64_MAX && found.min == INT64_MIN + 2 && found.mean == 0.5);
  });
}

TEST(Statistics, HaveNoRangeWithoutAFiniteNumber) {
  const Statistics found = of_doubles({NAN, -INFINITY});
  EXPECT_THAT(counts_of(found), testing::ElementsAre(2, 1, 0, 1, 0, 0, 0));
  EXPECT_FALSE(found.min || found.max || found.mean || of_doubles({}).mean);
}

}  // namespace
}  // namespace npurig::test
