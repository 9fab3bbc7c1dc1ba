#include "system/debugger/measure.h"

#include <algorithm>
#include <cmath>

#include "system/debugger/tensor_file.h"
#include "system/tensor/elements.h"
#include "system/tensor/statistics_kernel.h"

namespace npurig::debugger {
namespace {

// Some numbers of a piece. As long doubles they are exact, and no sum of them overflows.
class Block {
 public:
  // Takes as many numbers as fit from the front of `piece`.
  Block(DataType type, ByteView& piece)
      : type_(type),
        size_(std::min(piece.size() / number_bytes(type), statistics::kBlockNumbers)),
        bytes_(piece.first(size_ * number_bytes(type))) {
    statistics::widen_block(type, bytes_, values_);
    piece = piece.subspan(bytes_.size());
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  long double operator[](std::size_t i) const {
    if (type_ == DataType::kInt64) return load<std::int64_t>(&bytes_[i * 8]);
    if (type_ == DataType::kUint64) return load<std::uint64_t>(&bytes_[i * 8]);
    return values_[i];
  }

  template <class Term>
  [[nodiscard]] long double sum_of(Term term) const {
    long double sum = 0;
    for (std::size_t i = 0; i < size_; ++i) sum += term((*this)[i]);
    return sum;
  }

  [[nodiscard]] long double abs_sum() const {
    return sum_of([](long double value) { return std::abs(value); });
  }

 private:
  alignas(64) statistics::BlockValues values_;
  DataType type_;
  std::size_t size_;
  ByteView bytes_;
};

// Merges the spreads of blocks about their own means, which a large common mean does not disturb.
struct Spread {
  long double count = 0;
  long double mean = 0;
  long double squares = 0;

  void add(const Block& block) {
    const auto size = static_cast<long double>(block.size());
    const long double first = block[0];
    const long double centre =
        first + (block.sum_of([&](long double x) { return x - first; }) / size);
    const long double step = centre - mean;
    const long double share = size / (count + size);
    squares += block.sum_of([&](long double x) { return (x - centre) * (x - centre); });
    squares += step * step * count * share;
    mean += step * share;
    count += size;
  }
};

struct Sums {
  long double sizes = 0;
  long double differences = 0;
  long double previous_sizes = 0;
  Spread spread;
};

void add_block(const Block& block, Measures& measures, Sums& sums) {
  if (measures.abs_mean) sums.sizes += block.abs_sum();
  if (measures.deviation) sums.spread.add(block);
  for (auto& [range, count] : measures.in_range) {
    std::uint64_t inside = 0;
    for (std::size_t i = 0; i < block.size(); ++i) {
      inside += static_cast<int>(block[i] >= range.start) & static_cast<int>(block[i] <= range.end);
    }
    count += inside;
  }
}

void add_change(const Block& now, const Block& before, Measures& measures, Sums& sums) {
  long double differences = 0;
  for (std::size_t i = 0; i < now.size(); ++i) differences += std::abs(now[i] - before[i]);
  sums.differences += differences;
  for (auto& [tolerance, close] : measures.all_close) {
    for (std::size_t i = 0; close && i < now.size(); ++i) {
      close = std::abs(now[i] - before[i]) <=
              tolerance.absolute + (tolerance.relative * std::abs(before[i]));
    }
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
    accumulator.add(piece);
    ByteView previous_piece = previous != nullptr ? previous->next() : ByteView();
    while (wants_blocks && !piece.empty()) {
      const Block block(current.type(), piece);
      add_block(block, measures, sums);
      if (previous == nullptr) continue;
      const Block before(previous->type(), previous_piece);
      sums.previous_sizes += before.abs_sum();
      add_change(block, before, measures, sums);
    }
  }

  measures.statistics = accumulator.result();
  const TypeKind kind = info(current.type()).kind;
  measures.of_integers = kind == TypeKind::kSigned || kind == TypeKind::kUnsigned;
  const auto count = static_cast<long double>(measures.statistics.count);
  if (measures.abs_mean) measures.abs_mean = static_cast<double>(sums.sizes / count);
  if (measures.deviation && count > 1) {
    measures.deviation = static_cast<double>(std::sqrt(sums.spread.squares / (count - 1)));
  }
  if (previous != nullptr && std::isfinite(sums.previous_sizes)) {
    measures.change = {.abs_mean = sums.differences / count,
                       .previous_abs_mean = sums.previous_sizes / count};
  }
}

}  // namespace npurig::debugger
