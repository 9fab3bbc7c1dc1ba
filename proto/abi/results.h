// What the result type of an ABI function says about failure.
#pragma once

#include <type_traits>

#include "proto/abi/functions.h"
#include "proto/abi/vendor.h"

namespace npurig::abi {

template <class R>
constexpr Returns kReturns =
    std::is_same_v<R, int> || std::is_same_v<R, drvError_t> ? Returns::kCode
    : std::is_pointer_v<R>                                  ? Returns::kPointer
                                                            : Returns::kValue;

// How a function with result R reports `code`: the code itself, null, "undefined" or zero.
template <class R>
constexpr R failure(int code) {
  if constexpr (kReturns<R> == Returns::kCode) {
    return static_cast<R>(code);
  } else if constexpr (std::is_same_v<R, aclprofSubscribeOpFlag>) {
    return ACL_SUBSCRIBE_NONE;
  } else if constexpr (std::is_enum_v<R>) {
    return static_cast<R>(-1);
  } else {
    return R();
  }
}

// What a profiling report call answers while nobody collects.
constexpr std::int32_t kNotCollecting = 6;

// Driver functions have codes of their own; all other layers share ACL's.
constexpr bool is_driver_function(std::string_view name) {
  return name.starts_with("hal") || name.starts_with("drv");
}

}  // namespace npurig::abi
