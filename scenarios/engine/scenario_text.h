// Writes scenarios, and parts of them, as text.
#pragma once

#include <string>

#include "proto/scenario.pb.h"

namespace npurig::engine {

// As a person would write it: a line for each step and each other block.
std::string to_text(const scenario::Scenario& scenario);
// The fields of any message, on one line.
std::string to_line(const google::protobuf::Message& message);

}  // namespace npurig::engine
