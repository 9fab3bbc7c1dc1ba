#include "scenarios/lab/call_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "scenarios/calls/struct_fields.h"
#include "scenarios/lab/link.h"
#include "scenarios/lab/real.h"
#include "system/base/bytes.h"
#include "system/base/futex.h"
#include "system/base/process.h"

namespace npurig::lab {
namespace {

using calls::CType;
using calls::Parameter;
using calls::Role;
using calls::StructField;

constexpr std::size_t kLargestSettingBytes = 1 << 20;

const char* const log_folder = std::getenv(kRecordVariable);  // NOLINT(concurrency-mt-unsafe)
const bool keeps_payloads = environment(kPayloadsVariable) == "1";

// The file is opened anew each time, so that forks and closed descriptors need no care.
void write_line(std::int64_t began_ns, std::int64_t ended_ns, std::string_view step) {
  const std::string path = fmt::format("{}/{}", log_folder, getpid());
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  const Result<> written = write_all(
      file.get(), bytes_of(fmt::format("{} {} {} {}\n", gettid(), began_ns, ended_ns, step)), path);
  // An empty file takes no room, and tells the reader that the log has a gap.
  if (!written) Descriptor(open((path + ".lost").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

std::string literal(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char c : bytes) {
    const bool is_plain = c >= ' ' && c < 0x7F && c != '"' && c != '\\';
    text += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return text + '"';
}

// Empty for device memory, which the host cannot read: the kernel then refuses the write.
std::string copy_if_readable(const void* address, std::size_t size) {
  const Descriptor file(memfd_create("npurig", MFD_CLOEXEC));
  if (!write_all(file.get(), {static_cast<const std::byte*>(address), size}, "")) return "";
  return {static_cast<const char*>(address), size};
}

std::string arg(std::string_view name, std::string_view value) {
  return fmt::format(" arg {{ name: \"{}\" {} }}", name, value);
}

std::string struct_inputs(const Parameter& parameter, const void* object) {
  const CType& type =
      parameter.type->kind == CType::kPointer ? *parameter.type->target : *parameter.type;
  std::string text;
  for (const StructField& field : calls::struct_fields()) {
    if (*field.owner != *type.identity) continue;
    const std::string name = fmt::format("{}.{}", parameter.name, field.name);
    if (field.kind == StructField::kCharacters) {
      const char* characters = static_cast<const char*>(object) + field.offset;
      text += arg(name, "text: " + literal({characters, strnlen(characters, field.capacity)}));
    } else if (const std::int64_t value = field.get(object); value != 0) {
      const bool is_id = field.name == "qid" || field.name == "pid";
      text += arg(name, is_id ? fmt::format("use: \"{}:{}\"", field.name, value)
                              : fmt::format("number: {}", value));
    }
  }
  return text;
}

// Its address, which may turn out to be device memory, and then its content if that is wanted.
std::string buffer_inputs(const Passage& passage, std::size_t position) {
  const std::vector<Parameter>& parameters = parameters_for(passage.function);
  const Parameter& buffer = parameters[position];
  const auto* address = load<const char*>(passage.arguments[position]);
  std::string text =
      arg(buffer.name, fmt::format("use: \"{}\"", static_cast<const void*>(address)));
  const auto counter = std::ranges::find(parameters, buffer.count, &Parameter::name);
  const std::string_view function = abi::info(passage.function).name;
  const bool is_output = buffer.name == "target" ||
                         function.find("Get") != std::string_view::npos ||
                         function.find("Dequeue") != std::string_view::npos;
  const bool is_payload =
      buffer.name.ends_with("data") || buffer.name == "source" || buffer.name == "record";
  if (counter == parameters.end() || is_output || (is_payload && !keeps_payloads)) return text;
  std::size_t size = read_number(*counter->type, passage.arguments[counter - parameters.begin()]) *
                     std::max<std::size_t>(buffer.type->target->size, 1);
  if (passage.function == abi::Function::acltdtSetQueueAttr &&
      load<int>(passage.arguments[1]) == ACL_TDT_QUEUE_NAME_PTR) {
    address = load<const char*>(address);
    size = address == nullptr ? 0 : strlen(address);
  }
  if (!is_payload) size = std::min(size, kLargestSettingBytes);
  return text + arg(buffer.name, "text: " + literal(copy_if_readable(address, size)));
}

std::string input_at(const Passage& passage, std::size_t position) {
  const Parameter& parameter = parameters_for(passage.function)[position];
  const void* bytes = passage.arguments[position];
  const std::string_view name = parameter.name;
  if (parameter.role == Role::kNumber) {
    const std::int64_t value = read_number(*parameter.type, bytes);
    const bool is_route_end = passage.function == abi::Function::acltdtCreateQueueRoute;
    if (name == "qid" || name == "pid" || is_route_end)
      return arg(name, fmt::format("use: \"{}:{}\"", is_route_end ? "qid" : name, value));
    return value == 0 ? "" : arg(name, fmt::format("number: {}", value));
  }
  if (parameter.role == Role::kReal) return arg(name, fmt::format("real: {}", load<float>(bytes)));
  if (parameter.role == Role::kOptional) return "";
  if (parameter.type->kind == CType::kStruct) return struct_inputs(parameter, bytes);
  const auto* pointer = load<const char*>(bytes);
  if (pointer == nullptr) return parameter.role == Role::kHandle ? "" : arg(name, "null: true");
  switch (parameter.role) {
    case Role::kHandle:
      return arg(name, fmt::format("use: \"{}\"", static_cast<const void*>(pointer)));
    case Role::kText: return arg(name, "text: " + literal(pointer));
    case Role::kPath: {
      const Result<Bytes> content = read_file(pointer, kLargestSettingBytes);
      return content ? arg(name, "text: " + literal(text_of(content->view())))
                     : arg(name, "null: true");
    }
    case Role::kStruct: return parameter.is_output ? "" : struct_inputs(parameter, pointer);
    case Role::kBuffer: return buffer_inputs(passage, position);
    default: return "";
  }
}

std::string outputs(const Passage& passage) {
  const std::vector<Parameter>& parameters = parameters_for(passage.function);
  const abi::Returns returns = abi::info(passage.function).returns;
  if (returns == abi::Returns::kPointer) {
    const void* result = load<const void*>(passage.result);
    if (result == nullptr) return arg("result", "null: true");
    return parameters.back().role == Role::kHandle
               ? arg("result", fmt::format("bind: \"{}\"", result))
               : "";
  }
  if (returns == abi::Returns::kCode && load<int>(passage.result) != 0)
    return fmt::format(" returns: {}", load<int>(passage.result));
  std::string text;
  for (std::size_t at = 0; at + 1 < parameters.size(); ++at) {
    const void* target =
        parameters[at].role == Role::kOut ? load<const void*>(passage.arguments[at]) : nullptr;
    if (target == nullptr) continue;
    if (parameters[at].name == "qid") {
      text += arg("qid", fmt::format("bind: \"qid:{}\"", load<std::uint32_t>(target)));
    } else if (parameters[at].type->target->kind == CType::kPointer) {
      text += arg(parameters[at].name, fmt::format("bind: \"{}\"", load<const void*>(target)));
    }
  }
  return text;
}

// Such a call means nothing to a replay, and its argument may be an element of a tensor.
bool converts_number(const Passage& passage) {
  return passage.function == abi::Function::aclFloatToFloat16 ||
         passage.function == abi::Function::aclFloat16ToFloat;
}

// The entry that the device must have sent.
std::string received_entry(const Passage& passage) {
  const RealDatasets real;
  const auto* dataset = load<const acltdtDataset*>(passage.arguments[1]);
  const char* name = RealDatasets::acltdtGetDatasetName(dataset);
  std::string text =
      fmt::format("tdt_emit_entry {{ channel: \"{}\" name: {}",
                  load<const void*>(passage.arguments[0]), literal(name == nullptr ? "" : name));
  for (std::size_t i = 0; i < real.acltdtGetDatasetSize(dataset); ++i) {
    const acltdtDataItem* item = real.acltdtGetDataItem(dataset, i);
    std::vector<std::int64_t> dims(real.acltdtGetDimNumFromItem(item));
    if (!dims.empty()) real.acltdtGetDimsFromItem(item, dims.data(), dims.size());
    std::size_t slice_count = 0;
    std::size_t slice_id = 0;
    if (real.acltdtGetSliceInfoFromItem != nullptr)
      real.acltdtGetSliceInfoFromItem(item, &slice_count, &slice_id);
    const std::size_t size = real.acltdtGetDataSizeFromItem(item);
    text += fmt::format(
        " item {{ kind: {} type: {} dims: [{}] slice_count: {} slice_id: {} size_bytes: {} data: "
        "{} }}",
        static_cast<int>(real.acltdtGetTensorTypeFromItem(item)),
        static_cast<int>(real.acltdtGetDataTypeFromItem(item)), fmt::join(dims, ","), slice_count,
        slice_id, size,
        literal(keeps_payloads ? copy_if_readable(real.acltdtGetDataAddrFromItem(item), size)
                               : ""));
  }
  return text + " }";
}

}  // namespace

const std::vector<Parameter>& parameters_for(abi::Function function) {
  static const auto& all = *[] {
    auto* rows = new std::vector<std::vector<Parameter>>(1);  // Threads may call during exit.
    for (const abi::FunctionInfo& each : abi::functions())
      rows->push_back(calls::parameters_of(each.id));
    return rows;
  }();
  return all[static_cast<std::size_t>(function)];
}

LoggedCall::LoggedCall(const Passage* passage)
    : passage_(log_folder == nullptr || passage == nullptr || converts_number(*passage) ? nullptr
                                                                                        : passage) {
  if (passage_ == nullptr) return;
  const abi::FunctionInfo& function = abi::info(passage->function);
  inputs_ = fmt::format("call {{ function: \"{}\"", function.name);
  for (std::size_t at = 0; at + 1 < parameters_for(function.id).size(); ++at)
    inputs_ += input_at(*passage, at);
  began_ns_ = monotonic_now().count();
  if (function.reach >= abi::Reach::kForwards) write_line(began_ns_, 0, inputs_ + " }");
}

void LoggedCall::finish() const {
  if (passage_ == nullptr) return;
  const std::int64_t ended_ns = monotonic_now().count();
  if (passage_->function == abi::Function::acltdtReceiveTensor &&
      load<int>(passage_->result) == 0) {
    write_line(began_ns_, ended_ns, received_entry(*passage_));
  }
  write_line(began_ns_, ended_ns, inputs_ + outputs(*passage_) + " }");
}

}  // namespace npurig::lab
