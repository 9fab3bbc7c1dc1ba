#include "system/tdt/tensor_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "system/base/text.h"
#include "system/tensor/elements.h"

namespace npurig::tdt {
namespace {

constexpr std::size_t kEdgeElements = 3;
constexpr std::size_t kLongestWholeVector = 1000;

char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

std::string element_text(DataType type, const std::byte* element, bool in_array) {
  const TypeKind kind = info(type).kind;
  if (kind == TypeKind::kBool) {
    return fmt::format("{:>{}}", *element == std::byte{0} ? "False" : "True", in_array ? 5 : 1);
  }
  if (kind != TypeKind::kFloat) return format_element(type, element);
  const double value = load_number(type, element);
  if (!in_array) return fmt::format("{:g}", value);
  if (type == DataType::kFloat16) return fmt::format("{:11.4e}", value);
  return fmt::format("{:15.8e}", value);
}

// Requires: rank 1 or more, and at least one element.
class ArrayText {
 public:
  explicit ArrayText(const TensorView& tensor) : tensor_(tensor) {}

  std::string lay_out() && {
    // The first pass finds the widest element, to which the second aligns all.
    write_axis(0, tensor_.data);
    text_.clear();
    write_axis(0, tensor_.data);
    return std::move(text_);
  }

 private:
  void write_axis(std::size_t axis, ByteView block) {
    const std::size_t rank = tensor_.shape.size();
    if (axis == rank) {
      const std::string element = element_text(tensor_.type, block.data(), /*in_array=*/true);
      width_ = std::max(width_, element.size());
      text_.append(width_ - element.size(), ' ').append(element);
      return;
    }
    const auto length = static_cast<std::size_t>(tensor_.shape[axis]);
    const bool shortened = length > (rank == 1 ? kLongestWholeVector : 2 * kEdgeElements);
    const std::size_t stride = block.size() / length;
    const std::string line_break = "\n" + std::string(axis + 1, ' ');
    const std::string gap = axis + 1 == rank ? " " : line_break;
    text_ += '[';
    for (std::size_t i = 0; i < length; ++i) {
      if (i > 0) text_ += rank == 1 && i % elements_per_line() == 0 ? line_break : gap;
      if (shortened && i == kEdgeElements) {
        text_.append("...").append(gap);
        i = length - kEdgeElements;
      }
      write_axis(axis + 1, block.subspan(i * stride, stride));
    }
    text_ += ']';
  }

  [[nodiscard]] std::size_t elements_per_line() const {
    const TypeKind kind = info(tensor_.type).kind;
    return kind == TypeKind::kFloat || kind == TypeKind::kBool ? 12 : 24;
  }

  TensorView tensor_;
  std::string text_;
  std::size_t width_ = 0;
};

std::string value_text(const TensorView& tensor) {
  if (tensor.data.empty()) return "[]";
  if (info(tensor.type).kind == TypeKind::kOpaque) {
    return fmt::format("<{}>", count_of(tensor.data.size(), "byte"));
  }
  if (tensor.shape.empty()) return element_text(tensor.type, tensor.data.data(), false);
  return ArrayText(tensor).lay_out();
}

}  // namespace

std::string mindspore_type_name(DataType type) {
  // A capital begins each word: "hifloat8" gives "HiFloat8". What follows a "_" is all capitals.
  std::string name(info(type).name);
  for (const std::string_view word : {"int", "float"}) {
    if (const std::size_t at = name.find(word); at != std::string::npos) {
      name[at] = upper_case(name[at]);
    }
  }
  name.front() = upper_case(name.front());
  const auto rest = std::ranges::find(name, '_');
  std::transform(rest, name.end(), rest, upper_case);
  std::erase(name, '_');
  return name;
}

std::string tensor_text(const TensorView& tensor) {
  return fmt::format("Tensor(shape=[{}], dtype={}, value={}{})", fmt::join(tensor.shape, ", "),
                     mindspore_type_name(tensor.type), tensor.shape.size() > 1 ? "\n" : "",
                     value_text(tensor));
}

}  // namespace npurig::tdt
