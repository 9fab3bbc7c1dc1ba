// How a benchmark tells table.py of its peer. A benchmark's name is "work/interface".
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

namespace npurig::bench {

// The peer's time is the best of three rounds, in each of which `work` is done `count` times.
template <class Work>
void time_peer(benchmark::State& state, const char* name, std::int64_t count, Work work) {
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < count; ++i) work();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  state.SetLabel(name);
  state.counters["peer_ms"] = best.count() / static_cast<double>(count);
}

}  // namespace npurig::bench
