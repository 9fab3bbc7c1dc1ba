#include <ostream>

#include "system/tdt/consumers.h"
#include "system/tdt/tensor_text.h"

namespace npurig::tdt {

Consumer print_to_stream(std::ostream& stream) {
  return [&stream](const Output& output) -> Result<> {
    for (const Tensor& item : output.items) {
      if (item.type == DataType::kString) {
        stream << text_of(item.data.view()) << '\n';
      } else {
        stream << tensor_text(item.view()) << '\n';
      }
    }
    if (stream.flush()) return {};
    stream.clear();  // A failed stream would ignore every later output.
    return fail("cannot write to the print stream");
  };
}

}  // namespace npurig::tdt
