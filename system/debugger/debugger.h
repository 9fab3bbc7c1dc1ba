// The offline debugger: reads the tensors of a dump, and checks watchpoints on them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "system/base/result.h"
#include "system/debugger/watchpoint.h"
#include "system/tensor/statistics.h"
#include "system/tensor/tensor.h"

namespace npurig::debugger {

constexpr std::uint32_t kInitIteration = UINT32_MAX;  // The folder "init" of a MindSpore dump.

struct Options {
  std::string net_name;  // Empty for every net or model.
  // Bounds the tensor data in private memory; 0 for no limit. A listing is not counted.
  std::uint64_t memory_limit_mib = 0;
  std::size_t threads = 0;  // 0 for one a core. There is at most one for each MiB of the limit.
  // Whether a check looks at every file of a tensor in an iteration, or else only at the newest.
  bool every_run = false;
};

struct TensorId {
  std::string node_name;
  std::uint32_t slot = 0;
  std::uint32_t iteration = 0;
  std::uint32_t rank_id = 0;
  std::uint32_t graph_id = 0;
  bool is_output = true;
};

struct TensorFacts {
  DataType type = DataType::kUndefined;
  Shape shape;
  std::uint64_t size_bytes = 0;
  std::optional<Statistics> statistics;  // From read_statistics, unless the type is opaque.
  Bytes data;                            // From read_tensors.
};

// Nothing if the tensor was not dumped.
using TensorAnswer = Result<std::optional<TensorFacts>>;

// A watchpoint hit a tensor, or else error_code says why it could not be judged.
struct Hit {
  TensorId tensor;  // With the name that the watchpoint gave, or the dump's for "*".
  std::uint32_t watchpoint_id = 0;
  Condition condition = Condition::kHasNan;
  std::vector<Parameter> parameters;
  std::uint32_t error_code = 0;  // Of ErrorBit.
  std::uint64_t nan_count = 0;
  std::uint64_t inf_count = 0;
  std::string path;
  std::uint64_t time = 0;  // In microseconds. For TDT, the file's number in the sequence.
};

struct Report {
  std::vector<Hit> hits;  // By iteration and then by time, whatever the number of threads.
  std::vector<std::string> errors;  // A bad file is named here, and the check goes on.
  std::uint64_t watched_tensors = 0;
  std::set<std::uint32_t> judging_watchpoints;  // Those that could be held against some tensor.
};

using IterationFilter = std::function<bool(std::uint32_t)>;

// A part of a dump.
struct Selection {
  IterationFilter iterations;  // Empty for all.
  std::string node = "*";
};

// It keeps nothing of the dump between calls, so the dump may grow, and it never writes there.
// Large files are mapped: one that shrinks during a call raises SIGBUS. The const functions may run
// at the same time as each other.
class Debugger {
 public:
  // `root` is a folder at any level of a dump, or one file. Fails if it cannot be read.
  static Result<Debugger> open(std::string root, Options options = {});

  Result<> add_watchpoint(std::uint32_t id, Watchpoint watchpoint);  // Replaces one with that id.
  void remove_watchpoint(std::uint32_t id);                          // It need not exist.

  // At kInitIteration only kInit is checked, and at any other it is not. A tensor without numbers
  // is passed over, unless `error_on_no_value`.
  [[nodiscard]] Result<Report> check(std::uint32_t iteration, bool error_on_no_value = false) const;

  // The iterations that `wanted` accepts, or all, from one listing. Constants are checked once, and
  // every condition applies to init.
  [[nodiscard]] Result<Report> check_all(const IterationFilter& wanted = {}) const;

  // The NaN or Inf outputs of the earliest op with no such input in the dump. If there is no such
  // op, the earliest input with one. The watchpoints play no part.
  [[nodiscard]] Result<Report> first_non_finite(const IterationFilter& wanted = {}) const;

  // Of the latest check, from 0 to 100. Any thread may ask at any time.
  [[nodiscard]] double progress() const;

  // One answer for each id, from one listing. read_tensors fails for each tensor that would bring
  // the sum of its answers above the memory limit. read_base looks only at headers.
  [[nodiscard]] std::vector<TensorAnswer> read_tensors(std::span<const TensorId> ids) const;
  [[nodiscard]] std::vector<TensorAnswer> read_base(std::span<const TensorId> ids) const;
  [[nodiscard]] std::vector<TensorAnswer> read_statistics(std::span<const TensorId> ids) const;

 private:
  Debugger(std::string root, Options options);

  std::string root_;
  Options options_;  // `threads` is not 0.
  std::map<std::uint32_t, Watchpoint> watchpoints_;
  std::unique_ptr<std::atomic<double>> progress_;
};

}  // namespace npurig::debugger
