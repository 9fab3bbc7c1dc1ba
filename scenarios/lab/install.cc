#include "scenarios/lab/install.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "system/base/process.h"
#include "system/base/text.h"

namespace npurig::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::array kVariables = {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME",
                                   "ASCEND_INSTALL_PATH"};
constexpr std::array kRoots = {"/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest"};
constexpr const char* kDriverFolder = "/usr/local/Ascend/driver/lib64/driver";

bool holds(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

// A variable that is set is meant, so a wrong one does not send the search elsewhere.
Result<std::string> find_root(std::string root) {
  for (const char* variable : kVariables) root = root.empty() ? environment(variable) : root;
  for (const char* usual : kRoots) root = root.empty() && holds(usual, "lib64") ? usual : root;
  if (root.empty()) {
    return fail(
        "found no CANN install: {} is not set, and there is none at {} or {}; give --cann DIR",
        kVariables[0], kRoots[0], kRoots[1]);
  }
  if (!holds(root, "lib64/libascendcl.so"))
    return fail("{} is no CANN install: it has no lib64/libascendcl.so", printable(root));
  return fs::canonical(root).native();
}

Result<std::vector<std::string>> find_driver(const std::string& root) {
  if (holds(root, "lib64/libascend_hal.so")) return std::vector<std::string>();
  std::istringstream folders(fmt::format("{}:{}", kDriverFolder, environment("LD_LIBRARY_PATH")));
  for (std::string folder; std::getline(folders, folder, ':');) {
    // The toolkit has stubs of the driver, for linking.
    const bool is_stub =
        folder.find("/devlib") != std::string::npos || folder.find("/stub") != std::string::npos;
    if (!is_stub && !folder.empty() && holds(folder, "libascend_hal.so"))
      return std::vector{folder, folder + "/../common"};
  }
  return fail("found no driver: libascend_hal.so is not in {}, {}/lib64 or LD_LIBRARY_PATH",
              kDriverFolder, printable(root));
}

}  // namespace

Result<Install> Install::find(const std::string& root, const std::string& shims) {
  NPURIG_ASSIGN(std::string found, find_root(root));
  TreeOptions options{.shims = shims};
  NPURIG_ASSIGN(options.more_library_folders, find_driver(found));
  NPURIG_ASSIGN(Tree tree, Tree::create(found, options));
  return Install(std::move(found), std::move(tree));
}

}  // namespace npurig::lab
