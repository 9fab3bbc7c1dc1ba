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
  const Outcome outcome = Command(arguments).finish();
  if (outcome.status != 0) state.SkipWithError("the command failed");
  if (arguments[0] != "cp")
    state.counters["peak_MiB"] = static_cast<double>(outcome.peak_memory_kib) / 1024;
  return std::chrono::duration<double>(monotonic_now() - start).count();
}

// They take turns, so a busy machine slows them alike.
void time_beside_cp(benchmark::State& state, const std::vector<std::string>& command,
                    const std::string& copied, const std::string& out) {
  double copy_seconds = 0;
  while (state.KeepRunning()) {
    state.SetIterationTime(seconds_of(state, command));
    copy_seconds += seconds_of(state, {"cp", "-r", copied, out + " copy"});
    std::filesystem::remove_all(out);
    std::filesystem::remove_all(out + " copy");
  }
  state.SetLabel("`cp`");
  state.counters["peer_ms"] = {copy_seconds * 1000, benchmark::Counter::kAvgIterations};
}

void time_input(benchmark::State& state, const Input& input, const std::string& verb) {
  const ScratchFolder scratch;
  write_files(input, scratch.open());
  std::vector<std::string> command{built("bin/npudump"), verb, scratch.path("in")};
  if (verb == "convert")
    command.insert(command.end(), {"--out", scratch.path("out"), "--format", "ND"});
  time_beside_cp(state, command, scratch.path("in"), scratch.path("out"));
}

// Sixteen UDF dumps of 64 MiB through the emulator, beside a copy of the files that they make.
void time_emulated_dumps(benchmark::State& state) {
  const ScratchFolder scratch;
  const std::string scenario = scratch.write("s.txtpb", R"(
      actor { name: "udf" side: DEVICE
              step { udf_dump { op: "op" output { dtype: FLOAT32 shape: [4096, 4096] values: 1 } } repeat: 16 } }
      expect { files { path: "dump" count: 16 } })");
  const std::string out = scratch.path("out");
  time_beside_cp(state, {built("bin/npurig"), "run", scenario, "--out", out}, out + "/s", out);
}

[[maybe_unused]] const bool registered = [] {
  benchmark::RegisterBenchmark("16 UDF dumps of 64 MiB/scenario", time_emulated_dumps)
      ->UseManualTime()
      ->Iterations(3)
      ->Unit(benchmark::kMillisecond);
  for (const Input& input : {
           Input{"256 MiB ND", DataType::kFloat32, Format::kNd, {8192, 8192}},
           Input{"64 MiB FRACTAL_NZ", DataType::kFloat16, Format::kFractalNz, {4096, 8192}},
           Input{"64 MiB NC1HWC0", DataType::kFloat16, Format::kNc1hwc0, {32, 256, 64, 64}},
           Input{"2,000 dumps of 4 KiB", DataType::kFloat32, Format::kNd, {1024}, 2000},
       }) {
    for (const char* verb : {"convert", "stats"}) {
      benchmark::RegisterBenchmark(fmt::format("{}/`npudump {}`", input.name, verb).c_str(),
                                   time_input, input, verb)
          ->UseManualTime()
          ->Iterations(5)
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

}  // namespace
}  // namespace npurig::test
