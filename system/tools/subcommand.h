// What a subcommand of npudump tells the command line about itself. Each is one file, which
// defines one of the functions at the end.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"

namespace npurig::tools {

constexpr int kBadFile = 1;
constexpr int kBadUsage = 2;

struct Option {
  std::string name;        // "--out", or "PATH" for one that is given by position.
  std::string value_name;  // "DIR". Empty for a flag, and for one that is given by position.
  std::string help;
  bool required = false;
};

// The values of the options that were given, by name. A flag's is empty.
using Arguments = std::map<std::string, std::string, std::less<>>;

struct Subcommand {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;
  Result<int> (*run)(const Arguments&) = nullptr;  // The exit status, or else an error of usage.
};

Subcommand inspect_subcommand();
Subcommand convert_subcommand();
Subcommand stats_subcommand();
Subcommand watch_subcommand();
Subcommand compare_subcommand();

}  // namespace npurig::tools
