#include "tests/system/tdt/outputs.h"

#include "system/tensor/elements.h"
#include "tests/support/checks.h"

namespace npurig::test {

Tensor text_item(std::string_view text) {
  return {.type = DataType::kString, .data = Bytes(bytes_of(text))};
}

Tensor random_tensor(DataType type, Shape shape, std::uint64_t seed) {
  Bytes data(must(byte_size(type, shape)));
  fill_random(type, seed, data.span());
  return {.type = type, .shape = std::move(shape), .data = std::move(data)};
}

std::vector<Entry> entries_of(const tdt::Output& output, std::uint64_t slice_bytes,
                              NamedIn naming) {
  std::vector<TensorView> views;
  views.reserve(output.items.size());
  for (const Tensor& item : output.items) views.push_back(item.view());
  std::vector<Entry> entries = must(tdt::split_output(output.name, views, slice_bytes));
  if (naming == NamedIn::kEveryEntry) {
    for (Entry& entry : std::span(entries).subspan(1)) {
      entry.insert(entry.begin(), tdt::Record::of_name(output.name));
    }
  }
  return entries;
}

std::string spell(const tdt::Output& output) {
  std::string text = output.name + " =";
  for (const Tensor& item : output.items) {
    text += fmt::format(" {}:", describe(item.type, item.shape));
    for (const std::byte byte : item.data.view()) {
      text += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
    }
  }
  return text;
}

tdt::Verdicts feed(tdt::Assembler& assembler, const Entry& entry) {
  std::string_view name;
  Entry items;
  for (const tdt::Record& record : entry) {
    if (record.is_name) {
      name = text_of(record.data);
    } else {
      items.push_back(record);
    }
  }
  return assembler.add(name, items);
}

}  // namespace npurig::test
