// The seam: everything that system/ asks of a device goes through this class.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "proto/abi/functions.h"
#include "proto/abi/vendor.h"
#include "system/base/result.h"

namespace npurig {

// The vendor's C functions, as found in one CANN tree: a real install or the emulator's. A function
// that the tree lacks answers "not supported", as the vendor's weak symbols do. Tests override the
// functions that they expect. Thread-safe.
class Cann {
 public:
  // Loads <root>/lib64, which must at least have aclInit. The libraries stay loaded for the life of
  // the process.
  static Result<std::unique_ptr<Cann>> load(const std::string& root);

  Cann();  // Has no functions.
  Cann(const Cann&) = delete;
  Cann& operator=(const Cann&) = delete;
  virtual ~Cann();

  // If it is set, it hears first of each call of a function that the tree lacks.
  std::function<void(abi::Function)> on_missing;

#define NPURIG_FUNCTION(name, result, parameters, ...) virtual result name parameters;
#include "proto/abi/all_functions.def"

 private:
  std::unique_ptr<void*[]> addresses_;  // NOLINT(*-avoid-c-arrays): indexed by abi::Function.
};

// Success for code 0. Otherwise "<function> returned 7 (DRV_ERROR_INNER_ERR)", with that code.
Result<> check_code(abi::Function function, int code);

}  // namespace npurig

// NPURIG_CALL(cann, halQueueInit, 0) makes the call and turns its code into a Result<>.
#define NPURIG_CALL(cann, function, ...) \
  ::npurig::check_code(::npurig::abi::Function::function, (cann).function(__VA_ARGS__))
