// The calls that a UDF's runner makes around each run of the function.
#pragma once

#include <optional>

#include "system/dump/dumper.h"
#include "system/dump/options.h"

namespace npurig::dump {

// Applies the options for one function. Thread-safe. Must not outlive its Dumper, which several
// functions can share.
class FunctionDump {
 public:
  static constexpr std::uint32_t kMostSlots = 65'536;

  // The path of the file, or nothing if there was none to make.
  using Outcome = Result<std::optional<std::string>>;

  // The op name is "<function>_<process point>".
  FunctionDump(Dumper& dumper, Options options, std::string_view function,
               std::string_view process_point);

  // One file for a set of inputs, before the function runs; none for an empty set. An absent input
  // keeps its slot. `memory` is as in Request.
  Outcome dump_inputs(std::uint32_t step, std::span<const std::optional<TensorView>> inputs,
                      std::shared_ptr<const void> memory) const;

  // One file for an output, before it is sent on, with a placeholder for each lower index; none
  // for a message without a tensor.
  Outcome dump_output(std::uint32_t step, std::uint32_t index,
                      const std::optional<TensorView>& output,
                      std::shared_ptr<const void> memory) const;

 private:
  [[nodiscard]] bool covers(std::uint32_t step) const;

  Dumper& dumper_;
  Options options_;
  std::string op_name_;
};

}  // namespace npurig::dump
