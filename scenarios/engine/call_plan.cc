#include "scenarios/engine/call_plan.h"

#include <algorithm>
#include <map>

#include "scenarios/engine/field_checks.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using scenario::Argument;

// All that an argument can name.
std::map<std::string, PlannedArgument> targets_in(const std::vector<Parameter>& parameters) {
  std::map<std::string, PlannedArgument> targets;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const auto& [name, type, role, count, is_output] = parameters[at];
    targets[std::string(name)] = {nullptr, at, nullptr, role};
    if (role != Role::kStruct) continue;
    const std::type_info& owner = *(type->kind == CType::kPointer ? type->target : type)->identity;
    for (const StructField& field : calls::struct_fields()) {
      if (*field.owner != owner) continue;
      constexpr std::array kRoles{Role::kNumber, Role::kText, Role::kBuffer};
      targets[fmt::format("{}.{}", name, field.name)] = {nullptr, at, &field,
                                                         kRoles.at(field.kind)};
    }
  }
  return targets;
}

// The fields of an argument that suit it, each followed by a space.
std::string_view fields_for(const PlannedArgument& target, const Parameter& parameter) {
  const bool is_result = parameter.name == "result";
  switch (target.role) {
    case Role::kNumber: return is_result ? "bind expect_number " : "number use bind expect_number ";
    case Role::kReal: return is_result ? "" : "real ";
    case Role::kHandle: return is_result ? "bind null " : "use null wild ";
    case Role::kText:
      if (target.field != nullptr) return "text expect_text ";
      return is_result ? "null expect_text " : "text null ";
    case Role::kPath: return "text null ";
    case Role::kBuffer:
      return target.field != nullptr ? "number text expect_text "
                                     : "number text use null expect_text ";
    case Role::kOut: return "null bind expect_number ";
    case Role::kStruct: return parameter.type->kind == CType::kPointer ? "null " : "";
    case Role::kOptional: break;
  }
  return "";
}

Result<> check_argument(const Argument& spec, const PlannedArgument& target,
                        const Parameter& parameter, const Place& place) {
  const std::string allowed = fmt::format(" {}", fields_for(target, parameter));
  std::vector<const google::protobuf::FieldDescriptor*> given;
  Argument::GetReflection()->ListFields(spec, &given);
  for (const auto* field : given) {
    if (field->name() == "name" ||
        allowed.find(fmt::format(" {} ", field->name())) != std::string::npos)
      continue;
    return place.at(field->name())
        .fail("{} takes no {}; it takes:{}", quote(spec.name()), field->name(),
              allowed == " " ? " nothing" : allowed.substr(0, allowed.size() - 1));
  }
  if (given.size() == 1) return place.fail("the argument gives nothing but a name");
  if ((spec.has_null() && !spec.null()) || (spec.has_wild() && !spec.wild()))
    return place.fail("null and wild can only be true");
  if (spec.has_null() && given.size() > 2)
    return place.fail("null leaves nothing to bind or expect");
  if (spec.bind().ends_with(pid_name("")))
    return place.at("bind").fail("a name that ends in {} is that of an actor's process",
                                 pid_name(""));
  if (target.role == Role::kBuffer && spec.has_expect_text() &&
      (spec.expect_text().empty() || spec.has_use()))
    return place.at("expect_text")
        .fail("expect_text needs some text, and a buffer that the step supplies");
  if (target.role == Role::kText && target.field != nullptr &&
      spec.text().size() > target.field->capacity) {
    return place.at("text").fail("{} holds {} bytes", quote(spec.name()), target.field->capacity);
  }
  if (target.role == Role::kBuffer && target.field != nullptr) {
    return check_range(place, "number", spec.number(), 0, kLargestCallBufferBytes);
  }
  if (const std::size_t bits = 8 * parameter.type->size;
      target.role == Role::kNumber && bits < 64 && target.field == nullptr &&
      (spec.number() >= std::int64_t{1} << bits ||
       spec.number() < -(std::int64_t{1} << (bits - 1)))) {
    return place.at("number").fail("{} has only {} bits", quote(spec.name()), bits);
  }
  return {};
}

}  // namespace

