// The parts of an export. Each is one file, which defines one of the functions at the end.
#pragma once

#include <algorithm>

#include "system/format/prof_reader.h"
#include "system/tools/npuprof_output.h"
#include "system/tools/npuprof_tasks.h"

namespace npurig::prof {

struct Export {
  Reader& reader;
  HostTasks tasks;
  Timeline timeline;
  Table api_statistic;
  Table op_summary;
  Table op_statistic;
  Table step_trace;
  Table task_time;
  Table stamps;
};

// A running summary of durations.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  double mean = 0;
  double squared_deviations = 0;

  void add(std::uint64_t duration) {
    ++count;
    total += duration;
    least = std::min(least, duration);
    most = std::max(most, duration);
    const double deviation = static_cast<double>(duration) - mean;
    mean += deviation / static_cast<double>(count);
    squared_deviations += deviation * (static_cast<double>(duration) - mean);
  }

  // The mean in microseconds, given how many nanoseconds a unit is.
  [[nodiscard]] double mean_us(double unit_ns) const {
    return static_cast<double>(total) * unit_ns / 1000 / static_cast<double>(count);
  }
};

void export_calls(Export& job, const Source& host);  // Also tells `tasks` about launches.
void export_stamps(Export& job, const Source& host);
void export_ops(Export& job, std::uint32_t device, const Source& source);
void export_steps(Export& job, std::uint32_t device, const Source& source);

}  // namespace npurig::prof
