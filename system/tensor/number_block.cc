#include "system/tensor/number_block.h"

#include <algorithm>
#include <cmath>

#include "system/tensor/elements.h"

namespace npurig::statistics {

NumberBlock::NumberBlock(DataType type, ByteView& piece)
    : type_(type),
      bytes_(piece.first(std::min(piece.size(), kBlockNumbers * number_bytes(type)))),
      summary_(kernel()->summarise(type, bytes_, values_.data())) {
  piece = piece.subspan(bytes_.size());
}

long double NumberBlock::representable(long double value) const {
  return summary_.fits_doubles ? static_cast<double>(value) : value;
}

long double NumberBlock::evaluate(Formula formula, long double a, long double b) const {
  return evaluate(formula, *this, a, b);
}

long double NumberBlock::evaluate(Formula formula, const NumberBlock& y, long double a,
                                  long double b) const {
  if (summary_.fits_doubles && y.summary_.fits_doubles) {
    return kernel()->evaluate(formula, {values_.data(), y.values_.data(), size(),
                                        static_cast<double>(a), static_cast<double>(b)});
  }
  return evaluate_exactly(formula, {exact().data(), y.exact().data(), size(), a, b});
}

bool NumberBlock::has_same_non_finite(const NumberBlock& y) const {
  if (summary_.finite != y.summary_.finite) return false;
  if (summary_.finite == size()) return true;
  if (type_ == y.type_ && text_of(bytes_) == text_of(y.bytes_)) return true;
  for (std::size_t i = 0; i < size(); ++i) {
    if (values_[i] != 0) continue;
    const double ours = number(i);
    if (std::isnan(ours) ? !std::isnan(y.number(i)) : std::isinf(ours) && ours != y.number(i)) {
      return false;
    }
  }
  return true;
}

double NumberBlock::number(std::size_t index) const {
  return load_number(type_, &bytes_[index * number_bytes(type_)]);
}

std::vector<long double> NumberBlock::exact() const {
  std::vector<long double> numbers(values_.begin(), values_.begin() + size());
  for (std::size_t i = 0; i < size(); ++i) {
    if (type_ == DataType::kInt64) numbers[i] = load<std::int64_t>(&bytes_[i * 8]);
    if (type_ == DataType::kUint64) numbers[i] = load<std::uint64_t>(&bytes_[i * 8]);
  }
  return numbers;
}

}  // namespace npurig::statistics
