#include "system/debugger/difference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "system/debugger/measure.h"
#include "system/tensor/elements.h"
#include "system/tensor/number_block.h"

namespace npurig::debugger {
namespace {

using statistics::Formula;
using statistics::NumberBlock;

constexpr std::size_t kBins = 40;

bool is_opaque(const Description& tensor) { return info(tensor.type).kind == TypeKind::kOpaque; }

// Requires: both have as many numbers in each element, and as many elements.
template <class Visit>
void for_each_block(const OpenTensor& first, const OpenTensor& second, Visit visit) {
  TensorReader x = first.reader();
  TensorReader y = second.reader();
  for (ByteView piece = x.next(); !piece.empty(); piece = x.next()) {
    for (ByteView other = y.next(); !piece.empty();) {
      visit(NumberBlock(x.type(), piece), NumberBlock(y.type(), other));
    }
  }
}

void add_histogram(const OpenTensor& tensor, long double low, long double high, Description& into) {
  into.histogram.assign(kBins, 0);
  // Halves keep the span of any two doubles finite.
  const auto origin = static_cast<double>(low / 2);
  const auto span = static_cast<double>((high - low) / 2);
  const auto bin_of = [&](double value) {
    const double place = span > 0 ? ((value / 2) - origin) / span * kBins : 0;
    return static_cast<std::size_t>(std::clamp(place, 0.0, kBins - 1.0));
  };
  TensorReader reader = tensor.reader();
  for (ByteView piece = reader.next(); !piece.empty(); piece = reader.next()) {
    while (!piece.empty()) {
      const NumberBlock block(reader.type(), piece);
      for (const double value : block.rounded()) ++into.histogram[bin_of(value)];
      into.histogram[bin_of(0)] -= block.size() - block.summary().finite;
    }
  }
}

void add_statistics(const OpenTensor& tensor, Description& into) {
  if (is_opaque(into)) return;
  TensorReader reader = tensor.reader();
  Measures measures;
  measure(reader, nullptr, measures);
  into.statistics = measures.statistics;
}

bool has_same_bytes(const OpenTensor& first, const OpenTensor& second) {
  TensorReader x = first.reader();
  TensorReader y = second.reader();
  if (x.type() != y.type() || x.size_bytes() != y.size_bytes()) return false;
  for (ByteView piece = x.next(); !piece.empty(); piece = x.next()) {
    if (text_of(piece) != text_of(y.next())) return false;
  }
  return true;
}

struct Sums {
  long double count = 0;
  long double x_squares = 0;
  long double y_squares = 0;
  long double products = 0;
  long double distances = 0;
  long double squared_distances = 0;
  long double largest_distance = 0;
  long double relative = 0;
  long double largest_relative = 0;
  long double within_one = 0;
  long double within_five = 0;

  void add(const NumberBlock& x, const NumberBlock& y, double epsilon) {
    count += x.size();
    x_squares += x.summary().squares;
    y_squares += y.summary().squares;
    const long double largest = x.evaluate(Formula::kLargestDistance, y);
    if (largest == 0) {
      products += x.summary().squares;
      within_one += x.size();
      within_five += x.size();
      return;
    }
    largest_distance = std::max(largest_distance, largest);
    products += x.evaluate(Formula::kSumOfProducts, y);
    distances += x.evaluate(Formula::kSumOfDistances, y);
    squared_distances += x.evaluate(Formula::kSumOfSquaredDistances, y);
    relative += x.evaluate(Formula::kSumOfRelativeDistances, y, epsilon);
    largest_relative =
        std::max(largest_relative, x.evaluate(Formula::kLargestRelativeDistance, y, epsilon));
    within_one += x.evaluate(Formula::kCountRelativelyNear, y, epsilon, 0.001);
    within_five += x.evaluate(Formula::kCountRelativelyNear, y, epsilon, 0.005);
  }

  [[nodiscard]] std::optional<double> cosine() const {
    if ((x_squares == 0) != (y_squares == 0)) return NAN;
    if (count < 2) return std::nullopt;
    if (x_squares == 0) return 1;
    const long double x_norm = std::sqrt(x_squares);
    const long double y_norm = std::sqrt(y_squares);
    return std::clamp(static_cast<double>(products / x_norm / y_norm), -1.0, 1.0);
  }

