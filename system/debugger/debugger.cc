#include "system/debugger/debugger.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "system/base/parallel.h"
#include "system/base/text.h"
#include "system/debugger/check.h"
#include "system/debugger/measure.h"
#include "system/debugger/tensor_file.h"

namespace npurig::debugger {
namespace {

// Adds to what the header has said of a tensor.
using Filler = std::function<Result<>(TensorReader&, TensorFacts&)>;

Position position_of(const TensorId& id) {
  Position position{.rank = id.rank_id, .graph = id.graph_id};
  if (without_scope(id.node_name).starts_with("Default--data-")) {
    position.stage = Stage::kConstants;
  } else if (id.iteration == kInitIteration) {
    position.stage = Stage::kInit;
  } else {
    position.iteration = id.iteration;
  }
  return position;
}

TensorAnswer read_one(const NodeIndex& index, const TensorId& id, const Filler& fill) {
  const SlotId slot{.is_output = id.is_output, .index = id.slot};
  NPURIG_ASSIGN(const std::optional file, find_tensor(index, position_of(id), id.node_name, slot));
  if (!file) return std::nullopt;
  NPURIG_ASSIGN(TensorReader reader, file->read(slot));
  TensorFacts facts{
      .type = reader.type(), .shape = reader.shape(), .size_bytes = reader.size_bytes()};
  if (const Result<> filled = fill(reader, facts); !filled) {
    return fail_in(quote(id.node_name), filled.error());
  }
  return facts;
}

std::vector<TensorAnswer> read_each(const std::string& root, const std::string& net,
                                    std::span<const TensorId> ids, std::size_t threads,
                                    const Filler& fill) {
  std::set<std::pair<Stage, std::uint32_t>> wanted;
  for (const TensorId& id : ids) wanted.emplace(position_of(id).stage, position_of(id).iteration);
  const Result<Catalog> catalog = Catalog::list(root, net, [&](const Place& folder) {
    return wanted.contains({folder.stage, folder.iteration});
  });
  std::vector<TensorAnswer> answers(ids.size());
  if (!catalog) {
    for (TensorAnswer& answer : answers) answer = Failure(catalog.error());
    return answers;
  }
  const NodeIndex index(*catalog);
  in_parallel(ids.size(), threads, [&](std::size_t i) {
    answers[i] = read_one(index, ids[i], fill);
    // It may be in what could not be listed.
    if (answers[i] && !*answers[i] && !catalog->errors.empty()) {
      answers[i] = fail("{}", catalog->errors.front());
    }
  });
  return answers;
}

auto op_of(const Hit& hit) {
  const TensorId& id = hit.tensor;
  return std::tie(id.iteration, id.rank_id, id.graph_id, id.node_name);
}

// Requires: the hits are in order, and all are for NaN or Inf.
std::vector<Hit> first_cause(const std::vector<Hit>& hits) {
  std::map<decltype(op_of(hits[0])), std::uint64_t> first_bad_input;
  for (const Hit& hit : hits) {
    if (!hit.tensor.is_output) first_bad_input.emplace(op_of(hit), hit.time);
  }
  auto first = std::ranges::find_if(hits, [&](const Hit& hit) {
    const auto input = first_bad_input.find(op_of(hit));
    return hit.tensor.is_output && (input == first_bad_input.end() || input->second > hit.time);
  });
  if (first == hits.end())
    first = std::ranges::find_if(hits, [](const Hit& hit) { return !hit.tensor.is_output; });
  std::vector<Hit> cause;
  for (auto at = first; at != hits.end() && op_of(*at) == op_of(*first); ++at) {
    if (at->tensor.is_output != first->tensor.is_output) break;
    if (at != first && at->tensor.slot <= cause.back().tensor.slot) break;  // The op's next run.
    cause.push_back(*at);
  }
  return cause;
}

}  // namespace

Debugger::Debugger(std::string root, Options options)
    : root_(std::move(root)),
      options_(std::move(options)),
      progress_(std::make_unique<std::atomic<double>>(0)) {}

Result<Debugger> Debugger::open(std::string root, Options options) {
  const std::string action = "cannot read " + quote(root);
  if (access(root.c_str(), R_OK) != 0) return fail_errno(action);
  if (options.threads == 0) options.threads = usable_cores().size();
  // A thread holds two small files, or a piece of each of two large ones: less than 1 MiB.
  if (options.memory_limit_mib != 0) {
    options.threads = std::min(options.threads, options.memory_limit_mib);
  }
  return Debugger(std::move(root), std::move(options));
}

Result<> Debugger::add_watchpoint(std::uint32_t id, Watchpoint watchpoint) {
  if (const Result<> valid = validate(watchpoint); !valid) {
    return fail_in(fmt::format("watchpoint {}", id), valid.error());
  }
  for (Parameter& parameter : watchpoint.parameters) {
    parameter.hit = false;
    parameter.actual_value.reset();
  }
  watchpoints_[id] = std::move(watchpoint);
  return {};
}

void Debugger::remove_watchpoint(std::uint32_t id) { watchpoints_.erase(id); }

Result<Report> Debugger::check(std::uint32_t iteration, bool error_on_no_value) const {
  return run_check({.root = root_,
                    .options = options_,
                    .watchpoints = watchpoints_,
                    .progress = *progress_,
                    .iteration = iteration,
                    .error_on_no_value = error_on_no_value});
}

Result<Report> Debugger::check_all(const IterationFilter& wanted) const {
  return run_check({.root = root_,
                    .options = options_,
                    .watchpoints = watchpoints_,
                    .progress = *progress_,
                    .wanted = wanted});
}

Result<Report> Debugger::first_non_finite(const IterationFilter& wanted) const {
  Options options = options_;
  options.every_run = true;
  const std::map<std::uint32_t, Watchpoint> everything = {
      {0, {.condition = Condition::kGeneralOverflow, .nodes = {{.is_output = false}, {}}}}};
  NPURIG_ASSIGN(Report report, run_check({.root = root_,
                                          .options = options,
                                          .watchpoints = everything,
                                          .progress = *progress_,
                                          .wanted = wanted}));
  report.hits = first_cause(report.hits);
  return report;
}

double Debugger::progress() const { return *progress_; }

std::vector<TensorAnswer> Debugger::read_tensors(std::span<const TensorId> ids) const {
  const std::uint64_t limit_mib = options_.memory_limit_mib;
  std::uint64_t left_bytes = limit_mib == 0 || limit_mib >> 44 != 0 ? UINT64_MAX : limit_mib << 20;
  const auto copy = [&](TensorReader& reader, TensorFacts& facts) -> Result<> {
    if (facts.size_bytes > left_bytes) {
      return fail("it has {}, and {} are left of the memory limit of {} MiB",
                  count_of(facts.size_bytes, "byte"), left_bytes, limit_mib);
    }
    left_bytes -= facts.size_bytes;
    facts.data = Bytes(facts.size_bytes);
    std::byte* end = facts.data.data();
    for (ByteView piece = reader.next(); !piece.empty(); piece = reader.next()) {
      end = copy_bytes(piece, end);
    }
    return {};
  };
  // On one thread, the order of the ids decides which tensors fit.
  return read_each(root_, options_.net_name, ids, 1, copy);
}

std::vector<TensorAnswer> Debugger::read_base(std::span<const TensorId> ids) const {
  return read_each(root_, options_.net_name, ids, options_.threads,
                   [](TensorReader&, TensorFacts&) { return Result<>(); });
}

std::vector<TensorAnswer> Debugger::read_statistics(std::span<const TensorId> ids) const {
  const auto summarise = [](TensorReader& reader, TensorFacts& facts) -> Result<> {
    if (info(facts.type).kind == TypeKind::kOpaque) return {};
    Measures measures;
    measure(reader, nullptr, measures);
    facts.statistics = measures.statistics;
    return {};
  };
  return read_each(root_, options_.net_name, ids, options_.threads, summarise);
}

}  // namespace npurig::debugger
