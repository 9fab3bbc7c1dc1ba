// What the path of a dumped file says about it. Any text is accepted: what a path does not say
// keeps its default. docs/debugger.md lists the forms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/format/dump_folder.h"
#include "system/format/dump_overflow.h"

namespace npurig::debugger {

enum class Stage : std::uint8_t {
  kIteration,
  kInit,
  kConstants,  // Part of every iteration.
};

struct Place {
  std::uint32_t rank = 0;
  std::optional<std::uint32_t> graph = 0;  // Absent in debug_files, which all graphs share.
  std::uint32_t iteration = 0;
  Stage stage = Stage::kIteration;
  std::string net;          // MindSpore's net, or an op dump's model. May be empty.
  std::string date;         // Of an op dump. Each run has its own.
  std::string rank_folder;  // The path of rank_<n>, in a MindSpore dump.
  bool is_leaf = false;     // Whether all that is in the folder belongs to this iteration.
};

// `folder` is absolute, so the answer does not depend on where a search began.
Place place_of(std::string_view folder);

enum class FileKind : std::uint8_t {
  kRaw,       // All tensors of one run of an op.
  kOverflow,  // Names a task that overflowed.
  kNpy,       // One tensor, named as MindSpore names it.
  kLooseNpy,  // One tensor with any other name, such as TDT's. Its name gives no slot.
};

struct FileName {
  FileKind kind = FileKind::kRaw;
  std::string node;  // Flattened for kRaw, and then empty if the name does not give it.
  std::optional<dump::TaskId> task;
  std::uint64_t time = 0;  // In microseconds. For kLooseNpy, the number in TDT's sequence.
  std::uint32_t slot = 0;
  bool is_output = true;
  std::optional<std::uint32_t> rank;  // From "rank<n>" and "step<n>" in the path of a kLooseNpy.
  std::optional<std::uint32_t> iteration;
};

// `folder` is empty or ends in "/". It becomes the scope of a kLooseNpy.
FileName parse_file_name(std::string_view folder, std::string_view name);

// What follows the last "/".
std::string_view without_scope(std::string_view node);

// Whether the names are equal, once the longer has lost some of its outer scopes.
bool is_same_node(std::string_view a, std::string_view b);

using dump::flatten;

}  // namespace npurig::debugger
