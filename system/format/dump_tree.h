// Finds the dump files at a path.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "system/base/result.h"

namespace npurig::dump {

struct DumpPath {
  std::string path;
  std::string folder;     // Below the top of the tree: empty, or ending in "/".
  std::string name;       // On disk.
  std::string full_name;  // From mapping.csv, or else the same.
};

struct DumpTree {
  std::vector<DumpPath> files;  // Sorted by name in each folder, with numbers in order of size.
  std::vector<std::string> notices;  // One for each entry that is skipped.
  std::vector<std::string> errors;   // For folders and mapping files that cannot be read.
};

struct TreeOptions {
  std::string ignored;  // A folder to pass over.
  // Then converted files count as dumps, and a link that may hide some is an error.
  bool for_debugger = false;
  // Is asked before a folder below the top is listed, with a name like DumpPath::folder. If it is
  // set, finding no file is not an error.
  std::function<bool(const std::string&)> enters;
};

// A file at `path` is a dump whatever it is called. In a folder, at any depth, a dump is a file
// that is named like one, is listed in mapping.csv, or starts like one. Links to folders are not
// followed. Fails if there is nothing at `path`.
Result<DumpTree> find_dumps(const std::string& path, const TreeOptions& options = {});

}  // namespace npurig::dump
