#include "system/debugger/catalog.h"

#include <algorithm>
#include <filesystem>

#include "system/base/text.h"
#include "system/format/dump_tree.h"

namespace npurig::debugger {
namespace {

constexpr std::string_view kConstantScope = "Default--";

std::string backwards(std::string_view node) {
  std::string key = flatten(node);
  std::ranges::reverse(key);
  return key;
}

void number_loose_files(std::vector<ListedFile>& files) {
  std::map<std::pair<Position, std::string_view>, std::multimap<std::uint64_t, FileName*>> groups;
  for (ListedFile& file : files) {
    if (file.name.kind != FileKind::kLooseNpy) continue;
    groups[{file.position, file.name.node}].emplace(file.name.time, &file.name);
  }
  for (const auto& [key, names] : groups) {
    std::uint32_t slot = 0;
    for (const auto& [time, name] : names) name->slot = slot++;
  }
}

}  // namespace

Result<Catalog> Catalog::list(const std::string& root, const std::string& net,
                              const std::function<bool(const Place&)>& wanted) {
  std::error_code error;
  std::filesystem::path absolute = std::filesystem::canonical(root, error);
  if (error) return fail("cannot read {}: {}", quote(root), error.message());
  if (!std::filesystem::is_directory(absolute, error)) absolute = absolute.parent_path();
  const std::string top = absolute.string() + '/';

  const auto is_of_net = [&](const Place& place) {
    return net.empty() || place.net.empty() || place.net == net;
  };
  const auto enters = [&](const std::string& folder) {
    const Place place = place_of(top + folder);
    return !place.is_leaf || (is_of_net(place) && wanted(place));
  };
  NPURIG_ASSIGN(dump::DumpTree tree,
                dump::find_dumps(root, {.for_debugger = true, .enters = enters}));

  Catalog catalog{.errors = std::move(tree.errors)};
  catalog.files.reserve(tree.files.size());
  std::shared_ptr<const Place> place;
  std::string_view placed_folder;
  for (dump::DumpPath& path : tree.files) {
    if (!place || path.folder != placed_folder) {
      place = std::make_shared<const Place>(place_of(top + path.folder));
      placed_folder = path.folder;
    }
    if (!is_of_net(*place)) continue;
    FileName name = parse_file_name(place->is_leaf ? "" : path.folder, path.full_name);
    if (place->stage == Stage::kConstants && name.node.starts_with("data-")) {
      name.node.insert(0, kConstantScope);
    }
    const Position position{.stage = place->stage,
                            .iteration = name.iteration.value_or(place->iteration),
                            .rank = name.rank.value_or(place->rank),
                            .graph = place->graph.value_or(0)};
    catalog.files.push_back({std::move(path.path), std::move(name), position, place});
  }
  number_loose_files(catalog.files);
  return catalog;
}

NodeIndex::NodeIndex(const Catalog& catalog) {
  for (const ListedFile& file : catalog.files) {
    if (file.name.kind == FileKind::kOverflow) continue;
    files_.emplace(std::pair(file.position, backwards(file.name.node)), &file);
  }
}

std::vector<const ListedFile*> NodeIndex::candidates(const Position& position,
                                                     std::string_view node, bool is_output,
                                                     std::uint32_t slot) const {
  std::vector<const ListedFile*> found;
  // Adds the files whose key is `start`, or else only begins with it.
  const auto add = [&](const std::string& start, bool is_whole) {
    for (auto at = files_.lower_bound({position, start}); at != files_.end(); ++at) {
      const auto& [file_position, key] = at->first;
      if (file_position != position || (is_whole ? key != start : !key.starts_with(start))) break;
      const FileName& name = at->second->name;
      if (name.kind == FileKind::kRaw ||
          (name.is_output == is_output && name.slot == slot && is_same_node(name.node, node))) {
        found.push_back(at->second);
      }
    }
  };
  const std::string key = backwards(node);
  add(key + '_', false);
  for (std::size_t size = 0; size <= key.size(); ++size) {
    if (size == 0 || size == key.size() || key[size] == '_') add(key.substr(0, size), true);
  }
  std::ranges::sort(found, std::greater(), [](const ListedFile* file) {
    return std::tuple(file->name.time, file->name.kind, file);
  });
  return found;
}

}  // namespace npurig::debugger
