// A temporary directory for one test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "system/base/files.h"

namespace npurig::test {

// Destruction removes it with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] Folder open() const;

  // Creates missing directories, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] std::string read(std::string_view name) const;

  // The relative names of all files at any depth, hidden ones too, sorted.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  std::string path_;
};

// The path of `name` under NPURIG_TEST_DATA. Empty if that is not set: the test then skips.
std::string test_data(std::string_view name);

}  // namespace npurig::test
