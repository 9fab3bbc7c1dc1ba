// All that describes a run: a scenario, and the fault rules from the command line.
#pragma once

#include <deque>
#include <functional>
#include <map>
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
  std::string text;  // Of the file.
  std::map<std::string, std::uint32_t, std::less<>>
      marks;  // Each name that is set, numbered from 1.

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::uint32_t device_count() const {
    return std::max(scenario.device().count(), 1U);
  }
  [[nodiscard]] int actor_named(std::string_view actor) const;  // An index, or -1.
};

// Parses and validates. An error starts with "file:line:column: ".
Result<std::unique_ptr<Script>> parse_script(const std::string& path, std::string_view text,
                                             std::span<const std::string> fault_rules, Use use);

// The same for a file. With an empty path the scenario is empty.
Result<std::unique_ptr<Script>> load_script(const std::string& path,
                                            std::span<const std::string> fault_rules, Use use);

// Calls `visit` with the message, and with each that lies in it at any depth.
void for_each_message(google::protobuf::Message& message,
                      const std::function<void(google::protobuf::Message&)>& visit);

template <class Predicate>
bool any_step(const scenario::Scenario& scenario, Predicate predicate) {
  return std::ranges::any_of(scenario.actor(), [&](const scenario::Actor& actor) {
    return std::ranges::any_of(actor.step(), predicate);
  });
}

// The name of the field that is set in the one oneof of `message`, or empty.
std::string_view chosen_field(const google::protobuf::Message& message);

}  // namespace npurig::engine
