// A loaded model's ops, and the records that describe them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/profiling/reporter.h"

namespace npurig::profiling {

struct TensorDescription {
  std::uint32_t format = 0;
  std::uint32_t data_type = 0;
  std::vector<std::int64_t> shape;
};

struct OpDescription {
  std::string name;
  std::string type;
  std::uint32_t core_type = 0;
  std::uint16_t blocks = 1;
  // An optional input or output that the op does without is empty.
  std::vector<std::optional<TensorDescription>> inputs;
  std::vector<std::optional<TensorDescription>> outputs;
  // The reporter's times before and after its tasks went to the runtime. Nothing else ties the op
  // to those tasks.
  std::uint64_t launch_begin = 0;
  std::uint64_t launch_end = 0;
};

struct ModelDescription {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  std::optional<std::uint32_t> graph;  // An offline model has none, and stands for itself.
  std::string name;
  std::uint32_t thread = 0;  // The one that launched the ops.
  std::vector<OpDescription> ops;
  bool keep_cache = true;  // Whether it can still report once its load is over.

  [[nodiscard]] std::uint32_t graph_id() const { return graph.value_or(id); }
};

// The inputs and then the outputs, five to a record. A side with no tensor gets a placeholder.
// A record has room for eight dimensions of 32 bits, and loses the rest.
std::vector<prof::TensorInfo> tensor_records(const OpDescription& op, std::uint64_t name_hash,
                                             std::uint32_t thread);

// Reports the model's load, with its graph and ops. Returns how many records were not taken.
std::uint64_t report_model(Reporter& reporter, const ModelDescription& model);

}  // namespace npurig::profiling
