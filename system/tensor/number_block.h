// A few thousand numbers of a tensor, held in the cache while several formulas run over them.
#pragma once

#include <array>
#include <vector>

#include "system/tensor/statistics_kernel.h"

namespace npurig::statistics {

// NaN and Inf count as 0, except in the summary. Must not outlive the bytes that it was made from.
class NumberBlock {
 public:
  // Takes as many numbers as fit from the front of `piece`. Requires: a type that is not opaque.
  NumberBlock(DataType type, ByteView& piece);

  [[nodiscard]] std::size_t size() const { return summary_.count; }
  [[nodiscard]] const BlockSummary& summary() const { return summary_; }
  [[nodiscard]] std::span<const double> rounded() const { return {values_.data(), size()}; }
  // The nearest number that the formulas take as a constant without rounding it.
  [[nodiscard]] long double representable(long double value) const;

  [[nodiscard]] long double evaluate(Formula formula, long double a = 0, long double b = 0) const;
  // These require as many numbers in `y`.
  [[nodiscard]] long double evaluate(Formula formula, const NumberBlock& y, long double a = 0,
                                     long double b = 0) const;
  [[nodiscard]] bool has_same_non_finite(const NumberBlock& y) const;

  // Of those that are NaN or Inf too. Slow.
  [[nodiscard]] double number(std::size_t index) const;

 private:
  [[nodiscard]] std::vector<long double> exact() const;

  alignas(64) std::array<double, kBlockNumbers> values_;
  DataType type_;
  ByteView bytes_;
  BlockSummary summary_;
};

}  // namespace npurig::statistics
