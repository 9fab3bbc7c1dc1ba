// The payload of an overflow file, which says which task overflowed and where. It is the one
// output, uint8[2048] in ND, of a dump file named Opdebug.Node_OpDebug.<task>.<stream>.<time>.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "system/base/bytes.h"
#include "system/base/result.h"

namespace npurig::dump {

constexpr std::string_view kOverflowFilePrefix = "Opdebug.Node_OpDebug.";
constexpr std::size_t kOverflowBytes = 2048;

struct CoreOverflow {
  static constexpr std::uint64_t kNoId = 65'535;

  bool vector_core = false;  // AIV, or else AIC.
  std::uint64_t model_id = 0;
  std::uint64_t stream_id = 0;
  std::uint64_t task_id = 0;
  std::uint64_t task_type = 0;
  std::uint64_t context_id = kNoId;
  std::uint64_t thread_id = kNoId;
  std::uint64_t pc_start = 0;
  std::uint64_t para_base = 0;
  std::uint64_t core_id = 0;
  std::uint64_t block_id = 0;
  std::uint64_t status = 0;
};

// kOverflowBytes in the new form, version 0.
Bytes encode_overflow(const CoreOverflow& overflow);

struct TaskId {
  std::uint64_t task = 0;
  std::uint64_t stream = 0;

  bool operator==(const TaskId&) const = default;
};

// The task that a payload of the new form names. Nothing for any other payload.
std::optional<TaskId> overflowed_task(ByteView payload);
// The same for what overflow_to_json has made of a payload.
std::optional<TaskId> overflowed_task_in_json(std::string_view json);

// A payload of either form as JSON, byte for byte as the vendor's converter writes it. Fails if
// the payload is too short for its form, or names an unknown kind of processor.
Result<std::string> overflow_to_json(ByteView payload);

}  // namespace npurig::dump
