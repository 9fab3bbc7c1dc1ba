#include "system/driver/cann.h"

#include <dlfcn.h>
#include <unistd.h>

#include "proto/abi/plain_arguments.h"
#include "proto/abi/results.h"

namespace npurig {

Cann::Cann() : addresses_(new void* [abi::functions().size() + 1] {}) {}

Cann::~Cann() = default;

Result<std::unique_ptr<Cann>> Cann::load(const std::string& root) {
  auto cann = std::make_unique<Cann>();
  std::string_view library_name;
  void* library = nullptr;
  for (const abi::FunctionInfo& function : abi::functions()) {
    if (function.library != library_name) {
      library_name = function.library;
      const std::string path = fmt::format("{}/lib64/{}", root, library_name);
      library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (library == nullptr && access(path.c_str(), F_OK) == 0) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this text for each thread.
        return fail("cannot load {}: {}", library_name, dlerror());
      }
    }
    if (library == nullptr) continue;
    cann->addresses_[static_cast<std::size_t>(function.id)] =
        dlsym(library, std::string(function.name).c_str());
  }
  if (cann->addresses_[static_cast<std::size_t>(abi::Function::aclInit)] == nullptr) {
    return fail("cannot load {}/lib64/libascendcl.so: it is not there, or lacks aclInit", root);
  }
  return cann;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a definition.
#define NPURIG_FUNCTION(name, result, parameters, arguments, ...)                          \
  result Cann::name parameters {                                                           \
    void* address = addresses_[static_cast<std::size_t>(abi::Function::name)];             \
    if (address != nullptr) return reinterpret_cast<decltype(&::name)>(address) arguments; \
    if (on_missing) on_missing(abi::Function::name);                                       \
    return abi::failure<result>(abi::is_driver_function(#name)                             \
                                    ? DRV_ERROR_NOT_SUPPORT                                \
                                    : ACL_ERROR_RT_FEATURE_NOT_SUPPORT);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "proto/abi/all_functions.def"

Result<> check_code(abi::Function function, int code) {
  if (code == 0) return {};
  return Failure(Error{
      .message = fmt::format("{} returned {}", abi::info(function).name, abi::describe_code(code)),
      .code = code});
}

}  // namespace npurig
