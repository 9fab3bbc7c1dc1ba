// A CANN-shaped folder that mirrors another by links, with some of its libraries changed.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "system/base/result.h"

namespace npurig::lab {

struct TreeOptions {
  std::string shims;  // If not empty: the pass-through libraries here go in front of the real ones.
  std::vector<std::string> more_library_folders;  // Their files join those of lib64.
  std::set<std::string> absent;                   // Libraries, and functions.
};

// It lies among the temporary files. Destruction removes it.
class Tree {
 public:
  static Result<Tree> create(const std::string& source, const TreeOptions& options);
  Tree(Tree&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  Tree& operator=(Tree&&) = delete;
  ~Tree();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  explicit Tree(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace npurig::lab
