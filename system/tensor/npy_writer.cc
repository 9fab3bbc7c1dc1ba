#include <algorithm>
#include <array>

#include "system/tensor/elements.h"
#include "system/tensor/npy.h"
#include "system/tensor/npy_format.h"
#include "system/tensor/small_float.h"

namespace npurig {
namespace {

constexpr std::size_t kDataAlignment = 64;
constexpr std::size_t kBlockNumbers = 32'768;  // Widened, a block still fits in the cache.

bool is_widened(DataType type) {
  return type == DataType::kBfloat16 || type == DataType::kComplex32 ||
         (info(type).kind == TypeKind::kFloat && info(type).bits == 8);
}

const npy::NamedType& stored_type(DataType type) {
  const TypeKind kind = info(type).kind;
  const DataTypeInfo& like = info(kind == TypeKind::kOpaque    ? DataType::kUint8
                                  : !is_widened(type)          ? type
                                  : kind == TypeKind::kComplex ? DataType::kComplex64
                                                               : DataType::kFloat32);
  return *std::ranges::find_if(npy::kTypes, [&](const npy::NamedType& row) {
    return info(row.type).kind == like.kind && info(row.type).bits == like.bits;
  });
}

Shape stored_shape(const TensorView& tensor) {
  if (info(tensor.type).kind != TypeKind::kOpaque)
    return {tensor.shape.begin(), tensor.shape.end()};
  return {static_cast<std::int64_t>(tensor.data.size())};
}

// Writes one float for each whole number in `source`. Requires: is_widened(type).
void widen(DataType type, ByteView source, std::byte* target) {
  const auto convert = [&]<class Code>(Code /*width*/, auto decode) {
    for (std::size_t i = 0; i < source.size() / sizeof(Code); ++i) {
      store(target + (i * sizeof(float)), decode(load<Code>(&source[i * sizeof(Code)])));
    }
  };
  if (type == DataType::kBfloat16) {
    convert(std::uint16_t{}, [](std::uint32_t code) { return code << 16; });
  } else if (type == DataType::kComplex32) {
    convert(std::uint16_t{},
            [](std::uint16_t code) { return decode_small_float(DataType::kFloat16, code); });
  } else {
    std::array<float, 256> values{};
    for (std::uint16_t code = 0; code < 256; ++code) values[code] = decode_small_float(type, code);
    convert(std::uint8_t{}, [&](std::uint8_t code) { return values[code]; });
  }
}

// Everything before the elements.
std::string file_header(const npy::NamedType& type, std::span<const std::int64_t> shape) {
  std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': (",
                                       info(type.type).bits == 8 ? '|' : '<', type.code);
  for (const std::int64_t size : shape) dictionary += fmt::format("{},", size);
  dictionary += ")}";

  const auto padded_length = [&](std::size_t length_bytes) {
    const std::size_t unpadded = npy::kMagic.size() + 2 + length_bytes + dictionary.size() + 1;
    return dictionary.size() + 1 + kDataAlignment - (unpadded % kDataAlignment);
  };
  const std::size_t length_bytes = padded_length(2) <= UINT16_MAX ? 2 : 4;
  const std::size_t length = padded_length(length_bytes);
  dictionary.resize(length - 1, ' ');
  return fmt::format("{}{}{}{}{}\n", npy::kMagic, length_bytes == 2 ? '\1' : '\2', '\0',
                     text_of(object_bytes(length).first(length_bytes)), dictionary);
}

}  // namespace

Tensor as_stored_in_npy(const TensorView& tensor) {
  Tensor stored{.type = stored_type(tensor.type).type, .shape = stored_shape(tensor)};
  if (is_widened(tensor.type)) {
    stored.data = Bytes(tensor.data.size() / number_bytes(tensor.type) * sizeof(float));
    widen(tensor.type, tensor.data, stored.data.data());
  } else {
    stored.data = Bytes(tensor.data);
  }
  return stored;
}

Result<> write_npy(const TensorView& tensor, NewFile& file) {
  NPURIG_TRY(check_size(tensor));
  NPURIG_TRY(write_npy_header(tensor.type, stored_shape(tensor), file));
  return write_npy_elements(tensor.type, tensor.data, file);
}

Result<> write_npy_header(DataType type, std::span<const std::int64_t> shape, NewFile& file) {
  return file.write(bytes_of(file_header(stored_type(type), shape)));
}

Result<> write_npy_elements(DataType type, ByteView elements, NewFile& file) {
  if (!is_widened(type)) return file.write(elements);

  const std::size_t width = number_bytes(type);
  Bytes block(std::min(kBlockNumbers, elements.size() / width) * sizeof(float));
  for (ByteView rest = elements; !rest.empty();) {
    const std::size_t count = std::min(kBlockNumbers, rest.size() / width);
    widen(type, rest.first(count * width), block.data());
    NPURIG_TRY(file.write(block.view().first(count * sizeof(float))));
    rest = rest.subspan(count * width);
  }
  return {};
}

}  // namespace npurig
