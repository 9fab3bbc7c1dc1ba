// Any bytes as a .npy file. What parses has to be a whole tensor that can be shown and compared.
#include <cstdint>
#include <cstdlib>

#include "system/tensor/elements.h"
#include "system/tensor/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const Result<Tensor> tensor = parse_npy(std::as_bytes(std::span(data, size)));
  if (!tensor) return 0;
  if (!check_size(tensor->view()) || tensor->data.size() > size) std::abort();

  // Storing widens bfloat16, and changes nothing else.
  const Tensor stored = as_stored_in_npy(tensor->view());
  Tensor copy = as_stored_in_npy(stored.view());
  if (first_difference((tensor->type == DataType::kBfloat16 ? stored : *tensor).view(),
                       copy.view()))
    std::abort();
  if (copy.data.size() == 0) return 0;
  copy.data.span().back() ^= std::byte{1};
  if (!first_difference(stored.view(), copy.view())) std::abort();
  return 0;
}
