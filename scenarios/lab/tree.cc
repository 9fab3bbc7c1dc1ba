#include "scenarios/lab/tree.h"

#include <filesystem>
#include <map>

#include "scenarios/lab/link.h"
#include "scenarios/lab/symbols.h"
#include "system/base/files.h"
#include "system/base/input_file.h"
#include "system/base/text.h"

namespace npurig::lab {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, fs::path>;  // By name.

// The first file of each name stays.
void add_files_in(const fs::path& folder, Files& files) {
  std::error_code error;
  for (fs::directory_iterator entry(fs::absolute(folder, error), error), end;
       !error && entry != end; entry.increment(error)) {
    files.emplace(entry->path().filename(), entry->path());
  }
}

Result<> link(const fs::path& target, const fs::path& name) {
  std::error_code error;
  fs::create_symlink(target, name, error);
  return error ? fail("cannot create {}: {}", printable(name.native()), error.message())
               : Result<>();
}

Result<std::set<std::string>> exports_of(const fs::path& library) {
  auto names = InputFile::open(library).and_then(
      [](const InputFile& file) { return exported_functions(file.content()); });
  return names ? names : fail_in(printable(library.native()), names.error());
}

// A copy without these functions, or a link if it has none of them anyway.
Result<> place_library(const fs::path& library,
                       const std::function<bool(const std::string&)>& hides, const Folder& folder,
                       const std::string& name) {
  NPURIG_ASSIGN(std::set<std::string> hidden, exports_of(library));
  std::erase_if(hidden, std::not_fn(hides));
  if (hidden.empty()) return link(library, fs::path(folder.path()) / name);
  NPURIG_ASSIGN(Bytes content, read_file(library, UINT64_MAX));
  NPURIG_TRY(hide_functions(content.span(), hidden));
  NPURIG_ASSIGN(NewFile copy, folder.new_file(name, 0700));
  NPURIG_TRY(copy.write(content.view()));
  return copy.commit();
}

Result<> fill_lib64(const Folder& folder, const Files& libraries, const TreeOptions& options) {
  const fs::path here = folder.path();
  Files shims;
  if (!options.shims.empty()) {
    add_files_in(options.shims, shims);
    if (!shims.contains(kCoreLibrary))
      return fail("there is no {} in {}", kCoreLibrary, printable(options.shims));
    NPURIG_TRY(link(shims.extract(kCoreLibrary).mapped(), here / kCoreLibrary));
  }
  const auto is_absent = [&](const std::string& name) { return options.absent.contains(name); };
  for (const auto& [name, library] : libraries) {
    if (is_absent(name)) continue;
    if (const auto shim = shims.find(name); shim != shims.end()) {
      // What the real library lacks must not seem to be there.
      NPURIG_ASSIGN(const std::set<std::string> real, exports_of(library));
      NPURIG_TRY(link(library, here / (kRealPrefix + name)));
      NPURIG_TRY(place_library(
          shim->second, [&](const std::string& function) { return !real.contains(function); },
          folder, name));
    } else if (!options.absent.empty() && name.ends_with(".so")) {
      NPURIG_TRY(place_library(library, is_absent, folder, name));
    } else {
      NPURIG_TRY(link(library, here / name));
    }
  }
  return {};
}

}  // namespace

Result<Tree> Tree::create(const std::string& source, const TreeOptions& options) {
  // Some clients look for this word in the path of a library.
  NPURIG_ASSIGN(std::string path, make_temporary_folder("npurig-cann"));
  Tree tree(std::move(path));
  Files top;
  add_files_in(source, top);
  top.erase("lib64");
  for (const auto& [name, entry] : top) NPURIG_TRY(link(entry, fs::path(tree.path_) / name));
  Files libraries;
  add_files_in(fs::path(source) / "lib64", libraries);
  for (const std::string& folder : options.more_library_folders) add_files_in(folder, libraries);
  NPURIG_ASSIGN(const Folder lib64, Folder::create(tree.path_ + "/lib64"));
  NPURIG_TRY(fill_lib64(lib64, libraries, options));
  return tree;
}

Tree::~Tree() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace npurig::lab
