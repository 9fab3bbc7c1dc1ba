// Every condition on every type of number, against loops that take one number at a time.
#include <gmock/gmock.h>

#include <cfloat>
#include <filesystem>
#include <numeric>
#include <random>

#include "system/debugger/survey.h"
#include "system/tensor/elements.h"
#include "system/tensor/statistics_kernel.h"
#include "tests/support/checks.h"
#include "tests/system/debugger/dump_fixture.h"

namespace npurig::debugger {
namespace {

using test::must;
using Numbers = std::vector<long double>;

enum class Flavour : std::uint8_t { kOrdinary, kAnyFiniteBits, kTiny, kAnyBits };

Bytes make_numbers(DataType type, std::size_t elements, Flavour flavour, std::uint64_t seed) {
  Bytes data(elements * info(type).bits / 8);
  fill_random(flavour == Flavour::kOrdinary ? type : DataType::kUint8, seed, data.span());
  const std::size_t width = number_bytes(type);
  std::mt19937_64 random(seed);
  for (std::size_t at = 0; at < data.size(); at += width) {
    std::byte* number = data.data() + at;
    // Low bits alone make subnormal numbers, and zeros.
    if (flavour == Flavour::kTiny) std::memset(number + (width / 2), 0, width - (width / 2));
    if (random() % 16 == 0) std::memset(number, 0, width);
    if (flavour == Flavour::kAnyBits && random() % 500 == 0) {
      (void)store_number(type, std::array{NAN, INFINITY, -INFINITY}[seed % 3], number);
    }
    if (flavour != Flavour::kAnyBits && !std::isfinite(load_number(type, number))) {
      std::memset(number, 1, width);
    }
  }
  return data;
}

Numbers numbers_in(DataType type, ByteView data) {
  Numbers numbers;
  for (std::size_t at = 0; at < data.size(); at += number_bytes(type)) {
    numbers.push_back(load_number(type, &data[at]));
    if (type == DataType::kInt64) numbers.back() = load<std::int64_t>(&data[at]);
    if (type == DataType::kUint64) numbers.back() = load<std::uint64_t>(&data[at]);
  }
  return numbers;
}

template <class Term>
long double mean_of(const Numbers& x, Term term) {
  long double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += term(i);
  return sum / x.size();
}

// Each condition with a limit, and the quantity that it holds against the limit.
std::map<std::string, long double> quantities(const Numbers& x, const Numbers& p) {
  const auto [low, high] = std::ranges::minmax(x);
  const long double mean = mean_of(x, [&](auto i) { return x[i]; });
  const long double size = mean_of(x, [&](auto i) { return std::abs(x[i]); });
  const long double spread = mean_of(x, [&](auto i) { return (x[i] - mean) * (x[i] - mean); });
  const long double sd = x.size() < 2 ? 0 : std::sqrt(spread * x.size() / (x.size() - 1));
  const long double change = mean_of(x, [&](auto i) { return std::abs(x[i] - p[i]); }) /
                             (mean_of(x, [&](auto i) { return std::abs(p[i]); }) + 1e-9);
  const long double inside = mean_of(x, [&](auto i) { return x[i] >= 0 && x[i] <= 1 ? 100 : 0; });
  const std::string range = "range:range_start_inclusive=0:range_end_inclusive=1:";
  return {{"max_gt=-inf", high},
          {"max_lt=inf", high},
          {"min_gt=-inf", low},
          {"min_lt=inf", low},
          {"max_min_gt=-1", high - low},
          {"range:max_min_gt=-1", high - low},
          {"mean_gt=-inf", mean},
          {"mean_lt=inf", mean},
          {"sd_gt=-1", sd},
          {"too_large=-1", size},
          {"too_small=inf", size},
          {"all_zero=0", mean_of(x, [&](auto i) { return x[i] == 0 ? 100 : 0; })},
          {"change_too_large=-1", change},
          {range + "range_percentage_lt=101", inside}};
}

class DebuggerProperty : public DebuggerTest {
 protected:
  void write(int step, DataType type, std::int64_t elements, const Bytes& data) {
    raw(fmt::format("0/a/0/{}/a.1700000000000000", step),
        {.type = type, .shape = {elements}, .size_bytes = data.size()}, data.view());
  }

  std::vector<Hit> check(const std::string& condition) {
    return must(watching(condition, {{}}).check(1)).hits;
  }

