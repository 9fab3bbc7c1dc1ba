#include "system/profiling/element_names.h"

#include <vector>

namespace npurig::profiling {

static_assert(sizeof(OpNameField) == 128 && sizeof(OpTypeField) == 64);

void ElementNames::add(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  hashes_.try_emplace(std::string(name));
}

void ElementNames::hash(std::string_view name, Reporter& reporter) {
  const std::uint64_t id = reporter.hash(name);
  const std::scoped_lock lock(mutex_);
  hashes_.insert_or_assign(std::string(name), id);
}

void ElementNames::hash_all(Reporter& reporter) {
  std::vector<std::string_view> names;  // They stay valid, since none is ever removed.
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, id] : hashes_) names.emplace_back(name);
  }
  for (const std::string_view name : names) hash(name, reporter);
}

std::optional<std::uint64_t> ElementNames::hash_of(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = hashes_.find(name);
  return found == hashes_.end() ? std::nullopt : found->second;
}

}  // namespace npurig::profiling
