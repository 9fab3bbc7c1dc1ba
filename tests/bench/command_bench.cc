// Whole commands, from fork to exit, beside a program that does nothing.
#include <benchmark/benchmark.h>

#include "system/base/futex.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

void time_command(benchmark::State& state, const std::vector<std::string>& arguments) {
  long peak_memory_kib = 0;
  while (state.KeepRunning()) {
    const auto start = monotonic_now();
    Command command(arguments);
    const Outcome outcome = command.finish();
    state.SetIterationTime(std::chrono::duration<double>(monotonic_now() - start).count());
    peak_memory_kib = std::max(peak_memory_kib, outcome.peak_memory_kib);
    if (outcome.status != 0) state.SkipWithError("the command failed");
  }
  state.counters["peak_MiB"] = static_cast<double>(peak_memory_kib) / 1024;
}

void add(const char* name, const std::vector<std::string>& arguments) {
  benchmark::RegisterBenchmark(name, time_command, arguments)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  const std::string npurig = built("bin/npurig");
  add("command/true", {"true"});
  add("command/exec_true", {npurig, "exec", "--", "true"});
  add("command/run_sliced_tensor",
      {npurig, "run", source("scenarios/suite/tdt/sliced_through_full_queue.txtpb")});
  add("command/run_one_hour_time_out",
      {npurig, "run", source("scenarios/suite/dump/reply_lost.txtpb")});
  add("command/run_suite", {npurig, "run", source("scenarios/suite")});
  return true;
}();

}  // namespace
}  // namespace npurig::test
