// Describes every tensor of a dump, or of two dumps side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/debugger/debugger.h"

namespace npurig::debugger {

struct SurveyOptions {
  Selection selection;
  std::size_t threads = 1;
  bool histograms = false;  // Each of these two takes a second pass over the numbers.
  bool divergence = false;
};

struct Description {
  TensorId id;
  std::string path;
  DataType type = DataType::kUndefined;
  Shape shape;
  Statistics statistics;  // Of no numbers, if the type is opaque.
  // The finite numbers in bins of equal width. In a pair, both span the extremes of the two.
  std::vector<std::uint64_t> histogram;
};

struct Survey {
  std::vector<Description> tensors;  // In the order in which they were made.
  std::vector<std::string> errors;
};
Result<Survey> survey(const std::string& root, const SurveyOptions& options);

// Of tested numbers N against reference numbers B. NaN and Inf that both have count as 0.
struct Metrics {
  std::optional<double>
      cosine;  // NaN if just one of the norms is 0, or else absent for one number.
  double euclidean_distance = 0;
  double max_abs_error = 0;
  double mean_abs_error = 0;
  double rms_error = 0;
  double relative_norm = 0;  // norm(N - B) / norm(B).
  // Of abs((N - B) / B). Where B is 0, the epsilon of float32, or of a wider type, is added to
  // both.
  double max_relative_error = 0;
  double mean_relative_error = 0;
  double within_one_thousandth = 1;  // The share of numbers with a relative error below that.
  double within_five_thousandths = 1;
  std::optional<double>
      kl_divergence;  // Of N from B, each scaled to [0, 1] and then to a sum of 1.
};

enum class Outcome : std::uint8_t {
  kMatches,
  kOnlyTested,  // This and the above do not count as departures.
  kOnlyReference,
  kOtherShape,
  kOtherNonFinite,  // NaN or Inf in other places, or Inf with another sign.
  kOtherBytes,      // Of an opaque type.
  kOtherValues,
};

struct Pair {
  std::optional<Description> tested;  // One of the two may be absent.
  std::optional<Description> reference;
  Outcome outcome = Outcome::kMatches;
  std::optional<Metrics> metrics;

  [[nodiscard]] bool departs() const { return outcome > Outcome::kOnlyTested; }
  [[nodiscard]] const Description& either() const { return tested ? *tested : *reference; }
};

// Values match if they are equal, or else if they are inside both limits.
struct Limits {
  double min_cosine = 0.99;
  double max_abs_error = 0.001;
};

struct Comparison {
  // In the order in which the reference made them, and then those that it lacks.
  std::vector<Pair> pairs;
  std::vector<std::string> errors;
};
// Pairs tensors by step, rank, op, slot and run. Scopes and graph ids may differ, where that is not
// ambiguous. If each root is one file, only the slots count.
Result<Comparison> compare(const std::string& tested, const std::string& reference,
                           const SurveyOptions& options, const Limits& limits);

}  // namespace npurig::debugger
