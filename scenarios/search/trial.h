// What explore, sweep and shrink share: trying a scenario, and telling whether two runs failed
// alike.
#pragma once

#include <functional>
#include <string>

#include "scenarios/engine/batch.h"

namespace npurig::search {

// Shows a line that the next replaces. It may be called for every run.
using Progress = std::function<void(const std::string&)>;

// A failure, as small as it could be made.
struct Finding {
  std::string text;  // A scenario, with its seed.
  std::size_t steps_before = 0;
  std::size_t steps = 0;
};

// The text without its numbers, which change as a scenario shrinks. Codes also have names.
std::string without_numbers(std::string_view text);

// Of the first problem. Requires: there is one.
std::string signature_of(const engine::Report& report);

// With the rules from the command line and the seed written into it.
scenario::Scenario self_contained(const engine::Script& script, std::uint64_t seed);

std::size_t count_steps(const scenario::Scenario& scenario);

// If only the real time-out ended `failure`, a lockstep run that ends by itself does so far sooner,
// and so the many that are tried get less time. The replay has the whole time again.
engine::BatchOptions for_shrinking(engine::BatchOptions options, const engine::Report& failure);

// Writes it to a new file in `folder`, and gives that file's path.
Result<std::string> save(const std::string& text, const std::string& folder,
                         const std::string& stem);

// Also copies the files that it reads from beside `origin`, and runs it once more. Fails if it then
// passes. The report has the file's path, and a bundle beside it.
Result<engine::Report> save_and_replay(const std::string& text, const std::string& origin,
                                       const std::string& folder, const std::string& stem,
                                       engine::BatchOptions options);

}  // namespace npurig::search
