// Any formats and shapes as a header's claims about a tensor. A layout that is accepted has to stay
// inside the stored bytes, and unpack what it packs.
//
// The input is one byte each for the type, the stored and the wanted format, the groups and the
// stored rank, and then one for each stored and each original dimension.
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_layout.h"
#include "system/tensor/elements.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  if (size < 5 || size > 20) return 0;
  dump::StoredTensor tensor{.type = data_type_from_dump(data[0]).value_or(DataType::kInt8),
                            .format = Format{data[1]},
                            .groups = static_cast<std::int8_t>(data[3])};
  for (std::size_t i = 5; i < size; ++i) {
    // High bytes stand for huge and negative dimensions.
    const std::uint64_t dimension =
        data[i] < 192 ? data[i] : (std::uint64_t{2} << (data[i] - 192)) - 1;
    (i - 5 < data[4] ? tensor.shape : tensor.original_shape)
        .push_back(static_cast<std::int64_t>(dimension));
  }
  const auto layout = dump::layout_to_unpack(tensor, Format{data[2]});
  if (!layout || !*layout) return 0;
  if ((*layout)->stored_shape() != tensor.shape) std::abort();
  const std::uint64_t stored_bytes = byte_size(tensor.type, tensor.shape).value();
  const std::uint64_t plain_bytes = byte_size(tensor.type, (*layout)->plain_shape()).value();
  if (plain_bytes > stored_bytes) std::abort();
  if (stored_bytes > 1 << 15) return 0;

  Bytes plain(plain_bytes);
  fill_random(DataType::kUint8, 1, plain.span());
  Bytes back(plain_bytes);
  (*layout)->unpack((*layout)->pack(plain.view()).view(), 0, back.span());
  if (text_of(back.view()) != text_of(plain.view())) std::abort();
  return 0;
}
