// The whole of a pass-through library: the vendor's names from the table NPURIG_TABLE, in front of
// the real library NPURIG_REAL.
#include <array>
#include <utility>

#include "proto/abi/plain_arguments.h"
#include "proto/abi/results.h"
#include "scenarios/lab/passage.h"

namespace npurig::lab {
namespace {

template <class Returned>
struct Passer {
  using Kept = std::conditional_t<std::is_void_v<Returned>, int, Returned>;

  template <class... Parameters>
  Returned operator()(Parameters... given) const {
    const auto invoke = [](const Passage& passage, void* address) {
      const auto call = [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
        return reinterpret_cast<Returned (*)(Parameters...)>(address)(
            *static_cast<Parameters*>(passage.arguments[kAt])...);
      };
      if constexpr (std::is_void_v<Returned>) {
        call(std::index_sequence_for<Parameters...>());
      } else {
        *static_cast<Kept*>(passage.result) = call(std::index_sequence_for<Parameters...>());
      }
    };
    const auto fail = [](const Passage& passage, int code) {
      *static_cast<Kept*>(passage.result) = abi::failure<Kept>(code);
    };
    const std::array<void*, sizeof...(Parameters)> arguments{static_cast<void*>(&given)...};
    Kept result{};
    npurig_lab_pass(
        {function, NPURIG_REAL, arguments.data(), static_cast<void*>(&result), invoke, fail});
    if constexpr (!std::is_void_v<Returned>) return result;
  }

  abi::Function function;
};

}  // namespace
}  // namespace npurig::lab

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of definitions.
#define NPURIG_FUNCTION(name, result, parameters, arguments, ...)              \
  [[gnu::visibility("default")]] result name parameters {                      \
    return npurig::lab::Passer<result>{npurig::abi::Function::name} arguments; \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include NPURIG_TABLE
