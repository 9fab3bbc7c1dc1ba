#include "system/debugger/check.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "system/base/parallel.h"
#include "system/debugger/history.h"
#include "system/debugger/inventory.h"
#include "system/debugger/judge.h"

namespace npurig::debugger {
namespace {

// One node of one watchpoint.
struct Watch {
  std::uint32_t id = 0;
  const Watchpoint* watchpoint = nullptr;
  const WatchedNode* node = nullptr;

  [[nodiscard]] bool is_wildcard() const { return node->name == "*"; }
};

// A tensor that some watchpoint covers.
struct Watched : FoundTensor {
  std::vector<Hit> hits;
  std::vector<std::uint32_t> judging_watchpoints;
};

// The work on one file.
struct Job {
  const ListedFile* file = nullptr;
  History::Previous previous;
  std::vector<Watched> tensors;
  std::vector<std::string> errors;
};

bool allows(const std::optional<std::vector<std::uint32_t>>& ids, std::uint32_t id) {
  return !ids || std::ranges::find(*ids, id) != ids->end();
}

class Check {
 public:
  explicit Check(const CheckRequest& request) : request_(request) {
    for (const auto& [id, watchpoint] : request.watchpoints) {
      wants_previous_ |= needs_previous(watchpoint.condition);
      wants_overflow_ |= watchpoint.condition == Condition::kIsOverflow;
      for (const WatchedNode& node : watchpoint.nodes) {
        const Watch watch{.id = id, .watchpoint = &watchpoint, .node = &node};
        (watch.is_wildcard() ? wildcards_ : named_[flatten(without_scope(node.name))])
            .push_back(watch);
      }
    }
  }

  Result<Report> run() {
    request_.progress = 0;
    NPURIG_ASSIGN(const Catalog catalog,
                  Catalog::list(request_.root, request_.options.net_name,
                                [&](const Place& folder) { return lists(folder); }));
    if (wants_previous_) index_.emplace(catalog);
    std::vector<Job> jobs = plan(catalog);
    std::atomic<std::size_t> done = 0;
    in_parallel(jobs.size(), request_.options.threads, [&](std::size_t i) {
      check_file(jobs[i]);
      const double now = 100 * static_cast<double>(++done) / static_cast<double>(jobs.size());
      // Another thread may have finished a later file meanwhile.
      for (double seen = 0; seen < now && !request_.progress.compare_exchange_weak(seen, now);) {
      }
    });
    request_.progress = 100;
    Report report = gather(jobs);
    report.errors.insert(report.errors.begin(), history_.errors.begin(), history_.errors.end());
    report.errors.insert(report.errors.begin(), catalog.errors.begin(), catalog.errors.end());
    return report;
  }

 private:
  // Whether the tensors of such a place are to be checked.
  [[nodiscard]] bool covers(Stage stage, std::uint32_t iteration) const {
    if (stage == Stage::kConstants) return request_.iteration != kInitIteration;
    if (stage == Stage::kInit) iteration = kInitIteration;
    if (request_.iteration) return iteration == *request_.iteration;
    return !request_.wanted || request_.wanted(iteration);
  }

  bool lists(const Place& folder) {
    if (covers(folder.stage, folder.iteration)) return true;
    if (!wants_previous_ || !folder.graph || request_.iteration == kInitIteration) return false;
    return !request_.iteration ||
           history_.before(folder, *request_.iteration).iteration == folder.iteration;
  }

  std::vector<Job> plan(const Catalog& catalog) {
    std::vector<Job> jobs;
    for (const ListedFile& file : catalog.files) {
      const Position& position = file.position;
      if (!covers(position.stage, position.iteration)) continue;
      if (file.name.kind == FileKind::kOverflow) {
        const std::optional task = wants_overflow_ ? overflowed_task(file) : std::nullopt;
        if (task) overflows_.insert(overflow_key(position, file.folder->graph, *task));
      } else if (may_be_watched(file)) {
        jobs.push_back({.file = &file});
        if (wants_previous_ && position.stage == Stage::kIteration) {
          jobs.back().previous = history_.before(*file.folder, position.iteration);
        }
      }
    }
    return jobs;
  }

