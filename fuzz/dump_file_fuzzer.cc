// Any bytes as a dump file. Tensors that parse have to lie in order inside the file, match their
// shapes, and convert to what a .npy file holds.
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_file.h"
#include "system/tensor/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const ByteView content = std::as_bytes(std::span(data, size));
  const Result<dump::ParsedFile> file = dump::parse_file(content);
  if (!file) return 0;

  const std::byte* previous_end = content.data();
  for (const auto* tensors : {&file->inputs, &file->outputs}) {
    for (const dump::StoredTensor& tensor : *tensors) {
      if (tensor.data.data() < previous_end || !check_size(tensor.view())) std::abort();
      previous_end = tensor.data.data() + tensor.data.size();
      if (previous_end > content.data() + size) std::abort();
      if (!check_size(as_stored_in_npy(tensor.view()).view())) std::abort();
    }
  }
  return 0;
}
