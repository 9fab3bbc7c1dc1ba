#include "emulator/lib/layers.h"

#include <cerrno>

#include "emulator/device/call.h"
#include "emulator/device/call_data.h"
#include "emulator/lib/hooks.h"
#include "proto/abi/plain_arguments.h"

#undef PID
#define PID(pid) device::Untraced(pid)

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

void note_failure(Client& client, abi::Function function, int code) {
  // Running empty or full is part of a queue's normal use.
  if (code < ACL_ERROR_INVALID_PARAM || code == ACL_ERROR_RT_QUEUE_EMPTY ||
      code == ACL_ERROR_RT_QUEUE_FULL)
    return;
  client.failed_function = function;
  client.failed_code = code;
  client.error_message = std::exchange(client.failure_cause, {});
}

template <class Returned>
Returned refuse_unmodelled(Client& client, bool is_driver_function) {
  report(client, device::Severity::kError, "not modelled",
         "the emulator does not have this function");
  return abi::failure<Returned>(is_driver_function ? DRV_ERROR_NOT_SUPPORT
                                                   : ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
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

class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

constexpr bool is_timed(std::string_view name) {
  return name.starts_with("acl") && !name.starts_with("aclprof");
}

template <class... Arguments>
auto tie_all(const Arguments&... arguments) {
  return std::tie(arguments...);
}

// Modules report whether or not anyone collects. That answer must cost next to nothing.
template <abi::Reach kReach, class... Arguments>
bool is_unwanted_report([[maybe_unused]] abi::Function function,
                        [[maybe_unused]] const std::tuple<Arguments&...>& arguments) {
  if constexpr (kReach == abi::Reach::kReports) {
    const Session* session = existing_session();
    return session != nullptr && !session->profiler.recorder.is_on() &&
           std::get<1>(arguments) != nullptr && !has_rule(session->rig.state(), function);
  }
  return false;
}

template <abi::Function kFunction, class... Arguments>
void note_data([[maybe_unused]] Client& client,
               [[maybe_unused]] const std::tuple<Arguments&...>& arguments) {
  if constexpr (kFunction == abi::Function::acltdtReceiveTensor) {
    if (!client.rig.settings().hashes_data) return;
    trace_data(client, device::hash_of_dataset(Behaviour(client), std::get<1>(arguments)));
  }
}

// Puts a call into the profile, if that wants ACL's calls.
class CallTimer {
 public:
  CallTimer(Client& client, abi::Function function) : client_(client), function_(function) {
    if (client.session.profiler.records_acl_calls.load(std::memory_order_relaxed))
      begin_ns_ = device::profile_time(client.rig.now());
  }
  CallTimer(const CallTimer&) = delete;
  CallTimer& operator=(const CallTimer&) = delete;
  ~CallTimer() {
    if (begin_ns_ != 0) record_acl_call(client_, function_, begin_ns_);
  }

 private:
  Client& client_;
  abi::Function function_;
  std::uint64_t begin_ns_ = 0;
};

template <class Returned, bool kIsTimed, class Body, class OnSuccess>
Returned enter(abi::Function function, const FailureCodes& codes, Body body, OnSuccess on_success) {
  const ErrnoKeeper errno_keeper;
  try {
    Client* client = current_client();
    if (client == nullptr) return abi::failure<Returned>(codes.broken);
    if (client->session.forked_with_open_device) {
      refuse_after_fork(*client, function);
      return abi::failure<Returned>(codes.broken);
    }
    std::optional<CallTimer> timer;
    if constexpr (kIsTimed) timer.emplace(*client, function);
    if constexpr (abi::kReturns<Returned> == abi::Returns::kCode) {
      const Returned result = body(Gate(*client));
      if (result != 0) note_failure(*client, function, result);
      if (result == 0) on_success(*client);
      return result;
    } else {
      return body(Gate(*client));
    }
  } catch (const std::exception&) {
    return abi::failure<Returned>(code_for_exception(codes));
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of definitions.
#define NPURIG_BODY_kSource(name, result, arguments) Behaviour(client_).name arguments
#define NPURIG_BODY_kAssumed NPURIG_BODY_kSource
#define NPURIG_BODY_kNoEffect NPURIG_BODY_kSource
#define NPURIG_BODY_kUnsupported(name, result, arguments) \
  refuse_unmodelled<result>(client_, abi::is_driver_function(#name))
#define NPURIG_FUNCTION(name, result, parameters, arguments, reach, codes, fidelity, note)   \
  result Gate::name parameters {                                                             \
    if (abi::Reach::reach == abi::Reach::kReports &&                                         \
        !has_rule(client_.rig.state(), abi::Function::name))                                 \
      return NPURIG_BODY_##fidelity(name, result, arguments);                                \
    return make_call(client_, abi::Function::name, abi::Reach::reach,                        \
                     device::TracedValues::of arguments,                                     \
                     [&] { return NPURIG_BODY_##fidelity(name, result, arguments); });       \
  }                                                                                          \
  extern "C" NPURIG_EXPORT result npurig_##name parameters {                                 \
    if (is_unwanted_report<abi::Reach::reach>(abi::Function::name, tie_all arguments))       \
      return abi::failure<result>(abi::kNotCollecting);                                      \
    return enter<result, is_timed(#name)>(                                                   \
        abi::Function::name, abi::is_driver_function(#name) ? kDriverCodes : kAclCodes,      \
        [&](Gate gate) { return gate.name arguments; },                                      \
        [&](Client& client) { note_data<abi::Function::name>(client, tie_all arguments); }); \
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
