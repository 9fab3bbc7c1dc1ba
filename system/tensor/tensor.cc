#include "system/tensor/tensor.h"

#include <algorithm>

#include "system/base/text.h"

namespace npurig {

std::string describe_shape(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t size : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", size);
  return fmt::format("[{}]", text);
}

Result<std::uint64_t> element_count(std::span<const std::int64_t> shape) {
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    return fail("the shape {} has a negative dimension", describe_shape(shape));
  }
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) {
      return fail("the shape {} has too many elements", describe_shape(shape));
    }
  }
  return count;
}

Result<std::uint64_t> byte_size(DataType type, std::span<const std::int64_t> shape) {
  const unsigned bits = info(type).bits;
  if (bits == 0) return fail("elements of type {} have no fixed size", info(type).name);
  NPURIG_ASSIGN(const std::uint64_t count, element_count(shape));
  std::uint64_t total_bits = 0;
  if (__builtin_mul_overflow(count, bits, &total_bits)) {
    return fail("the shape {} has too many elements", describe_shape(shape));
  }
  return (total_bits / 8) + (total_bits % 8 == 0 ? 0 : 1);
}

Result<> check_size(const TensorView& tensor) {
  if (info(tensor.type).bits == 0) {
    NPURIG_TRY(element_count(tensor.shape));
    return {};
  }
  NPURIG_ASSIGN(const std::uint64_t needed, byte_size(tensor.type, tensor.shape));
  if (needed == tensor.data.size()) return {};
  return fail("{} needs {}, but has {}", describe(tensor.type, tensor.shape),
              count_of(needed, "byte"), tensor.data.size());
}

std::string describe(DataType type, std::span<const std::int64_t> shape) {
  return fmt::format("{}{}", info(type).name, describe_shape(shape));
}

}  // namespace npurig
