// Any bytes are a library or are refused, by the reader and by the editor alike.
#include <cstdlib>
#include <vector>

#include "scenarios/lab/symbols.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto bytes = std::as_bytes(std::span(data, size));
  std::vector<std::byte> library(bytes.begin(), bytes.end());
  const auto names = npurig::lab::exported_functions(library);
  if (npurig::lab::hide_functions(library, names.value_or(std::set<std::string>())).has_value() !=
      names.has_value())
    std::abort();
  return 0;
}
