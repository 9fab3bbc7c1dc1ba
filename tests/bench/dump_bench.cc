// Dumps and npudump from fork to exit, beside cp on the same files. They are made in TMPDIR, which
// should be a tmpfs.
#include <benchmark/benchmark.h>

#include <filesystem>

#include "system/base/futex.h"
#include "system/format/dump_file.h"
#include "system/tensor/elements.h"
#include "system/tensor/layout.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

struct Input {
  const char* name;
  DataType type;
  Format format;
  Shape shape;  // In NCHW order, if the format has axes.
  int files = 1;
};

void write_files(const Input& input, const Folder& folder) {
  dump::TensorEntry entry{.type = input.type, .format = input.format, .shape = input.shape};
  if (input.format != Format::kNd) {
    entry.original_shape = input.shape;
    entry.shape =
        must(Layout::create({input.type, input.format, Format::kNchw, input.shape})).stored_shape();
  }
  entry.size_bytes = must(byte_size(entry.type, entry.shape));
  Bytes block(std::min<std::uint64_t>(entry.size_bytes, 1 << 20));
  fill_random(input.type, 1, block.span());
  const std::vector payloads(entry.size_bytes / block.size(), block.view());
  const std::string header = must(dump::encode_header({.op_name = "op", .outputs = {entry}}));
  for (int i = 0; i < input.files; ++i) {
    NewFile file = must(folder.new_file(fmt::format("in/Op.op.{}.2.1700000000000000", i)));
    must(dump::write_file(header, payloads, file));
    must(file.commit());
  }
}

double seconds_of(benchmark::State& state, const std::vector<std::string>& arguments) {
  const auto start = monotonic_now();
  Command command(arguments);
  if (command.finish().status != 0) state.SkipWithError("the command failed");
  return std::chrono::duration<double>(monotonic_now() - start).count();
}

// The time is that of `convert`. The counters are the best of each command; they take turns, so a
// busy machine slows them alike.
void time_input(benchmark::State& state, const Input& input) {
  const ScratchFolder scratch;
  write_files(input, scratch.open());
  const std::string npudump = built("bin/npudump");
  const std::string in = scratch.path("in");
  const std::string out = scratch.path("out");
  const auto measure = [&](const char* counter, const std::vector<std::string>& arguments) {
    const double seconds = seconds_of(state, arguments);
    std::filesystem::remove_all(out);
    double& best_ms = state.counters.try_emplace(counter, seconds * 1000).first->second.value;
    best_ms = std::min(best_ms, seconds * 1000);
    return seconds;
  };
  while (state.KeepRunning()) {
    measure("cp_ms", {"cp", "-r", in, out});
    state.SetIterationTime(
        measure("convert_ms", {npudump, "convert", in, "--out", out, "--format", "ND"}));
    measure("stats_ms", {npudump, "stats", in});
  }
}

// Sixteen UDF dumps of 64 MiB through the emulator, beside a copy of the files that they make.
void time_emulated_dumps(benchmark::State& state) {
  const ScratchFolder scratch;
  const std::string scenario = scratch.write("s.txtpb", R"(
      actor { name: "udf" side: DEVICE
              step { udf_dump { op: "op" output { dtype: FLOAT32 shape: [4096, 4096] values: 1 } } repeat: 16 } }
      expect { files { path: "dump" count: 16 } })");
  const std::string out = scratch.path("out");
  double copy_seconds = 0;
  while (state.KeepRunning()) {
    state.SetIterationTime(seconds_of(state, {built("bin/npurig"), "run", scenario, "--out", out}));
    copy_seconds += seconds_of(state, {"cp", "-r", out + "/s", out + "/copy"});
    std::filesystem::remove_all(out);
  }
  state.counters["cp_ms"] = {copy_seconds * 1000, benchmark::Counter::kAvgIterations};
}

[[maybe_unused]] const bool registered = [] {
  benchmark::RegisterBenchmark("dump/emulated_1GiB", time_emulated_dumps)
      ->UseManualTime()
      ->Iterations(3)
      ->Unit(benchmark::kMillisecond);
  for (const Input& input : {
           Input{"dump/nd_256MiB", DataType::kFloat32, Format::kNd, {8192, 8192}},
           Input{"dump/fractal_nz_64MiB", DataType::kFloat16, Format::kFractalNz, {4096, 8192}},
           Input{"dump/nc1hwc0_64MiB", DataType::kFloat16, Format::kNc1hwc0, {32, 256, 64, 64}},
           Input{"dump/2000_files_4KiB", DataType::kFloat32, Format::kNd, {1024}, 2000},
       }) {
    benchmark::RegisterBenchmark(input.name, time_input, input)
        ->UseManualTime()
        ->Iterations(10)
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace npurig::test
