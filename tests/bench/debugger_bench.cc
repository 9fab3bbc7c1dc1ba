// A check of one watchpoint over files in the page cache, beside reading them.
#include <benchmark/benchmark.h>

#include "system/debugger/debugger.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"
#include "tests/bench/peer.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

void time_check(benchmark::State& state, int files, std::size_t threads) {
  const ScratchFolder scratch;
  const Folder folder = scratch.open();
  const DataType type = DataType::kFloat32;
  const Shape shape = {256};
  Bytes data(must(byte_size(type, shape)));
  fill_random(type, 1, data.span());
  std::vector<std::string> paths;
  for (int i = 0; i < files; ++i) {
    const std::string name = fmt::format("rank_0/Net/0/0/Op.op{0}.0.0.{0}.output.0.ND.npy", i);
    NewFile file = must(folder.new_file(name));
    must(write_npy({type, shape, data.view()}, file));
    must(file.commit());
    paths.push_back(scratch.path(name));
  }
  auto session = must(debugger::Debugger::open(scratch.path(), {.threads = threads}));
  must(session.add_watchpoint(0, {.nodes = {debugger::WatchedNode{}}}));
  while (state.KeepRunning()) {
    if (must(session.check(0)).watched_tensors != paths.size()) state.SkipWithError("files missed");
  }
  bench::time_peer(state, "reading the files", 1, [&] {
    for (const std::string& path : paths) must(read_file(path, UINT64_MAX));
  });
}

[[maybe_unused]] const bool registered = [] {
  const auto add = [](const char* name, int files, std::size_t threads) {
    benchmark::RegisterBenchmark(name, time_check, files, threads)
        ->Iterations(5)
        ->Unit(benchmark::kMillisecond);
  };
  add("Watchpoint, 10,000 files of 1 KiB/C++", 10'000, 0);
  add("Watchpoint, 100,000 files of 1 KiB/C++", 100'000, 0);
  add("Watchpoint, 100,000 files of 1 KiB/C++, one thread", 100'000, 1);
  return true;
}();

}  // namespace
}  // namespace npurig::test
