#include "system/format/dump_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "system/base/text.h"

namespace npurig::dump {
namespace {

// Whether the name gets an apostrophe. Looking past those that it has keeps that reversible.
bool needs_apostrophe(std::string_view name) {
  const std::size_t first = name.find_first_not_of('\'');
  return first != std::string_view::npos && name.find_first_of("=+-@\t\r", first) == first;
}

// Takes one field, and leaves `rest` at what ends it. One without quotes runs up to any of `ends`.
std::string take_field(std::string_view& rest, std::string_view ends) {
  std::string name;
  while (rest.starts_with('"')) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) break;
    name += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) name += '"';
  }
  const std::size_t end = std::min(rest.find_first_of(ends), rest.size());
  name += rest.substr(0, end);
  rest.remove_prefix(end);
  return name.starts_with('\'') && needs_apostrophe(name) ? name.substr(1) : name;
}

// Holds the lock of the file until it is closed, which a killed process does too.
Result<Descriptor> open_locked(const std::string& path) {
  Descriptor file(
      open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!file) return fail_errno(fmt::format("cannot open {}", printable(path)));
  while (flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return fail_errno(fmt::format("cannot lock {}", printable(path)));
  }
  return file;
}

std::size_t leaf_start(std::string_view name) { return name.rfind('/') + 1; }

}  // namespace

NewDumpFile::NewDumpFile(NewFile file, std::string name, std::optional<Row> row)
    : file_(std::move(file)), name_(std::move(name)), row_(std::move(row)) {}

Result<NewDumpFile> NewDumpFile::create(const Folder& folder, std::string_view name) {
  const std::string_view leaf = name.substr(leaf_start(name));
  if (leaf.size() > kLongestNameBytes) {
    return create_as(folder, name, std::to_string(std::hash<std::string_view>()(leaf)));
  }
  NPURIG_ASSIGN(NewFile file, folder.new_file(name));
  return NewDumpFile(std::move(file), std::string(name), std::nullopt);
}

Result<NewDumpFile> NewDumpFile::create_as(const Folder& folder, std::string_view name,
                                           std::string_view short_name, unsigned mode) {
  NPURIG_TRY(Folder::check_name(name));
  const std::size_t start = leaf_start(name);
  NPURIG_ASSIGN(Folder directory, folder.subfolder(start == 0 ? "." : name.substr(0, start - 1)));
  std::string stored = fmt::format("{}{}", name.substr(0, start), short_name);
  NPURIG_ASSIGN(NewFile file, folder.new_file(stored, mode));
  return NewDumpFile(
      std::move(file), std::move(stored),
      Row{.directory = std::move(directory), .text = mapping_row(short_name, name.substr(start))});
}

Result<> NewDumpFile::commit() {
  if (!row_) return file_.commit();
  const std::string path = fmt::format("{}/{}", row_->directory.path(), kMappingFile);
  NPURIG_ASSIGN(const Descriptor mapping, open_locked(path));
  const off_t size = lseek(mapping.get(), 0, SEEK_END);
  char last = '\n';
  if (size < 0 || (size > 0 && pread(mapping.get(), &last, 1, size - 1) != 1))
    return fail_errno(fmt::format("cannot read {}", printable(path)));
  // The row goes first: a kill may leave a row without a file, but no file without a name.
  const std::string added = (last == '\n' ? "" : "\n") + row_->text;
  Result<> result = write_all(mapping.get(), bytes_of(added), printable(path));
  if (result) result = file_.commit();
  if (!result && ftruncate(mapping.get(), size) != 0) {
    result.error().message += fmt::format(", and its row stays in {}", printable(path));
  }
  return result;
}

std::string csv_field(std::string_view name) {
  return csv_quoted(fmt::format("{}{}", needs_apostrophe(name) ? "'" : "", name));
}

std::string flatten(std::string_view node) {
  std::string flat(node);
  std::ranges::replace_if(
      flat,
      [](unsigned char c) { return c <= ' ' || c == 0x7F || c == '/' || c == '\\' || c == '.'; },
      '_');
  return flat;
}

std::string mapping_row(std::string_view short_name, std::string_view full_name) {
  return fmt::format("{},{}\n", csv_field(short_name), csv_field(full_name));
}

Result<NameMap> parse_mapping(std::string_view text) {
  NameMap names;
  for (std::size_t row = 1;; ++row) {
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    if (text.empty()) return names;
    const std::string short_name = take_field(text, ",\r\n");
    std::string full_name;
    if (text.starts_with(',')) {
      text.remove_prefix(1);
      full_name = take_field(text, "\r\n");
    }
    if (short_name.empty() || full_name.empty()) {
      return fail("row {} is not a short name, a comma and a full name", row);
    }
    if (names.try_emplace(short_name, full_name).first->second != full_name) {
      return fail("row {} gives {} a second full name", row, quote(short_name));
    }
  }
}

}  // namespace npurig::dump
