// Outputs for tests: how to make them, send them and compare them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "system/format/tdt_entry.h"
#include "system/tdt/assembler.h"
#include "system/tdt/output.h"

namespace npurig::test {

using Entry = std::vector<tdt::Record>;
using Lines = std::vector<std::string>;

enum class NamedIn : std::uint8_t { kFirstEntry, kEveryEntry };

Tensor text_item(std::string_view text);
Tensor random_tensor(DataType type, Shape shape, std::uint64_t seed = 1);

template <class T>
Tensor tensor_of(DataType type, Shape shape, const std::vector<T>& values) {
  return {.type = type, .shape = std::move(shape), .data = Bytes(std::as_bytes(std::span(values)))};
}

template <class... Items>
tdt::Output output_of(std::string name, Items... items) {
  tdt::Output output{.name = std::move(name)};
  (output.items.push_back(std::move(items)), ...);
  return output;
}

// The entries borrow from `output`. With `slice_bytes` 0 there is one.
std::vector<Entry> entries_of(const tdt::Output& output, std::uint64_t slice_bytes = 0,
                              NamedIn naming = NamedIn::kFirstEntry);

// Equal only for outputs with the same name, types, shapes and bytes.
std::string spell(const tdt::Output& output);

// Hands an entry over as ACL would: the name apart from the items.
tdt::Verdicts feed(tdt::Assembler& assembler, const Entry& entry);

}  // namespace npurig::test
