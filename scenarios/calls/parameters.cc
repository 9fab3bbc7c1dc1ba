#include "scenarios/calls/parameters.h"

#include <cstring>

namespace npurig::calls {
namespace {

// The parts of "(a, BUFFER(b, c))".
std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> parts;
  std::size_t start = 1;
  int depth = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    depth += static_cast<int>(list[at] == '(') - static_cast<int>(list[at] == ')');
    if (depth == 0 || (depth == 1 && list[at] == ',')) {
      parts.push_back(list.substr(start, at - start));
      start = at + 2;
    }
  }
  return parts;
}

Role role_of(const CType& type, std::string_view mark) {
  if (mark.starts_with("HANDLE(")) return Role::kHandle;
  if (mark.starts_with("TEXT(")) return Role::kText;
  if (mark.starts_with("PATH(")) return Role::kPath;
  if (mark.starts_with("BUFFER(")) return Role::kBuffer;
  switch (type.kind) {
    case CType::kInteger: return Role::kNumber;
    case CType::kFloat: return Role::kReal;
    case CType::kStruct: return Role::kStruct;
    case CType::kPointer:
      if (type.target->kind == CType::kVoid) return Role::kHandle;
      return type.target->kind == CType::kStruct ? Role::kStruct : Role::kOut;
    default: return Role::kOptional;
  }
}

}  // namespace

std::vector<Parameter> parameters_of(abi::Function function) {
  const Signature& signature = signature_of(function);
  const std::vector<std::string_view> names = abi::parameter_names(abi::info(function));
  const std::vector<std::string_view> marks = split_list(abi::info(function).arguments);
  std::vector<Parameter> parameters;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const Role role = role_of(*signature.parameters[at], marks[at]);
    const std::string_view count =
        role == Role::kBuffer ? split_list(marks[at].substr(marks[at].find('(')))[1] : "";
    parameters.push_back(
        {names[at], signature.parameters[at], role, count, marks[at].starts_with("OUT(")});
  }
  const CType& result = *signature.result;
  const bool is_string = result.kind == CType::kPointer && result.target->kind == CType::kInteger;
  const std::string_view mark = result.kind == CType::kPointer ? "HANDLE(" : "";
  parameters.push_back({"result", &result, role_of(result, is_string ? "TEXT(" : mark), ""});
  return parameters;
}

std::int64_t read_number(const CType& type, const void* bytes) {
  std::int64_t value = 0;
  std::memcpy(&value, bytes, type.size);
  const int unused_bits = 64 - (8 * static_cast<int>(type.size));
  return type.is_signed ? value << unused_bits >> unused_bits : value;
}

}  // namespace npurig::calls
