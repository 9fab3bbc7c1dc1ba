#include "system/tensor/statistics.h"

#include <algorithm>
#include <cmath>

#include "system/tensor/elements.h"
#include "system/tensor/statistics_kernel.h"

namespace npurig {
static_assert(std::numeric_limits<long double>::digits >= 64 &&
              std::numeric_limits<long double>::max_exponent >= 4096);

Result<StatisticsAccumulator> StatisticsAccumulator::create(DataType type) {
  if (info(type).kind != TypeKind::kOpaque) return StatisticsAccumulator(type);
  return fail("elements of type {} cannot be read as numbers", info(type).name);
}

void StatisticsAccumulator::add(ByteView bytes) {
  const std::size_t width = number_bytes(type_);
  while (!bytes.empty()) {
    std::size_t taken = 0;
    if (partial_bytes_ == 0 && bytes.size() >= width) {
      taken = std::min(bytes.size() / width, statistics::kSummaryNumbers) * width;
      add_block(bytes.first(taken));
    } else {
      taken = std::min(width - partial_bytes_, bytes.size());
      copy_bytes(bytes.first(taken), &partial_[partial_bytes_]);
      partial_bytes_ = (partial_bytes_ + taken) % width;
      if (partial_bytes_ == 0) add_block(std::span(partial_).first(width));
    }
    bytes = bytes.subspan(taken);
  }
}

void StatisticsAccumulator::add_block(ByteView numbers) {
  add(statistics::kernel()->summarise(type_, numbers, nullptr));
}

void StatisticsAccumulator::add(const statistics::BlockSummary& block) {
  counts_.count += block.count;
  counts_.nan += block.count - block.finite - block.positive_infinity - block.negative_infinity;
  counts_.positive_infinity += block.positive_infinity;
  counts_.negative_infinity += block.negative_infinity;
  counts_.zero += block.finite - block.negative - block.positive;
  counts_.negative += block.negative;
  counts_.positive += block.positive;
  if (block.finite == 0) return;
  min_ = std::min(min_, block.min);
  max_ = std::max(max_, block.max);
  squares_ += block.squares;
  NPURIG_ADD_EXACTLY(sum_, sum_error_, block.sum);
  if (block.sum_error != 0) NPURIG_ADD_EXACTLY(sum_, sum_error_, block.sum_error);
}

Statistics StatisticsAccumulator::result() const {
  Statistics result = counts_;
  const std::uint64_t finite = result.zero + result.negative + result.positive;
  if (finite == 0) return result;
  // Adding 0 turns -0 into 0, which would otherwise depend on the order of the numbers.
  result.min = min_ + 0;
  result.max = max_ + 0;
  result.mean = static_cast<double>((sum_ + sum_error_) / static_cast<long double>(finite));
  result.l2_norm = static_cast<double>(std::sqrt(squares_));
  return result;
}

}  // namespace npurig
