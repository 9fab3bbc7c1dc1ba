// Errors as values.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace npurig {

struct Error {
  std::string message;  // For a person: the place, then the cause. No final full stop.
  int code = 0;         // The vendor's code, if an ABI call failed.
};

template <class T = void>
using Result = tl::expected<T, Error>;

using Failure = tl::unexpected<Error>;

template <class... Args>
[[nodiscard]] Failure fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{.message = fmt::format(format, std::forward<Args>(args)...)});
}

// "<action>: <the text of errno>". Call it before anything else can change errno.
[[nodiscard]] Failure fail_errno(std::string_view action);

// The same error, with "<place>: " before its message.
[[nodiscard]] Failure fail_in(std::string_view place, const Error& error);

}  // namespace npurig

// Returns from the enclosing function if the Result is an error.
#define NPURIG_TRY(...)                                           \
  do {                                                            \
    if (auto npurig_result = (__VA_ARGS__); !npurig_result) {     \
      return ::npurig::Failure(std::move(npurig_result).error()); \
    }                                                             \
  } while (false)

// NPURIG_ASSIGN(auto file, open_file(path)) declares `file`, or returns the error.
#define NPURIG_ASSIGN(declaration, ...) \
  NPURIG_ASSIGN_WITH(NPURIG_JOIN(npurig_result_, __LINE__), declaration, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a declaration.
#define NPURIG_ASSIGN_WITH(result, declaration, ...)                \
  auto result = (__VA_ARGS__);                                      \
  if (!result) return ::npurig::Failure(std::move(result).error()); \
  declaration = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define NPURIG_JOIN(a, b) NPURIG_JOIN_EXPANDED(a, b)
#define NPURIG_JOIN_EXPANDED(a, b) a##b
