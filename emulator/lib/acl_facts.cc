// Calls that only answer: the last error, the chip, the version, and facts about data types.
#include <cmath>
#include <cstring>

#include "emulator/lib/layers.h"
#include "system/tensor/elements.h"

namespace npurig::emulator {

const char* Behaviour::aclGetRecentErrMsg() {
  const abi::Function function = std::exchange(client_.failed_function, abi::Function::kNone);
  if (function == abi::Function::kNone) return nullptr;
  std::string& message = client_.error_message;
  message =
      fmt::format("{} returned {}{}{}", abi::info(function).name,
                  abi::describe_code(client_.failed_code), message.empty() ? "" : ": ", message);
  return message.c_str();
}

rtError_t Behaviour::rtGetSocVersion(char* name, uint32_t size) {
  const std::string_view soc_name = aclrtGetSocName();
  if (name == nullptr || size <= soc_name.size()) return ACL_ERROR_RT_PARAM_INVALID;
  name[soc_name.copy(name, size)] = '\0';
  return RT_ERROR_NONE;
}

const char* Behaviour::aclrtGetSocName() { return client_.rig.settings().soc_name.data(); }

aclError Behaviour::aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch) {
  if (major == nullptr || minor == nullptr || patch == nullptr) return ACL_ERROR_INVALID_PARAM;
  *major = ACL_MAJOR_VERSION;
  *minor = ACL_MINOR_VERSION;
  *patch = ACL_PATCH_VERSION;
  return ACL_SUCCESS;
}

size_t Behaviour::aclDataTypeSize(aclDataType type) {
  // The vendor's has no case for the 4-bit and 6-bit floats, and gives 8 for all that it does not
  // know.
  const std::optional<DataType> known = data_type_from_acl(type);
  if (!known || type >= ACL_FLOAT6_E3M2) return sizeof(std::int64_t);
  return (info(*known).bits + 7) / 8;
}

float Behaviour::aclFloat16ToFloat(aclFloat16 value) {
  return static_cast<float>(load_number(DataType::kFloat16, object_bytes(value).data()));
}

aclFloat16 Behaviour::aclFloatToFloat16(float value) {
  aclFloat16 result = 0;
  auto* bytes = reinterpret_cast<std::byte*>(&result);
  if (!store_number(DataType::kFloat16, value, bytes)) {
    (void)store_number(DataType::kFloat16, std::copysign(HUGE_VAL, value), bytes);
  }
  return result;
}

}  // namespace npurig::emulator
