#include "system/dump/function_dump.h"

#include "system/base/text.h"

namespace npurig::dump {

FunctionDump::FunctionDump(Dumper& dumper, Options options, std::string_view function,
                           std::string_view process_point)
    : dumper_(dumper),
      options_(std::move(options)),
      op_name_(fmt::format("{}_{}", function, process_point)) {}

bool FunctionDump::covers(std::uint32_t step) const {
  return options_.enabled && options_.steps.contains(step);
}

FunctionDump::Outcome FunctionDump::dump_inputs(std::uint32_t step,
                                                std::span<const std::optional<TensorView>> inputs,
                                                std::shared_ptr<const void> memory) const {
  if (!options_.inputs || !covers(step) || inputs.empty()) return std::nullopt;
  Request request{.op_name = op_name_, .step = step, .memory = std::move(memory)};
  for (const auto& input : inputs) request.inputs.push_back(input.value_or(TensorView{}));
  return dumper_.dump(std::move(request));
}

FunctionDump::Outcome FunctionDump::dump_output(std::uint32_t step, std::uint32_t index,
                                                const std::optional<TensorView>& output,
                                                std::shared_ptr<const void> memory) const {
  if (!options_.outputs || !covers(step) || !output) return std::nullopt;
  if (index >= kMostSlots) {
    return fail("dump of {} at step {}: the output index is {}, and must be below {}",
                quote(op_name_), step, index, kMostSlots);
  }
  Request request{.op_name = op_name_, .step = step, .memory = std::move(memory)};
  request.outputs.resize(index);
  request.outputs.push_back(*output);
  return dumper_.dump(std::move(request));
}

}  // namespace npurig::dump
