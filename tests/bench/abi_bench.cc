// Calls through the drop-in libraries, beside memcpy. It runs under `npurig exec`.
#include <benchmark/benchmark.h>

#include <cstring>

#include <vector>

#include "acl/acl.h"
#include "acl/acl_prof.h"
#include "acl/acl_tdt_queue.h"
#include "mmpa/mmpa_api.h"
#include "profiling/aprof_pub.h"
#include "tests/bench/peer.h"

namespace {

class Queue {
 public:
  Queue() {
    aclrtSetDevice(0);
    acltdtCreateQueue(nullptr, &id_);
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    acltdtDestroyQueue(id_);
    aclrtResetDevice(0);
  }

  [[nodiscard]] bool send(const std::vector<char>& data) const {
    return acltdtEnqueueData(id_, data.data(), data.size(), nullptr, 0, -1, 0) == ACL_SUCCESS;
  }

  [[nodiscard]] bool receive(std::vector<char>& data) const {
    std::size_t length = 0;
    return acltdtDequeueData(id_, data.data(), data.size(), &length, nullptr, 0, -1) == ACL_SUCCESS;
  }

 private:
  std::uint32_t id_ = 0;
};

void time_memcpy(benchmark::State& state, const char* name, int copies) {
  const std::vector<char> source(state.range(0), 1);
  std::vector<char> target(source.size());
  npurig::bench::time_peer(state, name, state.iterations(), [&] {
    for (int i = 0; i < copies; ++i) {
      std::memcpy(target.data(), source.data(), source.size());
      benchmark::ClobberMemory();
    }
  });
}

void copy_to_device(benchmark::State& state) {
  const std::vector<char> source(state.range(0), 1);
  void* target = nullptr;
  aclrtSetDevice(0);
  aclrtMalloc(&target, source.size(), ACL_MEM_MALLOC_HUGE_FIRST);
  while (state.KeepRunning()) {
    if (aclrtMemcpy(target, source.size(), source.data(), source.size(),
                    ACL_MEMCPY_HOST_TO_DEVICE) != ACL_SUCCESS) {
      state.SkipWithError("the copy failed");
    }
  }
  time_memcpy(state, "memcpy", 1);
  aclrtFree(target);
  aclrtResetDevice(0);
}

void in_and_out(benchmark::State& state) {
  const Queue queue;
  std::vector<char> data(state.range(0), 1);
  while (state.KeepRunning()) {
    if (!queue.send(data) || !queue.receive(data)) state.SkipWithError("a call failed");
  }
  time_memcpy(state, "two memcpy", 2);
}

// With an argument of 1, profiling is on and writes below the run's output folder.
void report_call(benchmark::State& state) {
  const std::string folder = std::getenv("NPURIG_OUT");  // NOLINT(concurrency-mt-unsafe)
  const MsprofApi record{.level = MSPROF_REPORT_NODE_LEVEL, .beginTime = 1, .endTime = 2};
  if (state.range(0) != 0) {
    aclprofInit(folder.c_str(), folder.size());
    aclprofStart(nullptr);
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(MsprofReportApi(1, &record));
  npurig::bench::time_peer(state, "an empty call", state.iterations(),
                           [] { mmAccess2(nullptr, 0); });
  if (state.range(0) == 0) return;
  aclprofStop(nullptr);
  aclprofFinalize();
}

constexpr int kSmall = 64;
constexpr int kLarge = 16 << 20;
BENCHMARK(report_call)
    ->Name("A report, profiling off/`MsprofReportApi`")
    ->Arg(0)
    ->Iterations(2'000'000);
BENCHMARK(report_call)
    ->Name("A report, written to files/`MsprofReportApi`")
    ->Arg(1)
    ->Iterations(2'000'000);
BENCHMARK(copy_to_device)->Name("Copy, 64 B/`aclrtMemcpy`")->Arg(kSmall);
BENCHMARK(copy_to_device)->Name("Copy, 16 MiB/`aclrtMemcpy`")->Arg(kLarge);
BENCHMARK(in_and_out)->Name("In and out, 64 B/ACL queue")->Arg(kSmall);
BENCHMARK(in_and_out)->Name("In and out, 16 MiB/ACL queue")->Arg(kLarge);

}  // namespace
