// What becomes of the outputs on MindSpore's channels.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "system/base/files.h"
#include "system/format/step_list.h"
#include "system/tdt/output.h"

namespace npurig::tdt {

constexpr std::string_view kPrintChannel = "_npu_log";
constexpr std::string_view kTensorDumpChannel = "ms_tensor_dump";
constexpr std::string_view kReportChannel = "ms_tensor_report";

// On the tensor dump channel, an output of this name starts the next step and writes nothing.
constexpr std::string_view kNextStepName = "<tensordump-update-step>";

struct TensorDumpOptions {
  std::uint32_t rank = 0;
  StepList steps;  // Counted from 0.
};

// Writes each tensor to <name>_<dtype>_<id>.npy in `folder` before it returns. The name loses a
// final ".npy", "{step}" and "{rank}" in it become "step<N>" and "rank<N>", and it may hold
// directories. Ids count from 0, and skip names that are taken. An output with no name, with a name
// that leads out of the folder, or with a string in it, is refused whole.
Consumer dump_to_npy(Folder folder, TensorDumpOptions options = {});

// Writes each item on a line of its own, and flushes after each output. `stream` must outlive it.
Consumer print_to_stream(std::ostream& stream);

// Replaces the file `name` in `folder`, and appends one Print message for each output at once. An
// output that cannot be written, or that is past protobuf's 2 GiB, leaves the file as it was.
Result<Consumer> print_to_file(const Folder& folder, std::string_view name);

enum class SummaryKind : std::uint8_t { kTensor, kImage, kScalar, kHistogram };

std::string_view summary_channel(SummaryKind kind);  // Such as "ms_scalar_summary".
std::optional<SummaryKind> summary_kind_of(std::string_view channel);

// Calls back for each tensor, with a tag such as "loss[:Scalar]". An output with a string in it is
// refused whole.
Consumer summarize(SummaryKind kind, std::function<Result<>(std::string tag, Tensor)> callback);

// Calls back once for each output, whatever it holds.
Consumer report(std::function<Result<>()> callback);

}  // namespace npurig::tdt
