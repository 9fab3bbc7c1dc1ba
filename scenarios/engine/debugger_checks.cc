#include "scenarios/engine/debugger_checks.h"

#include <cmath>

#include "scenarios/engine/scenario_text.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/debugger/search.h"
#include "system/format/step_list.h"
#include "system/tensor/elements.h"

namespace npurig::engine {
namespace {

bool matches(const scenario::Watch::Hit& expected, const debugger::Hit& hit) {
  const debugger::TensorId& id = hit.tensor;
  const auto first = std::ranges::find(hit.parameters, true, &debugger::Parameter::hit);
  const bool has_value =
      first != hit.parameters.end() &&
      std::abs(*first->actual_value - expected.value()) <= 1e-6 * std::abs(expected.value());
  return (!expected.has_op() || expected.op() == id.node_name) &&
         (!expected.has_step() || expected.step() == id.iteration) &&
         (!expected.has_rank() || expected.rank() == id.rank_id) &&
         (!expected.has_index() || expected.index() == id.slot) &&
         (!expected.has_is_input() || expected.is_input() != id.is_output) &&
         (!expected.has_condition() || expected.condition() == condition_name(hit.condition)) &&
         (!expected.has_value() || has_value);
}

// Messages then read the same in every run.
std::string without(std::string text, const Folder& output) {
  const std::string prefix = output.path() + '/';
  for (std::size_t at = 0; (at = text.find(prefix)) != std::string::npos;)
    text.erase(at, prefix.size());
  return text;
}

}  // namespace

Result<> validate_watch(const scenario::Watch& check, const Place& place) {
  if (check.first() && (!check.when().empty() || !check.node().empty())) {
    return place.at("first").fail("first takes neither when nor node");
  }
  if (const auto steps = StepList::parse(check.steps()); !steps) {
    return place.at("steps").fail("{}", steps.error().message);
  }
  if (check.when().empty()) return {};
  const auto conditions = debugger::parse_conditions(check.when());
  return conditions ? Result<>() : place.at("when").fail("{}", conditions.error().message);
}

Result<> check_watch(const scenario::Watch& check, const Folder& output) {
  NPURIG_ASSIGN(const StepList steps, StepList::parse(check.steps()));
  debugger::Search search{.conditions = check.when(),
                          .first = check.first(),
                          .selection = {.node = check.node().empty() ? "*" : check.node()}};
  if (!check.steps().empty())
    search.selection.iterations = [&](std::uint32_t step) { return steps.contains(step); };
  const auto found = debugger::search(output.path() + '/' + check.path(), search, 1);
  if (!found) return fail("{}", without(found.error().message, output));
  if (!found->errors.empty()) return fail("{}", without(found->errors[0], output));
  const auto [wanted, got] = std::ranges::mismatch(check.hit(), found->hits, matches);
  if (wanted == check.hit().end() && got == found->hits.end()) return {};
  return fail(
      "expected hit {} to be {}, but got {}", got - found->hits.begin() + 1,
      wanted == check.hit().end() ? "none" : fmt::format("{{ {} }}", to_line(*wanted)),
      got == found->hits.end() ? "none" : describe(got->tensor) + ": " + describe_condition(*got));
}

Result<> check_dumped_tensor(const scenario::DumpedTensor& check, const Script& script,
                             const Folder& output) {
  const auto session = debugger::Debugger::open(output.path() + '/' + check.path(), {.threads = 1});
  if (!session) return fail("{}", without(session.error().message, output));
  const debugger::TensorId id{check.op(),   check.index(), check.step(),
                              check.rank(), check.graph(), !check.is_input()};
  const debugger::TensorAnswer answer = std::move(session->read_tensors({&id, 1})[0]);
  if (!answer) return fail("{}", without(answer.error().message, output));
  if (!*answer) return fail("{} was not dumped", describe(id));
  NPURIG_ASSIGN(const Tensor expected, make_tensor(check.tensor(), script.folder));
  const debugger::TensorFacts& facts = **answer;
  const auto difference =
      first_difference(expected.view(), {facts.type, facts.shape, facts.data.view()});
  return difference ? fail("{}: {}", describe(id), *difference) : Result<>();
}

}  // namespace npurig::engine
