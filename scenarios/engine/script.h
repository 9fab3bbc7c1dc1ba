// All that describes a run: a scenario, and the fault rules from the command line.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/scenario.pb.h"
#include "scenarios/engine/source.h"
#include "system/base/files.h"

namespace npurig::engine {

// The command that a script has to suit.
enum class Use : std::uint8_t { kRun, kExec, kEither };

struct FaultSpec {
  scenario::Fault rule;
  Place place;
};

// Not movable, since places point into it.
struct Script {
  std::string path;    // Empty if there is no file.
  std::string folder;  // The only one from which it may read.
  scenario::Scenario scenario;
  std::optional<Place> root;
  std::vector<FaultSpec> faults;
  std::deque<Source> sources;

  [[nodiscard]] std::string name() const;
};

// Parses and validates. An error starts with "file:line:column: ".
Result<std::unique_ptr<Script>> parse_script(const std::string& path, std::string_view text,
                                             std::span<const std::string> fault_rules, Use use);

// The same for a file. With an empty path the scenario is empty.
Result<std::unique_ptr<Script>> load_script(const std::string& path,
                                            std::span<const std::string> fault_rules, Use use);

// Whether it ends in .txtpb or .textproto, in either case.
bool is_scenario_name(const std::string& path);

// The files that `paths` name, and the scenario files at any depth in the folders that they name,
// in a fixed order. A path with no scenario is an error.
Result<std::vector<std::string>> find_scenarios(std::span<const std::string> paths);

// The name of the field that is set in the one oneof of `message`, or empty.
std::string_view chosen_field(const google::protobuf::Message& message);

}  // namespace npurig::engine
