#include "scenarios/lab/passage.h"

#include <dlfcn.h>

#include "emulator/device/call_data.h"
#include "scenarios/lab/call_log.h"
#include "scenarios/lab/link.h"
#include "scenarios/lab/member.h"
#include "scenarios/lab/real.h"
#include "system/base/bytes.h"

namespace npurig::lab {
namespace {

using abi::Function;

thread_local Function innermost = Function::kNone;

template <class T>
T argument(const Passage& passage, std::size_t position) {
  return load<T>(passage.arguments[position]);
}

device::TracedValues traced_values(const Passage& passage) {
  device::TracedValues traced;
  std::size_t count = 0;
  const std::vector<calls::Parameter>& parameters = parameters_for(passage.function);
  for (std::size_t at = 0; at + 1 < parameters.size(); ++at) {
    const calls::Parameter& parameter = parameters[at];
    if (parameter.name == "channel")
      traced.channel = argument<const acltdtChannelHandle*>(passage, at);
    if (parameter.role == calls::Role::kText) traced.text = argument<const char*>(passage, at);
    if (parameter.role != calls::Role::kNumber || parameter.name == "pid" ||
        count == traced.values.size())
      continue;
    traced.values.at(count++) = read_number(*parameter.type, passage.arguments[at]);
    traced.positions |= static_cast<std::uint8_t>(1U << at);
  }
  return traced;
}

// As the trace has it.
int code_of(const Passage& passage, const abi::FunctionInfo& function, bool was_injected) {
  if (function.returns == abi::Returns::kCode) return load<int>(passage.result);
  const bool is_null =
      function.returns == abi::Returns::kPointer && load<void*>(passage.result) == nullptr;
  return is_null ? device::code_of_null(function.reach, was_injected) : 0;
}

void invoke_and_note(const Passage& passage, void* address) {
  if (passage.function == Function::acltdtCreateChannelWithCapacity) {
    note_channel(argument<std::uint32_t>(passage, 0), argument<const char*>(passage, 1),
                 argument<std::size_t>(passage, 2), [&] {
                   passage.invoke(passage, address);
                   return load<acltdtChannelHandle*>(passage.result);
                 });
    return;
  }
  if (passage.function == Function::acltdtDestroyChannel) {
    return forget_channel(argument<const acltdtChannelHandle*>(passage, 0), [&] {
      passage.invoke(passage, address);
      return load<int>(passage.result) == 0;
    });
  }
  passage.invoke(passage, address);
  if (passage.function == Function::aclrtSetDevice)
    note_device(argument<std::uint32_t>(passage, 0));
}

// Sets `done` once the passage has its result.
void trace(const Passage& passage, void* address, bool& done, int& real_errno) {
  const abi::FunctionInfo& function = abi::info(passage.function);
  device::Caller* caller = current_caller();
  if (caller == nullptr ||
      (function.reach == abi::Reach::kReports && !has_rule(caller->rig.state(), function.id)))
    return;
  int code = 0;
  {
    device::Call call(*caller, function.id, function.reach, traced_values(passage));
    errno = real_errno;
    done = true;
    call.injected_code() == 0 ? invoke_and_note(passage, address)
                              : passage.fail(passage, call.injected_code());
    real_errno = errno;
    code = code_of(passage, function, call.injected_code() != 0);
    call.finish(code);
  }
  if (function.id == Function::acltdtReceiveTensor && code == 0 && caller->depth == 0 &&
      caller->rig.settings().hashes_data) {
    trace_data(*caller,
               device::hash_of_dataset(RealDatasets(), argument<const acltdtDataset*>(passage, 1)));
  }
}

}  // namespace

void* real_address(Function function, const char* library) {
  // Two libraries have ACL's functions, and one may call the other.
  static std::array<std::array<std::atomic<void*>, device::kMaxFunctions>, 2> known;
  const abi::FunctionInfo& info = abi::info(function);
  const std::string_view name = library == nullptr ? info.library : library;
  std::atomic<void*>& address =
      known.at(name == info.library ? 0 : 1).at(static_cast<std::size_t>(function));
  if (address == nullptr) {
    void* real = dlopen(fmt::format("{}{}", kRealPrefix, name).c_str(), RTLD_LAZY);
    address = real == nullptr ? nullptr : dlsym(real, std::string(info.name).c_str());
  }
  return address;
}

}  // namespace npurig::lab

void npurig_lab_pass(const npurig::lab::Passage& passage) {
  using namespace npurig::lab;
  int real_errno = errno;
  void* address = real_address(passage.function, passage.library);
  if (innermost == passage.function) return passage.invoke(passage, address);
  const Function outer = std::exchange(innermost, passage.function);
  const LoggedCall logged(outer == Function::kNone ? &passage : nullptr);
  bool done = false;
  try {
    trace(passage, address, done, real_errno);
  } catch (const npurig::device::RigGone&) {  // NOLINT(bugprone-empty-catch): it goes untraced.
  }
  if (!done) {
    errno = real_errno;
    passage.invoke(passage, address);
    real_errno = errno;
  }
  logged.finish();
  innermost = outer;
  errno = real_errno;
}
