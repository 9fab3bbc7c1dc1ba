// One listing of a dump: its files, known by their paths alone.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "system/debugger/names.h"

namespace npurig::debugger {

// Where a tensor belongs. Constants have the iteration 0, and so does init.
struct Position {
  Stage stage = Stage::kIteration;
  std::uint32_t iteration = 0;
  std::uint32_t rank = 0;
  std::uint32_t graph = 0;

  auto operator<=>(const Position&) const = default;
};

struct ListedFile {
  std::string path;
  FileName name;  // A kLooseNpy has a slot here: its number among those of its name and position.
  Position position;
  std::shared_ptr<const Place> folder;
};

struct Catalog {
  std::vector<ListedFile> files;    // In an order that depends only on their paths.
  std::vector<std::string> errors;  // For what could not be listed.

  // Lists each folder at most once, and leaves out those of other nets unless `net` is empty. A
  // folder that holds one iteration is left out unless `wanted` says otherwise. The other folders
  // can still bring files of any iteration.
  static Result<Catalog> list(const std::string& root, const std::string& net,
                              const std::function<bool(const Place&)>& wanted);
};

// Finds files by node. Thread-safe. Must not outlive its catalog.
class NodeIndex {
 public:
  explicit NodeIndex(const Catalog& catalog);

  // The files that may hold the tensor, newest first. Of a raw file, only the header can tell.
  [[nodiscard]] std::vector<const ListedFile*> candidates(const Position& position,
                                                          std::string_view node, bool is_output,
                                                          std::uint32_t slot) const;

 private:
  // Flattened names are kept backwards, so that those with the same end lie together.
  std::multimap<std::pair<Position, std::string>, const ListedFile*> files_;
};

}  // namespace npurig::debugger
