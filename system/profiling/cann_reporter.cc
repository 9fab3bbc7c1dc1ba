#include "system/profiling/cann_reporter.h"

#include <unistd.h>

#include "proto/abi/results.h"
#include "system/driver/cann.h"

namespace npurig::profiling {
namespace {

Result<> check_report(abi::Function function, int code) {
  return check_code(function, code == abi::kNotCollecting ? 0 : code);
}

}  // namespace

std::uint64_t CannReporter::now() { return cann_.MsprofSysCycleTime(); }

std::uint32_t CannReporter::thread() { return gettid(); }

std::uint64_t CannReporter::hash(std::string_view text) {
  return cann_.MsprofGetHashId(text.data(), text.size());
}

Result<> CannReporter::name_type(std::uint16_t level, std::uint32_t type, std::string_view name) {
  return NPURIG_CALL(cann_, MsprofRegTypeInfo, level, type, std::string(name).c_str());
}

Result<> CannReporter::report(prof::Content content, prof::Lifetime lifetime, ByteView record) {
  using abi::Function;
  const std::uint32_t aging = lifetime == prof::Lifetime::kAging ? 1 : 0;
  if (content == prof::Content::kCalls) {
    const auto call = load<MsprofApi>(record.data());
    if (call.endTime != prof::Call::kEvent)
      return check_report(Function::MsprofReportApi, cann_.MsprofReportApi(aging, &call));
    const auto event = load<MsprofEvent>(record.data());
    return check_report(Function::MsprofReportEvent, cann_.MsprofReportEvent(aging, &event));
  }
  void* bytes = const_cast<std::byte*>(record.data());
  const auto length = static_cast<std::uint32_t>(record.size());
  return length == sizeof(MsprofCompactInfo)
             ? check_report(Function::MsprofReportCompactInfo,
                            cann_.MsprofReportCompactInfo(aging, bytes, length))
             : check_report(Function::MsprofReportAdditionalInfo,
                            cann_.MsprofReportAdditionalInfo(aging, bytes, length));
}

}  // namespace npurig::profiling