  [[nodiscard]] Metrics metrics() const {
    const auto narrow = [](long double value) { return static_cast<double>(value); };
    return {.cosine = cosine(),
            .euclidean_distance = narrow(std::sqrt(squared_distances)),
            .max_abs_error = narrow(largest_distance),
            .mean_abs_error = narrow(distances / count),
            .rms_error = narrow(std::sqrt(squared_distances / count)),
            .relative_norm =
                squared_distances == 0 ? 0 : narrow(std::sqrt(squared_distances / y_squares)),
            .max_relative_error = narrow(largest_relative),
            .mean_relative_error = narrow(relative / count),
            .within_one_thousandth = narrow(within_one / count),
            .within_five_thousandths = narrow(within_five / count)};
  }
};

// The least number of each tensor gets the weight of an epsilon, so that the result is finite.
std::optional<double> divergence(const OpenTensor& tested, const OpenTensor& reference,
                                 const Pair& pair) {
  const auto weigher = [](const Statistics& all) {
    return [low = all.min.value_or(0), span = all.max.value_or(0) - all.min.value_or(0)](double x) {
      return std::max(static_cast<double>((x - low) / span), double{FLT_EPSILON});
    };
  };
  const Statistics& ours = pair.tested->statistics;
  const Statistics& theirs = pair.reference->statistics;
  if (ours.min == ours.max || theirs.min == theirs.max) return std::nullopt;
  long double p_sum = 0;
  long double q_sum = 0;
  long double terms = 0;
  for_each_block(tested, reference, [&](const NumberBlock& x, const NumberBlock& y) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double p = weigher(ours)(x.rounded()[i]);
      const double q = weigher(theirs)(y.rounded()[i]);
      p_sum += p;
      q_sum += q;
      terms += p * std::log(p / q);
    }
  });
  return std::max(static_cast<double>((terms / p_sum) + std::log(q_sum / p_sum)), 0.0);
}

Outcome compare_values(const OpenTensor& tested, const OpenTensor& reference, const Limits& limits,
                       Pair& pair) {
  StatisticsAccumulator ours = *StatisticsAccumulator::create(pair.tested->type);
  StatisticsAccumulator theirs = *StatisticsAccumulator::create(pair.reference->type);
  const bool is_wide =
      std::max(number_bytes(pair.tested->type), number_bytes(pair.reference->type)) == 8;
  Sums sums;
  bool same_non_finite = true;
  for_each_block(tested, reference, [&](const NumberBlock& x, const NumberBlock& y) {
    ours.add(x.summary());
    theirs.add(y.summary());
    same_non_finite = same_non_finite && x.has_same_non_finite(y);
    if (same_non_finite) sums.add(x, y, is_wide ? DBL_EPSILON : FLT_EPSILON);
  });
  pair.tested->statistics = ours.result();
  pair.reference->statistics = theirs.result();
  if (!same_non_finite) return Outcome::kOtherNonFinite;
  if (sums.count == 0) return Outcome::kMatches;
  pair.metrics = sums.metrics();
  const bool is_near = pair.metrics->cosine.value_or(INFINITY) >= limits.min_cosine &&
                       sums.largest_distance <= limits.max_abs_error;
  return is_near || sums.largest_distance == 0 ? Outcome::kMatches : Outcome::kOtherValues;
}

}  // namespace

void describe_numbers(const OpenTensor& tensor, const SurveyOptions& options, Description& into) {
  add_statistics(tensor, into);
  const Statistics& found = into.statistics;
  if (options.histograms && found.min) add_histogram(tensor, *found.min, *found.max, into);
}

void compare_numbers(const OpenTensor& tested, const OpenTensor& reference,
                     const SurveyOptions& options, const Limits& limits, Pair& pair) {
  Description& ours = *pair.tested;
  Description& theirs = *pair.reference;
  const bool has_bytes = is_opaque(ours) || is_opaque(theirs);
  const bool has_same_shape =
      ours.shape == theirs.shape &&
      (has_bytes || tested.reader().number_count() == reference.reader().number_count());
  if (has_same_shape && !has_bytes) {
    pair.outcome = compare_values(tested, reference, limits, pair);
  } else {
    add_statistics(tested, ours);
    add_statistics(reference, theirs);
    pair.outcome = !has_same_shape                     ? Outcome::kOtherShape
                   : has_same_bytes(tested, reference) ? Outcome::kMatches
                                                       : Outcome::kOtherBytes;
  }
  if (options.divergence && pair.metrics) {
    pair.metrics->kl_divergence = divergence(tested, reference, pair);
  }
  if (!options.histograms) return;
  const Statistics& x = ours.statistics;
  const Statistics& y = theirs.statistics;
  const long double low = std::min(x.min.value_or(INFINITY), y.min.value_or(INFINITY));
  const long double high = std::max(x.max.value_or(-INFINITY), y.max.value_or(-INFINITY));
  if (x.min) add_histogram(tested, low, high, ours);
  if (y.min) add_histogram(reference, low, high, theirs);
}

}  // namespace npurig::debugger
