#include "system/format/dump_tree.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "system/base/input_file.h"
#include "system/base/text.h"
#include "system/format/dump_file.h"
#include "system/format/dump_folder.h"
#include "system/format/dump_overflow.h"

namespace npurig::dump {
namespace {

namespace fs = std::filesystem;

// A hash, or a name that ends in a time or in the numbers of a task. "train.log.1" is neither.
bool is_named_like_a_dump(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('.') + 1);
  if (last.empty() || last.find_first_not_of("0123456789") != std::string_view::npos) return false;
  return last.size() >= 10 || std::ranges::count(name, '.') >= 4;
}

bool is_converted(std::string_view name) {
  return name.ends_with(".npy") ||
         (name.starts_with(kOverflowFilePrefix) && name.ends_with(".json"));
}

bool leads_inside(const std::string& link, const std::string& top) {
  std::error_code error;
  const fs::path target = fs::canonical(link, error);
  return !error && (target / "").native().starts_with((fs::canonical(top, error) / "").native());
}

// A file that cannot be read may be a dump, and is then reported as one.
bool may_be_a_dump(const std::string& path) {
  const Result<InputFile> file = InputFile::open(path);
  return !file || starts_like_a_dump(file->content());
}

// `prefix` is a folder: empty, or ending in "/".
NameMap read_mapping(const std::string& prefix, DumpTree& tree) {
  const std::string path = fmt::format("{}{}", prefix, kMappingFile);
  std::error_code error;
  if (!fs::exists(path, error)) return {};
  Result<NameMap> names = InputFile::open(path).and_then(
      [](const InputFile& file) { return parse_mapping(text_of(file.content())); });
  if (names) return *std::move(names);
  tree.errors.push_back(fmt::format("{}: {}", printable(path), names.error().message));
  return {};
}

DumpPath dump_path(const std::string& prefix, const std::string& folder, const std::string& name,
                   const NameMap& names) {
  const auto row = names.find(name);
  // A row must not lead what is named after it into another folder.
  std::string full_name = row == names.end() ? name : row->second;
  std::ranges::replace_if(full_name, [](char c) { return c == '/' || c == '\0'; }, '_');
  return {.path = prefix + name, .folder = folder, .name = name, .full_name = std::move(full_name)};
}

struct Entry {
  std::string name;
  fs::file_type type = fs::file_type::unknown;  // Of what a link leads to, unless that is a folder.
};

// The types come from the listing, so a plain file costs no system call.
std::vector<Entry> list(const std::string& prefix, DumpTree& tree) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(prefix, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    std::error_code unknown;
    const fs::file_type type =
        at->is_regular_file(unknown) ? fs::file_type::regular : at->symlink_status(unknown).type();
    entries.push_back({.name = at->path().filename(), .type = type});
  }
  if (error) {
    tree.errors.push_back(
        fmt::format("{}: cannot list it: {}", printable(prefix), error.message()));
  }
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  return entries;
}

void walk(const std::string& top, const std::string& folder, const TreeOptions& options,
          DumpTree& tree) {
  const std::string prefix = top + folder;
  const NameMap names = read_mapping(prefix, tree);
  for (const auto& [name, type] : list(prefix, tree)) {
    const std::string path = prefix + name;
    const auto skip = [&](std::string_view reason) {
      tree.notices.push_back(fmt::format("{}: skipped, since it {}", printable(path), reason));
    };
    if (type == fs::file_type::directory) {
      std::error_code missing;
      if (fs::equivalent(path, options.ignored, missing)) continue;
      const std::string below = fmt::format("{}{}/", folder, name);
      if (!options.enters || options.enters(below)) walk(top, below, options, tree);
    } else if (type == fs::file_type::symlink && options.for_debugger && !leads_inside(path, top)) {
      tree.errors.push_back(
          printable(path) +
          ": it is a link to a folder outside, or to nothing, and is not followed");
    } else if (type != fs::file_type::regular) {
      skip(type == fs::file_type::symlink ? "is a link to no file" : "is not a regular file");
    } else if (name.starts_with(NewFile::kHiddenPrefix)) {
      skip("is unfinished");
    } else if (name == kMappingFile) {
      continue;
    } else if ((options.for_debugger && is_converted(name)) || is_named_like_a_dump(name) ||
               names.contains(name) || may_be_a_dump(path)) {
      tree.files.push_back(dump_path(prefix, folder, name, names));
    } else {
      skip("is not a dump file");
    }
  }
}

}  // namespace

Result<DumpTree> find_dumps(const std::string& path, const TreeOptions& options) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return fail("cannot read {}: {}", quote(path), error.message());
  DumpTree tree;
  if (fs::is_directory(status)) {
    walk(path.ends_with('/') ? path : path + '/', "", options, tree);
    if (tree.files.empty() && !options.enters) {
      tree.errors.push_back(printable(path) + ": it holds no dump file");
    }
  } else {
    const std::string prefix = path.substr(0, path.rfind('/') + 1);
    const std::string name = path.substr(prefix.size());
    tree.files.push_back(dump_path(prefix, "", name, read_mapping(prefix, tree)));
  }
  return tree;
}

}  // namespace npurig::dump
