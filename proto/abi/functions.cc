#include "proto/abi/functions.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "proto/abi/results.h"

namespace npurig::abi {
namespace {

constexpr auto kFunctions = std::to_array<FunctionInfo>({
#define NPURIG_FUNCTION(name, result, parameters, arguments, reach, codes, fidelity, note) \
  {Function::name,   #name,        NPURIG_LIBRARY, #parameters,        #arguments,         \
   kReturns<result>, Reach::reach, codes,          Fidelity::fidelity, note},
#include "proto/abi/all_functions.def"
});

struct NamedCode {
  std::string_view name;
  int value;
};

constexpr auto kCodes = std::to_array<NamedCode>({
#define NPURIG_CODE(name, value) {#name, value},
#include "npurig/acl_codes.def"
#include "npurig/driver_codes.def"
#undef NPURIG_CODE
});

}  // namespace

std::span<const FunctionInfo> functions() { return kFunctions; }

const FunctionInfo& info(Function function) {
  return kFunctions[static_cast<std::size_t>(function) - 1];
}

std::vector<std::string_view> parameter_names(const FunctionInfo& function) {
  std::vector<std::string_view> names;
  for (std::string_view rest = function.parameters; rest != "(void)" && !rest.empty();) {
    const std::string_view declaration = rest.substr(0, rest.find_first_of(",)"));
    names.push_back(declaration.substr(declaration.find_last_of(" *") + 1));
    rest.remove_prefix(declaration.size() + 1);
  }
  return names;
}

std::vector<int> codes_of(const FunctionInfo& function) {
  std::vector<int> codes;
  for (const char *at = function.codes.begin(), *end = function.codes.end(); at < end; ++at) {
    at = std::from_chars(at, end, codes.emplace_back()).ptr;
  }
  return codes;
}

bool releases(const FunctionInfo& function) {
  return std::ranges::any_of(
      std::array{"Destroy", "Free", "Delete", "ResetDevice", "DeviceReset", "Finalize", "Dettach"},
      [&](const char* word) { return function.name.find(word) != std::string_view::npos; });
}

std::optional<Function> find_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &FunctionInfo::name);
  if (found == kFunctions.end()) return std::nullopt;
  return found->id;
}

std::string name_of_code(int code) {
  const auto* found = std::ranges::find(kCodes, code, &NamedCode::value);
  return code == 0 || found == kCodes.end() ? std::to_string(code) : std::string(found->name);
}

std::string describe_code(int code) {
  const std::string number = std::to_string(code);
  const std::string name = name_of_code(code);
  return name == number ? number : number + " (" + name + ")";
}

}  // namespace npurig::abi