  void expect_conditions(const Numbers& x, const Numbers& p) {
    const auto any = [](const Numbers& all, auto is) { return std::ranges::any_of(all, is); };
    const auto is_nan = [](long double value) { return std::isnan(value); };
    const auto is_inf = [](long double value) { return std::isinf(value); };
    const std::uint32_t error = (any(x, is_nan) * kHoldsNan) + (any(x, is_inf) * kHoldsInf);
    EXPECT_EQ(check("has_nan").size(), any(x, is_nan));
    EXPECT_EQ(check("has_inf").size(), any(x, is_inf));
    EXPECT_EQ(check("general_overflow").size(), error != 0);
    if (x.empty()) {
      EXPECT_TRUE(check("max_lt=inf").empty());
      return;
    }
    if (error != 0) {
      EXPECT_EQ(check("sd_lt=1").at(0).error_code, error);
      return;
    }
    const long double scale = mean_of(x, [&](auto i) { return std::abs(x[i]); });
    for (const auto& [condition, value] : quantities(x, p)) {
      const auto expected = static_cast<double>(value);
      const double found = check(condition).at(0).parameters.back().actual_value.value();
      const long double slack =
          1e-12 * std::abs(value) + (condition.starts_with("mean") ? 1e-17 * scale : 0);
      EXPECT_TRUE(found == expected || std::abs(found - value) <= slack + DBL_TRUE_MIN)
          << condition << ": " << found << " against " << expected;
    }
    const auto is_apart = [&](auto i) { return std::abs(x[i] - p[i]) > 1 + (2 * std::abs(p[i])); };
    EXPECT_EQ(check("not_changed:rtol=2:atol=1").size(), mean_of(x, is_apart) == 0);
  }

  void expect_metrics(const Numbers& x, const Numbers& p) {
    const Pair pair = must(compare(scratch_.path("0/a/0/1/a.1700000000000000"),
                                   scratch_.path("0/a/0/0/a.1700000000000000"), {}, {}))
                          .pairs.at(0);
    if (!std::ranges::all_of(x, [](long double value) { return std::isfinite(value); })) {
      {
        EXPECT_EQ(pair.outcome, Outcome::kOtherNonFinite);
        return;
      }
    }
    if (x.size() < 2) return;
    const auto near = [](double found, long double value) {
      return found == static_cast<double>(value) ||
             std::abs(found - value) <= (1e-11 * value) + DBL_TRUE_MIN;
    };
    const long double squares = mean_of(x, [&](auto i) { return (x[i] - p[i]) * (x[i] - p[i]); });
    EXPECT_PRED2(near, pair.metrics.value().rms_error, std::sqrt(squares));
    EXPECT_PRED2(near, pair.metrics->mean_abs_error,
                 mean_of(x, [&](auto i) { return std::abs(x[i] - p[i]); }));
  }

  void try_case(DataType type, std::int64_t elements, Flavour flavour, std::uint64_t seed) {
    SCOPED_TRACE(fmt::format("{} {}, flavour {}, seed {}", elements, info(type).name,
                             static_cast<int>(flavour), seed));
    std::filesystem::remove_all(scratch_.path("0"));
    const Bytes now = make_numbers(type, elements, flavour, seed);
    const Bytes before = make_numbers(type, elements, std::min(flavour, Flavour::kTiny), seed + 1);
    write(0, type, elements, before);
    write(1, type, elements, now);
    expect_conditions(numbers_in(type, now.view()), numbers_in(type, before.view()));
    expect_metrics(numbers_in(type, now.view()), numbers_in(type, before.view()));
  }
};

TEST_F(DebuggerProperty, ConditionsAndMetricsEqualThoseOfPlainLoops) {
  std::mt19937_64 random(1);
  for (const statistics::Kernel& kernel : statistics::supported_kernels()) {
    statistics::kernel() = &kernel;
    for (const DataTypeInfo& type : data_types()) {
      if (type.kind == TypeKind::kOpaque) continue;
      // None, one, less than a vector, some blocks, and more than a piece, with ragged tails.
      for (const std::uint64_t most : {0, 1, 40, 5000, 20'000}) {
        const auto elements =
            static_cast<std::int64_t>(most - (most > 1 ? random() % (most / 8) : 0));
        try_case(type.type, elements, static_cast<Flavour>(random() % 4), random() % 1000);
      }
      for (int flavour = 0; flavour < 4; ++flavour) {
        try_case(type.type, 1003, static_cast<Flavour>(flavour), random() % 1000);
      }
    }
  }
  statistics::kernel() = statistics::supported_kernels().data();
}

}  // namespace
}  // namespace npurig::debugger
