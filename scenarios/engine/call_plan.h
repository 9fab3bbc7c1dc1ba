// A call step, matched with the parameters of its function.
#pragma once

#include <set>

#include "scenarios/engine/script.h"
#include "scenarios/engine/signatures.h"
#include "scenarios/engine/struct_fields.h"

namespace npurig::engine {

constexpr std::uint64_t kLargestCallBufferBytes = std::uint64_t{1} << 30;

// What a step can do with a parameter, a field or a result.
enum class Role : std::uint8_t {
  kNumber,
  kReal,
  kHandle,
  kText,      // A C string, or characters in a struct.
  kPath,      // Names a file whose content the step gives.
  kBuffer,    // Points to elements that another parameter counts.
  kOut,       // Points to one number or pointer that the function sets.
  kStruct,    // Is one, or points to one.
  kOptional,  // Can only be left out.
};

struct Parameter {
  std::string_view name;
  const CType* type;
  Role role;
  std::string_view count;  // Of a buffer: a parameter, or else an expression.
};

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

inline std::string pid_name(const std::string& actor) { return actor + ".pid"; }

// The function that the field `field` of `block` names.
Result<abi::Function> function_named(const std::string& name, const Place& block,
                                     std::string_view field);

}  // namespace npurig::engine
