// The "dump" object of acl.json, under the vendor's rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"
#include "system/format/step_list.h"

namespace npurig::device {

// In the order of their columns.
enum class Statistic : std::uint8_t {
  kMax,
  kMin,
  kAverage,
  kNan,
  kNegativeInf,
  kPositiveInf,
  kL2Norm
};

struct DumpConfig {
  struct Exclusion {
    std::string name;
    std::vector<std::string> positions;  // Such as "input0". Empty for the whole op.
  };
  struct Selection {
    std::string model;                // Empty for every model.
    std::vector<std::string> layers;  // With no ranges either: every op.
    std::vector<std::pair<std::string, std::string>> ranges;
    std::vector<Exclusion> excluded_types;
    std::vector<Exclusion> excluded_names;
  };

  bool is_on = false;
  std::string path;  // Without a host address.
  bool inputs = false;
  bool outputs = true;
  bool overflow_only = false;
  bool statistics = false;
  std::vector<Statistic> chosen_statistics;  // Sorted. Empty for the scheduler's own set.
  StepList steps;
  std::vector<Selection> selections;
  std::vector<std::string>
      unmodelled;  // Valid settings, of the whole file, that have no effect here.
  std::vector<std::string> unknown_keys;  // A sentence on each. The vendor ignores them.
};

// The error's code is 100006 for nesting deeper than 10, `syntax_code` for text that is not JSON,
// and 100009 for a broken rule. It does not look at the file system.
Result<DumpConfig> parse_dump_config(std::string_view json, int syntax_code);

}  // namespace npurig::device
