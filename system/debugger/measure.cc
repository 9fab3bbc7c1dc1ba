#include "system/debugger/measure.h"

#include <cmath>

#include "system/debugger/tensor_file.h"
#include "system/tensor/number_block.h"

namespace npurig::debugger {
namespace {

using statistics::Formula;
using statistics::NumberBlock;

// Merges the spreads of blocks about their own means, which a large common mean does not disturb.
struct Spread {
  long double count = 0;
  long double origin = 0;  // Means are counted from here, so that they keep their last digits.
  long double mean = 0;
  long double squares = 0;

  void add(const NumberBlock& block) {
    const auto size = static_cast<long double>(block.size());
    const long double centre =
        block.representable((block.summary().sum + block.summary().sum_error) / size);
    const long double offset = block.evaluate(Formula::kSumOfOffsets, centre) / size;
    if (count == 0) origin = centre;
    const long double step = (centre - origin) + offset - mean;
    const long double share = size / (count + size);
    squares += block.evaluate(Formula::kSumOfSquaredOffsets, centre) - (offset * offset * size);
    squares += step * step * count * share;
    mean += step * share;
    count += size;
  }
};

struct Sums {
  long double sizes = 0;
  long double differences = 0;
  long double previous_sizes = 0;
  bool previous_is_finite = true;
  Spread spread;
};

void add_block(const NumberBlock& block, Measures& measures, Sums& sums) {
  if (measures.abs_mean) sums.sizes += block.evaluate(Formula::kSumOfSizes);
  if (measures.deviation) sums.spread.add(block);
  for (auto& [range, count] : measures.in_range) {
    count +=
        static_cast<std::uint64_t>(block.evaluate(Formula::kCountBetween, range.start, range.end));
  }
}

void add_change(const NumberBlock& now, const NumberBlock& before, Measures& measures, Sums& sums) {
  sums.previous_is_finite &= before.summary().finite == before.size();
  sums.previous_sizes += before.evaluate(Formula::kSumOfSizes);
  sums.differences += now.evaluate(Formula::kSumOfDistances, before);
  for (auto& [tolerance, close] : measures.all_close) {
    close = close &&
            now.evaluate(Formula::kCountApart, before, tolerance.absolute, tolerance.relative) == 0;
  }
}

}  // namespace

void measure(TensorReader& current, TensorReader* previous, Measures& measures) {
  if (previous != nullptr &&
      (previous->number_count() != current.number_count() ||
       *element_count(previous->shape()) != *element_count(current.shape()))) {
    previous = nullptr;
  }
  const bool wants_blocks =
      previous != nullptr || measures.abs_mean || measures.deviation || !measures.in_range.empty();
  StatisticsAccumulator accumulator = *StatisticsAccumulator::create(current.type());
  Sums sums;
  for (ByteView piece = current.next(); !piece.empty(); piece = current.next()) {
    if (!wants_blocks) accumulator.add(piece);
    ByteView previous_piece = previous != nullptr ? previous->next() : ByteView();
    while (wants_blocks && !piece.empty()) {
      const NumberBlock block(current.type(), piece);
      accumulator.add(block.summary());
      add_block(block, measures, sums);
      if (previous != nullptr)
        add_change(block, {previous->type(), previous_piece}, measures, sums);
    }
  }

  measures.statistics = accumulator.result();
  const TypeKind kind = info(current.type()).kind;
  measures.of_integers = kind == TypeKind::kSigned || kind == TypeKind::kUnsigned;
  const auto count = static_cast<long double>(measures.statistics.count);
  if (measures.abs_mean) measures.abs_mean = static_cast<double>(sums.sizes / count);
  if (measures.deviation && count > 1) {
    measures.deviation =
        static_cast<double>(std::sqrt(std::max(sums.spread.squares, 0.0L) / (count - 1)));
  }
  if (previous != nullptr && sums.previous_is_finite) {
    measures.change = {.abs_mean = sums.differences / count,
                       .previous_abs_mean = sums.previous_sizes / count};
  }
}

}  // namespace npurig::debugger