Result<abi::Function> function_named(const std::string& name, const Place& block,
                                     std::string_view field) {
  if (const std::optional<abi::Function> function = abi::find_function(name)) return *function;
  return block.at(field).fail("the emulator has no function {}{}", quote(name),
                              suggest(name, names_in(abi::functions(), &abi::FunctionInfo::name)));
}

Result<> check_call(const scenario::Call& call, const std::set<std::string>& bound,
                    const Place& place) {
  NPURIG_ASSIGN(const abi::Function function, function_named(call.function(), place, "function"));
  const abi::Returns returns = abi::info(function).returns;
  if (call.inject() &&
      (returns == abi::Returns::kValue ||
       (returns == abi::Returns::kCode && (call.returns_size() != 1 || call.returns(0) == 0)))) {
    return place.at("inject").fail(
        "inject needs a function that can fail, and one code other than 0 if it has codes");
  }
  if (!call.returns().empty() && returns != abi::Returns::kCode) {
    return place.at("returns", 0)
        .fail("{} returns no code; use an arg named \"result\"", call.function());
  }
  const std::vector<Parameter> parameters = calls::parameters_of(function);
  const auto targets = targets_in(parameters);
  std::set<std::string_view> seen;
  for (int i = 0; i < call.arg_size(); ++i) {
    const Argument& spec = call.arg(i);
    const Place at = place.at("arg", i);
    const auto target = targets.find(spec.name());
    if (target == targets.end()) {
      return at.at("name").fail(
          "{}{} has no {}{}", call.function(), abi::info(function).parameters, quote(spec.name()),
          suggest(spec.name(), names_in(targets, [](const auto& pair) -> const std::string& {
                    return pair.first;
                  })));
    }
    if (!seen.insert(spec.name()).second)
      return at.at("name").fail("{} is given twice", quote(spec.name()));
    if (call.inject() &&
        (!spec.bind().empty() || spec.expected_case() != Argument::EXPECTED_NOT_SET))
      return at.fail("an injected call is not made, so it leaves nothing to bind or expect");
    if (spec.has_use() && !bound.contains(parse_use(spec.use()).name)) {
      return at.at("use").fail("no call binds {}{}", quote(spec.use()),
                               suggest(spec.use(), names_in(bound)));
    }
    NPURIG_TRY(check_argument(spec, target->second, parameters[target->second.position], at));
  }
  return {};
}

BoundValue parse_use(const std::string& text) {
  const std::size_t plus = text.rfind('+');
  if (plus == std::string::npos) return {text};
  const std::optional offset = number_in<std::uint64_t>(std::string_view(text).substr(plus + 1));
  return offset ? BoundValue{text.substr(0, plus), *offset} : BoundValue{text};
}

CallPlan plan_call(const scenario::Call& call) {
  CallPlan plan{.function = *abi::find_function(call.function())};
  plan.parameters = calls::parameters_of(plan.function);
  const auto targets = targets_in(plan.parameters);
  for (const Argument& spec : call.arg())
    plan.arguments.emplace_back(targets.at(spec.name())).spec = &spec;
  return plan;
}

std::set<std::string> bound_names(const scenario::Scenario& scenario) {
  std::set<std::string> names;
  const auto add_bound = [&](const scenario::Call& call) {
    for (const Argument& argument : call.arg()) {
      if (!argument.bind().empty()) names.insert(argument.bind());
    }
  };
  for (const scenario::Actor& actor : scenario.actor()) {
    names.insert(pid_name(actor.name()));
    for (const scenario::Step& step : actor.step()) {
      add_bound(step.call());
      std::ranges::for_each(step.on_callback().call(), add_bound);
    }
  }
  return names;
}

}  // namespace npurig::engine
