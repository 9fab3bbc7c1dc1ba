// Says how two tensors differ.
#include <algorithm>
#include <cstring>

#include "system/base/text.h"
#include "system/tensor/elements.h"

namespace npurig {
namespace {

// "[1, 0, 2]". Requires: `position` counts an element of the shape.
std::string describe_index(std::span<const std::int64_t> shape, std::uint64_t position) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = static_cast<std::int64_t>(position % shape[axis]);
    position /= shape[axis];
  }
  return describe_shape(index);
}

std::string describe_bits(ByteView element) {
  std::string text = "0x";
  for (std::size_t i = element.size(); i-- > 0;) {
    text += fmt::format("{:02x}", std::to_integer<unsigned>(element[i]));
  }
  return text;
}

std::size_t common_prefix_bytes(ByteView a, ByteView b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// Requires: the same type, shape and size, and bytes that differ.
std::string describe_values(const TensorView& expected, const TensorView& actual) {
  const bool as_numbers = info(expected.type).kind != TypeKind::kOpaque && check_size(expected);
  const std::size_t width = as_numbers ? info(expected.type).bits / 8 : 1;
  const std::size_t first = common_prefix_bytes(expected.data, actual.data) / width;
  std::uint64_t differing = 0;
  for (std::size_t offset = first * width; offset < expected.data.size(); offset += width) {
    if (std::memcmp(&expected.data[offset], &actual.data[offset], width) != 0) ++differing;
  }

  const ByteView wanted = expected.data.subspan(first * width, width);
  const ByteView found = actual.data.subspan(first * width, width);
  std::string wanted_text = describe_bits(wanted);
  std::string found_text = describe_bits(found);
  if (as_numbers) {
    const std::string wanted_value = format_element(expected.type, wanted.data());
    const std::string found_value = format_element(expected.type, found.data());
    const bool alike = wanted_value == found_value;  // Two NaNs, for example.
    wanted_text = alike ? fmt::format("{} ({})", wanted_value, wanted_text) : wanted_value;
    found_text = alike ? fmt::format("{} ({})", found_value, found_text) : found_value;
  }
  return fmt::format(
      "{}: {} of {} {}, first at {}: expected {}, got {}", describe(expected.type, expected.shape),
      differing, count_of(expected.data.size() / width, as_numbers ? "element" : "byte"),
      differing == 1 ? "differs" : "differ",
      as_numbers ? describe_index(expected.shape, first) : fmt::format("byte {}", first),
      wanted_text, found_text);
}

std::string describe_whole(const TensorView& tensor) {
  if (tensor.type != DataType::kString || !tensor.shape.empty()) {
    return describe(tensor.type, tensor.shape);
  }
  return fmt::format("the string {}", quote(text_of(tensor.data)));
}

}  // namespace

std::optional<std::string> first_difference(const TensorView& expected, const TensorView& actual) {
  if (expected.type != actual.type || !std::ranges::equal(expected.shape, actual.shape)) {
    return fmt::format("expected {}, got {}", describe_whole(expected), describe_whole(actual));
  }
  if (text_of(expected.data) == text_of(actual.data)) return std::nullopt;
  if (expected.type == DataType::kString) {
    return fmt::format("expected the string {}, got {}, which differs from byte {} on",
                       quote(text_of(expected.data)), quote(text_of(actual.data)),
                       common_prefix_bytes(expected.data, actual.data));
  }
  if (expected.data.size() != actual.data.size()) {
    return fmt::format("{}: expected {}, got {}", describe(expected.type, expected.shape),
                       count_of(expected.data.size(), "byte"), actual.data.size());
  }
  return describe_values(expected, actual);
}

}  // namespace npurig
