// What the host knows about the tasks that it gave to the devices. No id joins the records of one
// op: they belong together because one thread wrote them during one call named "launch".
#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "system/format/prof_reader.h"

namespace npurig::prof {

// A call of the host. Here and below, times are the host's stamps.
struct HostSpan {
  std::uint32_t thread = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t item = 0;
  std::uint64_t connection = 0;  // The number of its record.
};

struct HostTask {
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  std::uint32_t thread = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;  // As much of the id as a device records.
  Lifetime lifetime = Lifetime::kAging;
  std::uint64_t time = 0;
  std::uint64_t type = 0;
  std::uint64_t kernel_name = 0;
  std::uint64_t model = kNoModel;
  std::uint64_t model_ticks = kNever;  // The length of the span that `model` comes from.
  HostSpan launch{.end = kNever};

  [[nodiscard]] bool launched() const { return launch.end != kNever; }
};

struct HostOp {
  std::uint32_t thread = 0;
  std::uint32_t core_type = 0;
  std::uint64_t time = 0;
  std::uint64_t name = 0;
  std::uint64_t type = 0;
  std::uint16_t blocks = 0;
  std::uint16_t mix_ratio = 0;
  bool hf32 = false;
};

// Memory grows with the number of tasks, and not with the number of calls.
class HostTasks {
 public:
  explicit HostTasks(Reader& reader);

  // Each claims the tasks inside the span, unless a shorter span has. Call them before find().
  void add_launch(const HostSpan& launch);
  void add_model_span(const HostSpan& span);

  // Ids wrap, and the tasks of a static graph run many times. So this is the last task with these
  // ids that the host gave out by `begin_ns`, or else the first. Null if there is none.
  [[nodiscard]] const HostTask* find(std::uint32_t device, std::uint32_t stream, std::uint16_t task,
                                     std::uint64_t begin_ns) const;

  // Null if the task's launch has no description.
  [[nodiscard]] const HostOp* op_of(const HostTask& task) const;
  [[nodiscard]] std::vector<TensorEntry> tensors_of(const HostTask& task,
                                                    std::uint64_t op_name) const;

 private:
  struct Tensors {
    std::uint32_t thread;
    std::uint64_t time;
    std::uint64_t order;
    std::uint64_t op_name;
    const std::string* entries;  // A key of `tensor_lists_`.
  };

  Clock clock_;
  std::vector<HostTask> tasks_;  // These three are sorted by thread and time.
  std::vector<HostOp> ops_;
  std::vector<Tensors> tensors_;
  std::vector<std::pair<std::uint64_t, const HostTask*>> by_id_;  // Sorted by id and time.
  std::unordered_set<std::string> tensor_lists_;  // Every step repeats the same few.
};

}  // namespace npurig::prof