  // Rank, iteration, graph or -1 for all, task and stream.
  using OverflowKey = std::array<std::uint64_t, 5>;
  static OverflowKey overflow_key(const Position& position, std::optional<std::uint64_t> graph,
                                  const dump::TaskId& task) {
    return {position.rank, position.iteration, graph.value_or(UINT64_MAX), task.task, task.stream};
  }

  [[nodiscard]] bool has_overflowed(const ListedFile& file) const {
    const auto& task = file.name.task;
    return task && (overflows_.contains(overflow_key(file.position, file.position.graph, *task)) ||
                    overflows_.contains(overflow_key(file.position, std::nullopt, *task)));
  }

  [[nodiscard]] bool applies(const Watch& watch, const Position& position) const {
    const bool is_init = position.stage == Stage::kInit;
    if (watch.watchpoint->condition == Condition::kInit ? !is_init
                                                        : is_init && request_.iteration) {
      return false;
    }
    return allows(watch.node->rank_ids, position.rank) &&
           allows(watch.node->graph_ids, position.graph);
  }

  // By its path alone, so that no other file is opened.
  [[nodiscard]] bool may_be_watched(const ListedFile& file) const {
    const bool is_raw = file.name.kind == FileKind::kRaw;
    if (is_raw && file.name.node.empty()) return true;
    const auto fits = [&](const Watch& watch) {
      return applies(watch, file.position) &&
             (is_raw || (watch.node->is_output == file.name.is_output &&
                         (watch.is_wildcard() || is_same_node(watch.node->name, file.name.node))));
    };
    if (std::ranges::any_of(wildcards_, fits)) return true;
    const std::string flat = flatten(file.name.node);
    for (std::size_t start = 0; start < flat.size(); ++start) {
      if (start > 0 && flat[start - 1] != '_') continue;
      const auto found = named_.find(flat.substr(start));
      if (found != named_.end() && std::ranges::any_of(found->second, fits)) return true;
    }
    return false;
  }

  // At most one for each watchpoint and reported name.
  [[nodiscard]] std::vector<Watch> watches_of(const Watched& tensor) const {
    std::vector<Watch> watches;
    const auto add = [&](const Watch& watch) {
      const auto repeats = [&](const Watch& other) {
        return other.id == watch.id &&
               (watch.is_wildcard() || other.node->name == watch.node->name);
      };
      if (watch.node->is_output == tensor.slot.is_output && applies(watch, tensor.file->position) &&
          (watch.is_wildcard() || is_same_node(watch.node->name, tensor.node)) &&
          std::ranges::none_of(watches, repeats)) {
        watches.push_back(watch);
      }
    };
    if (!named_.empty()) {
      const auto found = named_.find(flatten(without_scope(tensor.node)));
      if (found != named_.end()) std::ranges::for_each(found->second, add);
    }
    std::ranges::for_each(wildcards_, add);
    return watches;
  }

  void check_file(Job& job) const {
    const Result<TensorFile> file = TensorFile::open(*job.file);
    if (!file) return job.errors.push_back(file.error().message);
    for (const SlotId slot : file->slots()) {
      Watched tensor{{.file = job.file, .node = file->node(), .slot = slot, .time = file->time()}};
      const std::vector watches = watches_of(tensor);
      if (watches.empty()) continue;
      Result<TensorReader> reader = file->read(slot);
      if (reader) check_tensor(job, *reader, watches, tensor);
      if (!reader) job.errors.push_back(reader.error().message);
      job.tensors.push_back(std::move(tensor));
    }
  }

  Measures measure_for(Job& job, TensorReader& reader, const std::vector<Watch>& watches,
                       const Watched& tensor) const {
    Measures measures;
    bool reads_values = false;
    bool reads_previous = false;
    for (const Watch& watch : watches) {
      request_quantities(*watch.watchpoint, measures);
      reads_values |= watch.watchpoint->condition != Condition::kIsOverflow;
      reads_previous |= needs_previous(watch.watchpoint->condition);
    }
    Result<std::optional<TensorFile>> file;
    if (reads_previous && job.previous.iteration) {
      Position position = job.file->position;
      position.iteration = *job.previous.iteration;
      file = find_tensor(*index_, position, tensor.node, tensor.slot, job.file->folder.get());
      if (!file) job.errors.push_back(file.error().message);
    }
    std::optional<TensorReader> previous;
    if (file && *file) {
      Result<TensorReader> opened = (*file)->read(tensor.slot);
      if (!opened) job.errors.push_back(opened.error().message);
      if (opened) previous = *std::move(opened);
    }
    if (reads_values) measure(reader, previous ? &*previous : nullptr, measures);
    return measures;
  }

