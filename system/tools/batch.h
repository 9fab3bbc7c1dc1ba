// Runs one job on each file of a tree, on several threads, and reports in the order of the files.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "system/base/input_file.h"
#include "system/format/dump_file.h"
#include "system/format/dump_tree.h"
#include "system/tools/subcommand.h"

namespace npurig::tools {

// A tensor, and its place in a file.
struct Slot {
  std::string_view role;  // "input" or "output".
  std::size_t index = 0;
  const dump::StoredTensor* tensor = nullptr;

  [[nodiscard]] std::string name() const { return fmt::format("{} {}", role, index); }
};

// One file that has parsed, and what there is to say about it.
struct Job {
  const dump::DumpPath& path;
  const InputFile& input;
  const dump::ParsedFile& file;
  std::atomic<std::uint64_t>& progress_bytes;

  std::string out;                  // For standard output.
  std::vector<std::string> errors;  // Without the path. Any makes the file a bad one.

  [[nodiscard]] std::vector<Slot> slots() const;  // Inputs, then outputs.
  [[nodiscard]] std::string title() const;        // The path, and the full name if it has one.
  [[nodiscard]] bool holds_overflow(const Slot& slot) const;
  void check(std::string_view part, const Result<>& result);  // Notes an error.
};

// The options that every subcommand on a tree has.
Option path_option();
Option jobs_option();

struct Batch {
  dump::DumpTree tree;
  std::size_t threads = 1;

  // From the two options above. A failure is one of usage.
  static Result<Batch> plan(const Arguments& arguments, const std::string& ignored_folder = {});

  // Carries on past bad files, and shows progress if standard error is a terminal. Returns the exit
  // status. `work` is called from several threads at once.
  int run(const std::function<void(Job&)>& work) const;  // NOLINT(*-nodiscard)
};

Result<std::size_t> thread_count(const Arguments& arguments);  // From jobs_option.

}  // namespace npurig::tools
