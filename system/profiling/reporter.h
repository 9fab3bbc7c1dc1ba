// Where a graph engine's host records go.
#pragma once

#include <cstdint>
#include <string_view>

#include "system/base/bytes.h"
#include "system/base/result.h"
#include "system/format/prof_records.h"

namespace npurig::profiling {

// The types of the calls and events that are reported from here.
constexpr std::uint32_t kModelExecuteType = 1;
constexpr std::uint32_t kModelLoadType = 2;
constexpr std::uint32_t kLaunchType = 5;
constexpr std::uint32_t kStepInfoType = 0x10006;

// Its functions are those of the vendor's collector: MsprofSysCycleTime, MsprofGetHashId,
// MsprofRegTypeInfo and the MsprofReport calls. They run on any thread, with no lock held.
class Reporter {
 public:
  virtual ~Reporter() = default;

  [[nodiscard]] virtual std::uint64_t now() = 0;
  [[nodiscard]] virtual std::uint32_t thread() = 0;       // The caller's id.
  virtual std::uint64_t hash(std::string_view text) = 0;  // Also enters it in the dictionary.
  virtual Result<> name_type(std::uint16_t level, std::uint32_t type, std::string_view name) = 0;
  virtual Result<> report(prof::Content content, prof::Lifetime lifetime, ByteView record) = 0;
};

// Names all of a graph engine's types. Each collection starts with an empty dictionary.
Result<> name_types(Reporter& reporter);

}  // namespace npurig::profiling
