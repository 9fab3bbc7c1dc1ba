#include "scenarios/lab/symbols.h"

#include <elf.h>

namespace npurig::lab {
namespace {

Result<ByteView> part_of(ByteView file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) return fail("the library is cut short");
  return file.subspan(offset, size);
}

// Calls `visit` with each name, and with where in the file its symbol is.
template <class Visit>
Result<> for_each_export(ByteView file, Visit visit) {
  if (file.size() < sizeof(Elf64_Ehdr) || !text_of(file).starts_with(ELFMAG "\2")) {
    return fail("it is not a 64-bit ELF library");
  }
  const auto header = load<Elf64_Ehdr>(file.data());
  NPURIG_ASSIGN(const ByteView table,
                part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto section_at = [&](std::size_t index) {
    return load<Elf64_Shdr>(&table[index * sizeof(Elf64_Shdr)]);
  };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    if (section.sh_type != SHT_DYNSYM || section.sh_link >= header.e_shnum) continue;
    const Elf64_Shdr strings = section_at(section.sh_link);
    NPURIG_ASSIGN(const ByteView names, part_of(file, strings.sh_offset, strings.sh_size));
    NPURIG_ASSIGN(const ByteView symbols, part_of(file, section.sh_offset, section.sh_size));
    for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = load<Elf64_Sym>(&symbols[at]);
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
          ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || symbol.st_name >= names.size())
        continue;
      const std::string_view name = text_of(names.subspan(symbol.st_name));
      if (name[0] != '\0')
        visit(std::string(name.substr(0, name.find('\0'))), section.sh_offset + at);
    }
    return {};
  }
  return fail("the library has no table of symbols");
}

}  // namespace

Result<std::set<std::string>> exported_functions(ByteView library) {
  std::set<std::string> names;
  NPURIG_TRY(for_each_export(
      library, [&](std::string name, std::size_t /*offset*/) { names.insert(std::move(name)); }));
  return names;
}

Result<> hide_functions(std::span<std::byte> library, const std::set<std::string>& names) {
  return for_each_export(library, [&](const std::string& name, std::size_t offset) {
    if (names.contains(name))
      library[offset + offsetof(Elf64_Sym, st_info)] =
          std::byte{ELF64_ST_INFO(STB_LOCAL, STT_FUNC)};
  });
}

}  // namespace npurig::lab
