#include "system/tensor/statistics.h"

#include <algorithm>
#include <cmath>

#include "system/tensor/elements.h"
#include "system/tensor/statistics_kernel.h"

namespace npurig {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64 &&
              std::numeric_limits<long double>::max_exponent >= 4096);

// Whether doubles have held the block's numbers, and the sum of their squares.
bool fits_doubles(DataType type, const statistics::BlockSummary& block) {
  const double largest = std::max(-block.min, block.max);
  const TypeKind kind = info(type).kind;
  if (kind == TypeKind::kSigned || kind == TypeKind::kUnsigned) return largest < 0x1p53;
  return largest == 0 || (largest > 0x1p-450 && largest < 0x1p500);
}

// Requires: a type whose numbers have 8 bytes.
long double load_exactly(TypeKind kind, const std::byte* number) {
  if (kind == TypeKind::kSigned) return static_cast<long double>(load<std::int64_t>(number));
  if (kind == TypeKind::kUnsigned) return static_cast<long double>(load<std::uint64_t>(number));
  return load<double>(number);
}

}  // namespace

Result<StatisticsAccumulator> StatisticsAccumulator::create(DataType type) {
  if (info(type).kind != TypeKind::kOpaque) return StatisticsAccumulator(type);
  return fail("elements of type {} cannot be read as numbers", info(type).name);
}

void StatisticsAccumulator::add(ByteView bytes) {
  const std::size_t width = number_bytes(type_);
  while (!bytes.empty()) {
    std::size_t taken = 0;
    if (partial_bytes_ == 0 && bytes.size() >= width) {
      taken = std::min(bytes.size() / width, statistics::kBlockNumbers) * width;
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
  const statistics::BlockSummary block = statistics::summarise_block(type_, numbers);
  const std::size_t count = numbers.size() / number_bytes(type_);
  counts_.count += count;
  counts_.nan += count - block.finite - block.positive_infinity - block.negative_infinity;
  counts_.positive_infinity += block.positive_infinity;
  counts_.negative_infinity += block.negative_infinity;
  counts_.zero += block.finite - block.negative - block.positive;
  counts_.negative += block.negative;
  counts_.positive += block.positive;
  if (block.finite == 0) return;

  if (fits_doubles(type_, block)) {
    min_ = std::min<long double>(min_, block.min);
    max_ = std::max<long double>(max_, block.max);
    squares_ += block.squares;
    for (const double term : block.sum_terms) {
      if (term != 0) add_to_sum(term);
    }
    return;
  }
  const TypeKind kind = info(type_).kind;
  for (std::size_t i = 0; i < count; ++i) {
    const long double value = load_exactly(kind, &numbers[i * 8]);
    if (!std::isfinite(value)) continue;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    squares_ += value * value;
    add_to_sum(value);
  }
}

void StatisticsAccumulator::add_to_sum(long double term) {
  const long double next = sum_ + term;
  const long double added = next - sum_;
  sum_error_ += (sum_ - (next - added)) + (term - added);
  sum_ = next;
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
