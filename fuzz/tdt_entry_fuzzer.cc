// Queue entries, each after a 16-bit length, go through the parser into the assembler. Whatever is
// delivered has to be sound, and a good output has to arrive afterwards.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "system/format/tdt_entry.h"
#include "system/tdt/assembler.h"
#include "system/tdt/tensor_text.h"

namespace npurig::tdt {
namespace {

constexpr std::uint64_t kLimitBytes = 1024;

void require(bool condition) {
  if (!condition) std::abort();
}

void check(const Verdicts& verdicts) {
  for (const auto& verdict : verdicts) {
    if (!verdict) continue;
    std::uint64_t total_bytes = 0;
    for (const Tensor& item : verdict->items) {
      total_bytes += item.data.size();
      if (item.type == DataType::kString) continue;
      require(byte_size(item.type, item.shape) == item.data.size());
      require(tensor_text(item.view()).ends_with(')'));
    }
    require(!verdict->items.empty() && total_bytes <= kLimitBytes);
  }
}

Verdicts feed(Assembler& assembler, std::vector<Record> records) {
  std::string_view name;
  for (const Record& record : records) {
    if (record.is_name) name = text_of(record.data);
  }
  std::erase_if(records, [](const Record& record) { return record.is_name; });
  return assembler.add(name, records);
}

void check_recovery(Assembler& assembler) {
  // No entry of the input has room for this name.
  static const std::string name(1 << 16, 'n');
  const std::array items = {TensorView{.type = DataType::kString, .data = bytes_of("good")}};
  const auto entries = split_output(name, items, 2);
  Verdicts last;
  for (const auto& entry : *entries) last = feed(assembler, entry);
  require(last.size() == 1 && last[0] && last[0]->items.size() == 1);
  require(text_of(last[0]->items[0].data.view()) == "good" && assembler.finish().empty());
}

void run(ByteView input) {
  Assembler assembler(kLimitBytes);
  std::vector<Record> records;
  while (input.size() >= sizeof(std::uint16_t)) {
    const std::size_t length = load<std::uint16_t>(input.data());
    input = input.subspan(sizeof(std::uint16_t));
    // A block of its own lets AddressSanitizer see a read past the entry.
    const Bytes entry(input.first(std::min(length, input.size())));
    input = input.subspan(entry.size());
    check(parse_entry(entry.view(), records) ? feed(assembler, records) : assembler.lose_entry());
  }
  check_recovery(assembler);
}

}  // namespace
}  // namespace npurig::tdt

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  npurig::tdt::run(std::as_bytes(std::span(data, size)));
  return 0;
}
