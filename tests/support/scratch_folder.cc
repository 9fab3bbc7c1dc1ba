#include "tests/support/scratch_folder.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/support/checks.h"

namespace npurig::test {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() : path_(fs::temp_directory_path() / "npurig-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::path(std::string_view name) const { return fs::path(path_) / name; }

Folder ScratchFolder::open() const { return must(Folder::open(path_)); }

std::string ScratchFolder::write(std::string_view name, std::string_view content) const {
  const fs::path file = path(name);
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string ScratchFolder::read(std::string_view name) const {
  return std::string(text_of(must(read_file(path(name), UINT64_MAX)).view()));
}

std::vector<std::string> ScratchFolder::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path_));
  }
  std::ranges::sort(names);
  return names;
}

std::string test_data(std::string_view name) {
  const char* root = std::getenv("NPURIG_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  return root == nullptr ? "" : fs::path(root) / name;
}

}  // namespace npurig::test
