#include "emulator/lib/layers.h"

#include <cerrno>

#include "emulator/device/call.h"
#include "emulator/lib/hooks.h"
#include "proto/abi/plain_arguments.h"

#undef PID
#define PID(pid) \
  device::Untraced { pid }

namespace npurig::emulator {
namespace {

struct FailureCodes {
  int broken;
  int out_of_memory;
};

constexpr FailureCodes kDriverCodes{DRV_ERROR_INNER_ERR, DRV_ERROR_OUT_OF_MEMORY};
constexpr FailureCodes kAclCodes{ACL_ERROR_RT_DRV_INTERNAL_ERROR, ACL_ERROR_RT_MEMORY_ALLOCATION};

void refuse_after_fork(Client& client, abi::Function function) {
  client.origin.function = function;
  ++client.origin.call;
  report(client, device::Severity::kError, "use after fork",
         "this process was forked from one that had a device open; start it with exec or spawn");
}

// Call it from a catch block.
int code_for_exception(const FailureCodes& codes) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return codes.out_of_memory;
  } catch (const std::exception&) {
    return codes.broken;
  }
}

template <class Returned, class Body>
Returned enter(abi::Function function, const FailureCodes& codes, Body body) {
  const int saved_errno = errno;
  auto result = abi::failure<Returned>(codes.broken);
  try {
    if (Client* client = current_client(); client == nullptr) {
    } else if (client->session.forked_with_open_device) {
      refuse_after_fork(*client, function);
    } else {
      result = body(Gate(*client));
    }
  } catch (const std::exception&) {
    result = abi::failure<Returned>(code_for_exception(codes));
  }
  errno = saved_errno;
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of definitions.
#define NPURIG_FUNCTION(name, result, parameters, arguments, reach, ...)            \
  result Gate::name parameters {                                                    \
    return make_call(client_, abi::Function::name, abi::Reach::reach,               \
                     device::TracedValues::of arguments,                            \
                     [&] { return Behaviour(client_).name arguments; });            \
  }                                                                                 \
  extern "C" NPURIG_EXPORT result npurig_##name parameters {                        \
    return enter<result>(abi::Function::name,                                       \
                         abi::is_driver_function(#name) ? kDriverCodes : kAclCodes, \
                         [&](Gate gate) { return gate.name arguments; });           \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "proto/abi/all_functions.def"

rtError_t from_driver(int code) {
  switch (code) {
    case DRV_ERROR_NONE: return RT_ERROR_NONE;
    case DRV_ERROR_INVALID_DEVICE: return ACL_ERROR_RT_INVALID_DEVICEID;
    case DRV_ERROR_INVALID_VALUE: return ACL_ERROR_RT_PARAM_INVALID;
    case DRV_ERROR_OUT_OF_MEMORY: return ACL_ERROR_RT_MEMORY_ALLOCATION;
    case DRV_ERROR_REPEATED_INIT: return ACL_ERROR_RT_REPEATED_INIT;
    case DRV_ERROR_NO_RESOURCES: return ACL_ERROR_RT_RESOURCE_ALLOC_FAIL;
    case DRV_ERROR_WAIT_TIMEOUT: return ACL_ERROR_RT_REPORT_TIMEOUT;
    case DRV_ERROR_OVER_LIMIT: return ACL_ERROR_RT_OVER_LIMIT;
    case DRV_ERROR_QUEUE_EMPTY: return ACL_ERROR_RT_QUEUE_EMPTY;
    case DRV_ERROR_QUEUE_FULL: return ACL_ERROR_RT_QUEUE_FULL;
    case DRV_ERROR_NOT_SUPPORT: return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    default: return ACL_ERROR_RT_DRV_INTERNAL_ERROR;
  }
}

}  // namespace npurig::emulator
