// Files in a dump folder. One whose name is too long for the file system has a short name instead,
// and a row "<short name>,<full name>" in the mapping.csv beside it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "system/base/files.h"
#include "system/base/result.h"

namespace npurig::dump {

constexpr std::size_t kLongestNameBytes = 255;
constexpr std::string_view kMappingFile = "mapping.csv";

// A file in the making. Unless it is committed, it leaves neither a file nor a row.
class NewDumpFile {
 public:
  // `name` may lead through directories. If its last part has over kLongestNameBytes, the file is
  // named by the decimal hash of that part.
  static Result<NewDumpFile> create(const Folder& folder, std::string_view name);

  // The same, but the last part is always replaced, by `short_name`.
  static Result<NewDumpFile> create_as(const Folder& folder, std::string_view name,
                                       std::string_view short_name, unsigned mode = 0600);

  [[nodiscard]] NewFile& file() { return file_; }
  [[nodiscard]] const std::string& name() const { return name_; }  // As it is on disk.

  // Adds the row unless it is there, and then gives the file its name, which must be free. Any
  // number of threads and processes may do so in one directory.
  Result<> commit();

 private:
  struct Row {
    Folder directory;
    std::string text;
  };

  NewDumpFile(NewFile file, std::string name, std::optional<Row> row);

  NewFile file_;
  std::string name_;
  std::optional<Row> row_;
};

// A name that stays text for any reader of CSV: one with a comma, a quote or a line end is quoted,
// and one that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(std::string_view name);

// One line of mapping.csv.
std::string mapping_row(std::string_view short_name, std::string_view full_name);

using NameMap = std::map<std::string, std::string, std::less<>>;  // From short to full names.

// Also takes the vendor's rows, which are never quoted and may be repeated. The error names the
// first row that lacks a name, or that gives a short name a second meaning.
Result<NameMap> parse_mapping(std::string_view text);

// With "_" for each character that some writer of dumps replaces in a file's name.
std::string flatten(std::string_view node);

}  // namespace npurig::dump
