#include "scenarios/engine/scenario_files.h"

#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "system/base/text.h"

namespace npurig::engine {

namespace fs = std::filesystem;

bool is_scenario_name(const std::string& path) {
  const std::string extension = fs::path(path).extension();
  return strcasecmp(extension.c_str(), ".txtpb") == 0 ||
         strcasecmp(extension.c_str(), ".textproto") == 0;
}

Result<std::vector<std::string>> find_scenarios(std::span<const std::string> paths,
                                                const std::string& ignored) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    const bool is_folder = fs::is_directory(fs::status(path, error));
    std::vector<std::string> found;
    if (!is_folder) found.push_back(path);
    fs::recursive_directory_iterator entry;
    if (is_folder)
      entry = fs::recursive_directory_iterator(
          path, fs::directory_options::follow_directory_symlink, error);
    std::set<fs::path> visited{fs::canonical(path, error)};
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      // Editors and archivers leave hidden companions beside a file.
      const bool hidden = entry->path().filename().native().starts_with('.');
      std::error_code unreadable;
      if (entry->is_directory(unreadable)) {
        if (fs::equivalent(entry->path(), ignored, unreadable) ||
            !visited.insert(fs::canonical(entry->path(), unreadable)).second)
          entry.disable_recursion_pending();
      } else if (!hidden && is_scenario_name(entry->path())) {
        found.push_back(entry->path());
      } else if (!hidden && entry->path().extension() == ".txt" &&
                 is_scenario_name(entry->path().stem())) {
        return fail("{} would not be run; take off the .txt that an editor has added",
                    printable(entry->path().native()));
      }
    }
    if (error) return fail("cannot read {}: {}", printable(path), error.message());
    if (found.empty()) return fail("{} holds no scenario: no file ends in .txtpb", printable(path));
    std::ranges::sort(found);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

}  // namespace npurig::engine
