#include "system/tools/npuprof_command.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "system/base/text.h"
#include "system/tools/npuprof_export.h"

namespace npurig::prof {
namespace {

namespace fs = std::filesystem;

void complain(std::string_view message) {
  std::fputs(fmt::format("npuprof: {}\n", message).c_str(), stderr);
}

bool is_within(const std::string& path, const std::string& folder) {
  std::error_code error;
  for (fs::path at = fs::weakly_canonical(fs::absolute(path, error), error); at.has_relative_path();
       at = at.parent_path()) {
    if (fs::equivalent(at, folder, error)) return true;
  }
  return false;
}

Result<Folder> prepare_output(const std::string& out, const Reader& reader) {
  if (out.empty()) return fail("--out is empty");
  if (is_within(out, reader.path())) {
    return fail("--out {} is inside the input, which is never changed", printable(out));
  }
  NPURIG_ASSIGN(Folder folder, Folder::create(out));
  for (const std::string_view name : kExportNames) {
    if (folder.contains(name)) {
      return fail("{} already holds {}; remove it, or choose another --out", printable(out), name);
    }
  }
  return folder;
}

}  // namespace

int run_export(const std::string& input, const std::string& out) {
  Result<Reader> reader = Reader::open(input);
  const Result<Folder> folder = reader ? prepare_output(out, *reader) : Failure(reader.error());
  if (!folder) {
    complain(folder.error().message);
    return kBadUsage;
  }
  const auto files = export_profile(*reader, *folder);
  for (const std::string& message : reader->losses().messages()) complain(message);
  if (const std::uint64_t skipped = reader->losses().skipped_records()) {
    complain(fmt::format("skipped {} in all", count_of(skipped, "record")));
  }
  if (!files || files->empty()) {
    complain(files ? fmt::format("{} holds nothing to export", printable(reader->path()))
                   : files.error().message);
    return kNotExported;
  }
  for (const ExportedFile& file : *files) {
    const std::string line =
        fmt::format("{}: {}", printable((fs::path(out) / file.name).string()),
                    count_of(file.entries, file.name.ends_with(".csv") ? "row" : "span"));
    std::puts(line.c_str());
  }
  return 0;
}

}  // namespace npurig::prof
