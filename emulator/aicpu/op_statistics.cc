#include "emulator/aicpu/op_statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "emulator/aicpu/script_tensors.h"
#include "system/tensor/elements.h"
#include "system/tensor/format.h"

namespace npurig::aicpu {
namespace {

// Indexed by Statistic, and then the element count.
constexpr std::size_t kCount = 7;
using Cells = std::array<std::string, kCount + 1>;

constexpr int kLastNamedType = 25;
constexpr int kLastMeasuredType = 12;
constexpr int kLastNamedFormat = 40;

std::string type_name(DataType type) {
  if (info(type).dump_number > kLastNamedType) return "-";
  std::string name(type == DataType::kFloat32   ? "float"
                   : type == DataType::kFloat64 ? "double"
                                                : info(type).name);
  for (char& c : name) c = static_cast<char>(std::toupper(c));
  return "DT_" + name;
}

std::string shape_text(std::span<const std::int64_t> shape) {
  return shape.empty() ? "-" : fmt::to_string(fmt::join(shape, "x"));
}

bool is_less(DataType type, const std::byte* a, const std::byte* b) {
  if (type == DataType::kInt64) return load<std::int64_t>(a) < load<std::int64_t>(b);
  if (type == DataType::kUint64) return load<std::uint64_t>(a) < load<std::uint64_t>(b);
  return load_number(type, a) < load_number(type, b);
}

std::string element_text(DataType type, const std::byte* element) {
  const bool is_integer =
      info(type).kind == TypeKind::kSigned || info(type).kind == TypeKind::kUnsigned;
  return is_integer ? format_element(type, element)
                    : fmt::format("{:g}", load_number(type, element));
}

// A NaN in first place stays the largest and the smallest, since nothing compares with it.
Cells measure(const TensorView& tensor) {
  const int number = info(tensor.type).dump_number;
  if (number < 1 || number > kLastMeasuredType || tensor.data.empty()) return {};
  const std::size_t width = number_bytes(tensor.type);
  const std::byte* largest = tensor.data.data();
  const std::byte* smallest = largest;
  std::uint64_t count = 0;
  std::uint64_t nans = 0;
  std::array<std::uint64_t, 2> infinities{};  // Negative, positive.
  double mean = 0;
  double squares = 0;
  for (std::size_t at = 0; at < tensor.data.size(); at += width) {
    const std::byte* element = tensor.data.data() + at;
    const double value = load_number(tensor.type, element);
    if (is_less(tensor.type, largest, element)) largest = element;
    if (is_less(tensor.type, element, smallest)) smallest = element;
    nans += std::isnan(value) ? 1 : 0;
    if (std::isinf(value)) ++infinities[value > 0 ? 1 : 0];
    mean += (value - mean) / static_cast<double>(++count);
    squares += value * value;
  }
  if ((infinities[0] == 0) != (infinities[1] == 0))
    mean = infinities[0] == 0 ? HUGE_VAL : -HUGE_VAL;
  return {element_text(tensor.type, largest),
          element_text(tensor.type, smallest),
          std::isnan(mean) ? "nan" : fmt::format("{:g}", mean),
          std::to_string(nans),
          std::to_string(infinities[0]),
          std::to_string(infinities[1]),
          std::isnan(squares) ? "nan" : fmt::format("{:g}", std::sqrt(squares)),
          std::to_string(count)};
}

std::vector<std::size_t> columns_for(std::span<const device::Statistic> chosen) {
  if (chosen.empty() || (chosen.size() == 6 && chosen.back() != device::Statistic::kL2Norm))
    return {0, 1, 2, kCount, 3, 4, 5};
  std::vector<std::size_t> columns{kCount};
  for (const device::Statistic statistic : chosen)
    columns.push_back(static_cast<std::size_t>(statistic));
  return columns;
}

}  // namespace

std::string statistics_table(std::span<const DumpedTensor> tensors,
                             std::span<const device::Statistic> chosen) {
  const std::vector<std::size_t> columns = columns_for(chosen);
  std::string table = "Input/Output,Index,Data Size,Data Type,Format,Shape";
  const auto end_row = [&](const Cells& cells) {
    for (const std::size_t column : columns)
      table += "," + (cells[column].empty() && !chosen.empty() ? "NA" : cells[column]);
    table += '\n';
  };
  end_row({"Max Value", "Min Value", "Avg Value", "Nan Count", "Negative Inf Count",
           "Positive Inf Count", "l2norm", "Count"});
  for (const DumpedTensor& each : tensors) {
    const TensorView view = view_of(*each.tensor);
    const int format = each.tensor->format();
    table += fmt::format("{},{},{},{},{},{}", each.is_input ? "Input" : "Output", each.slot,
                         view.data.size(), type_name(view.type),
                         format > kLastNamedFormat ? "-" : format_name(static_cast<Format>(format)),
                         shape_text(view.shape));
    end_row(measure(view));
  }
  return table;
}

}  // namespace npurig::aicpu