  void check_tensor(Job& job, TensorReader& reader, const std::vector<Watch>& watches,
                    Watched& tensor) const {
    const bool has_numbers = reader.number_count() > 0;
    const Measures measures = has_numbers ? measure_for(job, reader, watches, tensor) : Measures{};
    const Position& position = job.file->position;
    const std::uint32_t iteration = request_.iteration.value_or(
        position.stage == Stage::kInit ? kInitIteration : position.iteration);
    for (const Watch& watch : watches) {
      const Condition condition = watch.watchpoint->condition;
      Verdict verdict;
      if (condition == Condition::kIsOverflow && reader.size_bytes() > 0) {
        verdict.hit = has_overflowed(*job.file);
      } else if (has_numbers) {
        verdict = judge(*watch.watchpoint, measures);
      } else if (request_.error_on_no_value) {
        verdict.error_code = kNoValue;
      }
      if ((verdict.error_code & kNoPrevious) != 0 && job.previous.lacks_file) {
        verdict.error_code ^= kNoPrevious | kNoHistory;
      }
      if (condition == Condition::kIsOverflow
              ? job.file->name.task.has_value()
              : has_numbers && !lacks_previous(verdict.error_code)) {
        tensor.judging_watchpoints.push_back(watch.id);
      }
      if (!verdict.hit && verdict.error_code == 0) continue;
      tensor.hits.push_back(
          {.tensor = {.node_name = watch.is_wildcard() ? tensor.node : watch.node->name,
                      .slot = tensor.slot.index,
                      .iteration = iteration,
                      .rank_id = position.rank,
                      .graph_id = position.graph,
                      .is_output = tensor.slot.is_output},
           .watchpoint_id = watch.id,
           .condition = condition,
           .parameters = std::move(verdict.parameters),
           .error_code = verdict.error_code,
           .nan_count = measures.statistics.nan,
           .inf_count =
               measures.statistics.positive_infinity + measures.statistics.negative_infinity,
           .path = job.file->path,
           .time = tensor.time});
    }
  }

  Report gather(std::vector<Job>& jobs) const {
    Report report;
    std::vector<Watched*> tensors;
    for (Job& job : jobs) {
      for (Watched& tensor : job.tensors) tensors.push_back(&tensor);
      for (std::string& error : job.errors) report.errors.push_back(std::move(error));
    }
    // A bad file is met again by each tensor that has it as its previous one.
    std::ranges::sort(report.errors);
    report.errors.erase(std::ranges::unique(report.errors).begin(), report.errors.end());

    mark_superseded(std::vector<FoundTensor*>(tensors.begin(), tensors.end()),
                    request_.options.every_run);
    std::erase_if(tensors, [](const Watched* tensor) { return tensor->is_superseded; });
    if (request_.wanted && are_all_constants(tensors)) tensors.clear();
    report.watched_tensors = tensors.size();
    for (const Watched* tensor : tensors)
      report.judging_watchpoints.insert(tensor->judging_watchpoints.begin(),
                                        tensor->judging_watchpoints.end());
    std::erase_if(tensors, [](const Watched* tensor) { return tensor->hits.empty(); });
    std::ranges::sort(tensors, {}, &Watched::order);
    for (Watched* tensor : tensors)
      std::ranges::move(tensor->hits, std::back_inserter(report.hits));
    return report;
  }

  const CheckRequest& request_;
  std::vector<Watch> wildcards_;
  std::unordered_map<std::string, std::vector<Watch>> named_;  // By flattened name without scope.
  bool wants_previous_ = false;
  bool wants_overflow_ = false;
  History history_;
  std::optional<NodeIndex> index_;
  std::set<OverflowKey> overflows_;
};

}  // namespace

Result<Report> run_check(const CheckRequest& request) { return Check(request).run(); }

}  // namespace npurig::debugger
