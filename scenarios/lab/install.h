// A real CANN install, behind the pass-through libraries.
#pragma once

#include <string>

#include "scenarios/lab/tree.h"

namespace npurig::lab {

class Install {
 public:
  // With no `root`, it looks at the usual variables and then at the usual paths. The error names
  // what is missing, and where it was sought.
  static Result<Install> find(const std::string& root, const std::string& shims);

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& tree() const { return tree_.path(); }

  // These two are known once someone has asked the libraries.
  std::string description;
  std::uint32_t device_count = 0;

 private:
  Install(std::string root, Tree tree) : root_(std::move(root)), tree_(std::move(tree)) {}

  std::string root_;
  Tree tree_;
};

}  // namespace npurig::lab
