#include "system/debugger/survey.h"

#include <filesystem>
#include <map>

#include "system/base/parallel.h"
#include "system/debugger/difference.h"

namespace npurig::debugger {
namespace {

Description heading_of(const FoundTensor& found, const OpenTensor& tensor) {
  const TensorReader reader = tensor.reader();
  return {
      .id = found.id(), .path = found.file->path, .type = reader.type(), .shape = reader.shape()};
}

Result<Description> describe(const FoundTensor& found, const SurveyOptions& options) {
  NPURIG_ASSIGN(const OpenTensor tensor, OpenTensor::open(found));
  Description description = heading_of(found, tensor);
  describe_numbers(tensor, options, description);
  return description;
}

// Runs `work` for each index, and sorts what it returns into values and errors, in their order.
template <class Value, class Work>
std::vector<Value> gather(std::size_t count, std::size_t threads, std::vector<std::string>& errors,
                          Work work) {
  std::vector<Result<Value>> results(count);
  in_parallel(count, threads, [&](std::size_t i) { results[i] = work(i); });
  std::vector<Value> values;
  values.reserve(count);
  for (Result<Value>& result : results) {
    result ? values.push_back(std::move(*result)) : errors.push_back(result.error().message);
  }
  return values;
}

struct Match {
  const FoundTensor* tested = nullptr;
  const FoundTensor* reference = nullptr;
};

// `convert` flattens the names of ops.
enum class Likeness : std::uint8_t { kExact, kFlatName, kAnyScopeAndGraph, kSlotAlone };

// Gives partners to the entries of `matches` that have none, and takes those out of `unmatched`.
// Runs of one tensor are paired in their order.
void pair_up(Likeness likeness, std::vector<Match>& matches,
             std::vector<const FoundTensor*>& unmatched) {
  using Key = std::tuple<std::string, Position, SlotId>;
  const auto key_of = [&](const FoundTensor& tensor) -> Key {
    Position position = tensor.file->position;
    if (likeness == Likeness::kExact) return {tensor.node, position, tensor.slot};
    if (likeness == Likeness::kFlatName) return {flatten(tensor.node), position, tensor.slot};
    if (likeness == Likeness::kSlotAlone) return {{}, {}, tensor.slot};
    position.graph = 0;
    return {std::string(without_scope(tensor.node)), position, tensor.slot};
  };
  std::map<Key, std::pair<std::vector<Match*>, std::vector<const FoundTensor**>>> groups;
  for (Match& match : matches) {
    if (match.tested == nullptr) groups[key_of(*match.reference)].first.push_back(&match);
  }
  for (const FoundTensor*& tensor : unmatched) groups[key_of(*tensor)].second.push_back(&tensor);
  for (const auto& [key, group] : groups) {
    const auto& [wanting, offered] = group;
    if (likeness == Likeness::kAnyScopeAndGraph && wanting.size() != offered.size()) continue;
    for (std::size_t i = 0; i < std::min(wanting.size(), offered.size()); ++i) {
      if (likeness == Likeness::kAnyScopeAndGraph &&
          !is_same_node(wanting[i]->reference->node, (*offered[i])->node)) {
        continue;
      }
      wanting[i]->tested = std::exchange(*offered[i], nullptr);
    }
  }
  std::erase(unmatched, nullptr);
}

std::vector<Match> match_up(const Inventory& tested, const Inventory& reference, bool are_files) {
  std::vector<Match> matches;
  std::vector<const FoundTensor*> unmatched;
  matches.reserve(reference.tensors.size());
  unmatched.reserve(tested.tensors.size());
  for (const FoundTensor& tensor : reference.tensors) matches.push_back({.reference = &tensor});
  for (const FoundTensor& tensor : tested.tensors) unmatched.push_back(&tensor);
  pair_up(are_files ? Likeness::kSlotAlone : Likeness::kExact, matches, unmatched);
  for (const Likeness likeness : {Likeness::kFlatName, Likeness::kAnyScopeAndGraph}) {
    if (!unmatched.empty()) pair_up(likeness, matches, unmatched);
  }
  for (const FoundTensor* tensor : unmatched) matches.push_back({.tested = tensor});
  return matches;
}

Result<Pair> judge(const Match& match, const SurveyOptions& options, const Limits& limits) {
  Pair pair;
  if (match.tested == nullptr || match.reference == nullptr) {
    const bool is_tested = match.tested != nullptr;
    pair.outcome = is_tested ? Outcome::kOnlyTested : Outcome::kOnlyReference;
    NPURIG_ASSIGN((is_tested ? pair.tested : pair.reference),
                  describe(*(is_tested ? match.tested : match.reference), options));
    return pair;
  }
  NPURIG_ASSIGN(OpenTensor tested, OpenTensor::open(*match.tested));
  NPURIG_ASSIGN(OpenTensor reference, OpenTensor::open(*match.reference));
  tested.follow_order_of(reference);
  reference.follow_order_of(tested);
  pair.tested = heading_of(*match.tested, tested);
  pair.reference = heading_of(*match.reference, reference);
  compare_numbers(tested, reference, options, limits, pair);
  return pair;
}

}  // namespace

Result<Survey> survey(const std::string& root, const SurveyOptions& options) {
  NPURIG_ASSIGN(const Inventory found, Inventory::take(root, options.selection, options.threads));
  Survey result{.errors = found.catalog.errors};
  result.tensors =
      gather<Description>(found.tensors.size(), options.threads, result.errors,
                          [&](std::size_t i) { return describe(found.tensors[i], options); });
  return result;
}

Result<Comparison> compare(const std::string& tested, const std::string& reference,
                           const SurveyOptions& options, const Limits& limits) {
  NPURIG_ASSIGN(const Inventory ours, Inventory::take(tested, options.selection, options.threads));
  NPURIG_ASSIGN(const Inventory theirs,
                Inventory::take(reference, options.selection, options.threads));
  std::error_code ignored;
  const std::vector matches = match_up(ours, theirs,
                                       std::filesystem::is_regular_file(tested, ignored) &&
                                           std::filesystem::is_regular_file(reference, ignored));
  Comparison result{.errors = ours.catalog.errors};
  result.errors.insert(result.errors.end(), theirs.catalog.errors.begin(),
                       theirs.catalog.errors.end());
  result.pairs = gather<Pair>(matches.size(), options.threads, result.errors,
                              [&](std::size_t i) { return judge(matches[i], options, limits); });
  return result;
}

}  // namespace npurig::debugger
