#include "scenarios/calls/signatures.h"

#include <cstring>
#include <type_traits>
#include <utility>

#include "system/driver/cann.h"

namespace npurig::calls {
namespace {

template <class T>
constexpr CType describe_type();

template <class T>
constexpr CType kType = describe_type<std::remove_cv_t<T>>();

template <class T>
constexpr CType describe_type() {
  if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
    return {.kind = CType::kCallback, .size = sizeof(void*)};
  } else if constexpr (std::is_pointer_v<T>) {
    return {
        .kind = CType::kPointer, .size = sizeof(void*), .target = &kType<std::remove_pointer_t<T>>};
  } else if constexpr (std::is_void_v<T> || !requires { sizeof(T); }) {
    return {};
  } else if constexpr (std::is_class_v<T>) {
    return {.kind = CType::kStruct, .size = sizeof(T), .identity = &typeid(T)};
  } else {
    return {.kind = std::is_floating_point_v<T> ? CType::kFloat : CType::kInteger,
            .size = sizeof(T),
            .is_signed = std::is_signed_v<T> || std::is_enum_v<T>};
  }
}

template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, kType<T>.size);
  return value;
}

template <auto kMethod, class Returned, class... Parameters>
Signature describe(Returned (Cann::* /*method*/)(Parameters...)) {
  const auto invoke = [](Cann& cann, std::span<void* const> values, [[maybe_unused]] void* result) {
    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
      if constexpr (std::is_void_v<Returned>) {
        (cann.*kMethod)(load<Parameters>(values[kAt])...);
      } else {
        *static_cast<Returned*>(result) = (cann.*kMethod)(load<Parameters>(values[kAt])...);
      }
    }(std::index_sequence_for<Parameters...>());
  };
  return {&kType<Returned>, {&kType<Parameters>...}, invoke};
}

}  // namespace

const Signature& signature_of(abi::Function function) {
  static const std::vector<Signature> signatures{
#define NPURIG_FUNCTION(name, ...) describe<&Cann::name>(&Cann::name),
#include "proto/abi/all_functions.def"
  };
  return signatures.at(static_cast<std::size_t>(function) - 1);
}

}  // namespace npurig::calls
