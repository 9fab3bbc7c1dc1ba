// npuprof export from fork to exit. The files are made in TMPDIR, which needs 1.5 GB.
#include <benchmark/benchmark.h>

#include <filesystem>

#include "system/base/futex.h"
#include "tests/bench/peer.h"
#include "tests/support/command.h"
#include "tests/system/tools/sample_profile.h"

namespace npurig::test {
namespace {

void write_calls(SampleProfile& profile, std::uint32_t count) {
  for (std::uint32_t type = 0; type < 16; ++type) {
    profile.writer().name_type(prof::kAclLevel, 0x30001 + type, fmt::format("aclrtCall{}", type));
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    profile.thread = SampleProfile::kPid + i % 4;
    profile.call(10ULL * i + 1, 10ULL * i + 2 + i % 7, 0x30001 + i % 16);
  }
}

// Steps of 100 ops, in turn on two devices.
void write_ops(SampleProfile& profile, std::uint32_t count) {
  for (std::uint32_t step = 0; step < count / 100; ++step) {
    const std::uint64_t begin_us = 2000ULL * step + 1;
    const std::uint32_t device = step % 2;
    profile.model_event(begin_us, device, step / 2 + 1);
    profile.mark(begin_us + 1, device, device, 0, step / 2 + 1);
    for (std::uint32_t i = 0; i < 100; ++i) {
      const SampleOp op{.name = fmt::format("Default/network/op{}", i),
                        .type = fmt::format("Type{}", i % 10),
                        .device = device,
                        .task = step / 2 * 100 + i,
                        .tensors = {{0, 0, 1, {8, 3, 224, i + 1}}, {1, 2, 0, {8, i + 1}}}};
      profile.launch(begin_us + 10 * i + 1, op);
      profile.run(begin_us + 15 * i + 20, begin_us + 15 * i + 21 + (i + step) % 13, op);
    }
    profile.model_event(begin_us + 1100, device, step / 2 + 1);
    profile.mark(begin_us + 1900, device, device, 1, step / 2 + 1);
  }
}

void time_export(benchmark::State& state, void (*write)(SampleProfile&, std::uint32_t)) {
  const ScratchFolder scratch;
  SampleProfile profile(scratch.open(), {0, 1});
  write(profile, static_cast<std::uint32_t>(state.range(0)));
  const std::string input = profile.finish();
  while (state.KeepRunning()) {
    std::filesystem::remove_all(scratch.path("out"));
    const auto start = monotonic_now();
    const Outcome outcome =
        Command({built("bin/npuprof"), "export", input, "--out", scratch.path("out")}).finish();
    state.SetIterationTime(std::chrono::duration<double>(monotonic_now() - start).count());
    if (outcome.status != 0 || !outcome.err.empty()) state.SkipWithError("the export failed");
    state.counters["peak_MiB"] = static_cast<double>(outcome.peak_memory_kib) / 1024;
  }
  bench::time_peer(state, "`cp` of its output", 1, [&] {
    Command({"cp", "-rT", scratch.path("out"), scratch.path("copy")}).finish();
  });
}

[[maybe_unused]] const bool registered = [] {
  const auto add = [](const char* name, auto* write) {
    return benchmark::RegisterBenchmark(name, time_export, write)
        ->UseManualTime()
        ->Iterations(3)
        ->Unit(benchmark::kMillisecond);
  };
  add("500,000 calls/`npuprof export`", write_calls)->Arg(500'000);
  add("5,000,000 calls/`npuprof export`", write_calls)->Arg(5'000'000);
  add("50,000 ops/`npuprof export`", write_ops)->Arg(50'000);
  add("500,000 ops/`npuprof export`", write_ops)->Arg(500'000);
  return true;
}();

}  // namespace
}  // namespace npurig::test
