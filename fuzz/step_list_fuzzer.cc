// Any text is a step list or an error, and a list keeps its steps when an item is added to it.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "system/format/step_list.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto list = npurig::StepList::parse(text);
  if (text.empty()) return 0;
  const auto longer = npurig::StepList::parse(std::string(text) + "|7");
  if (list.has_value() != longer.has_value()) std::abort();
  for (std::uint64_t step = 0; list && step < 32; ++step) {
    if (longer->contains(step) != (list->contains(step) || step == 7)) std::abort();
  }
  return 0;
}
