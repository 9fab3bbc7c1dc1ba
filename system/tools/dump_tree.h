// Finds the dump files at a path.
#pragma once

#include <string>
#include <vector>

#include "system/base/result.h"

namespace npurig::tools {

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

// A file at `path` is a dump whatever it is called. In a folder, at any depth, a dump is a file
// that is named like one, is listed in mapping.csv, or starts like one. Links to folders are not
// followed, and the folder `ignored` is passed over. Fails if there is nothing at `path`.
Result<DumpTree> find_dumps(const std::string& path, const std::string& ignored = {});

}  // namespace npurig::tools
