#include "system/base/result.h"

#include <cerrno>
#include <system_error>

namespace npurig {

Failure fail_errno(std::string_view action) {
  const int number = errno;
  return fail("{}: {}", action, std::generic_category().message(number));
}

Failure fail_in(std::string_view place, const Error& error) {
  return Failure(Error{.message = fmt::format("{}: {}", place, error.message), .code = error.code});
}

}  // namespace npurig
