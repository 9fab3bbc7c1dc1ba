// A call step, matched with the parameters of its function.
#pragma once

#include <set>

#include "scenarios/calls/parameters.h"
#include "scenarios/calls/struct_fields.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

constexpr std::uint64_t kLargestCallBufferBytes = std::uint64_t{1} << 30;

using calls::CType;
using calls::Parameter;
using calls::Role;
using calls::StructField;

struct PlannedArgument {
  const scenario::Argument* spec;
  std::size_t position;      // One past the parameters for the result.
  const StructField* field;  // Null for the whole parameter.
  Role role;
};

struct CallPlan {
  abi::Function function;
  std::vector<Parameter> parameters;  // And then the result.
  std::vector<PlannedArgument> arguments;
};

// Requires: check_call has accepted it. The plan borrows from the call.
CallPlan plan_call(const scenario::Call& call);

Result<> check_call(const scenario::Call& call, const std::set<std::string>& bound,
                    const Place& place);

// All names that a call step of the scenario can use.
std::set<std::string> bound_names(const scenario::Scenario& scenario);

// "memory+64" stands for 64 bytes past what is bound as "memory".
struct BoundValue {
  std::string name;
  std::uint64_t offset = 0;
};
BoundValue parse_use(const std::string& text);

inline std::string pid_name(const std::string& actor) { return actor + ".pid"; }

// The function that the field `field` of `block` names.
Result<abi::Function> function_named(const std::string& name, const Place& block,
                                     std::string_view field);

}  // namespace npurig::engine
