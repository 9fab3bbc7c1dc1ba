// Calls through the drop-in libraries, beside memcpy. It runs under `npurig exec`.
#include <benchmark/benchmark.h>

#include <array>
#include <cstring>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "acl/acl_prof.h"
#include "acl/acl_tdt_queue.h"
#include "mmpa/mmpa_api.h"
#include "profiling/aprof_pub.h"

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

void plain_memcpy(benchmark::State& state) {
  const std::vector<char> source(state.range(0), 1);
  std::vector<char> target(source.size());
  while (state.KeepRunning()) {
    std::memcpy(target.data(), source.data(), source.size());
    benchmark::ClobberMemory();
  }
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
  aclrtFree(target);
  aclrtResetDevice(0);
}

void in_and_out(benchmark::State& state) {
  const Queue queue;
  std::vector<char> data(state.range(0), 1);
  while (state.KeepRunning()) {
    if (!queue.send(data) || !queue.receive(data)) state.SkipWithError("a call failed");
  }
}

// An entry that starts with 0 ends the echo.
void round_trip(benchmark::State& state) {
  const std::array<Queue, 2> queues;
  std::vector<char> data(state.range(0), 1);
  std::thread echo([&, copy = data]() mutable {
    aclrtSetDevice(0);
    while (queues[0].receive(copy) && copy[0] != 0 && queues[1].send(copy)) {
    }
    aclrtResetDevice(0);
  });
  while (state.KeepRunning()) {
    if (!queues[0].send(data) || !queues[1].receive(data)) state.SkipWithError("a call failed");
  }
  data[0] = 0;
  if (!queues[0].send(data)) std::abort();
  echo.join();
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
  if (state.range(0) == 0) return;
  aclprofStop(nullptr);
  aclprofFinalize();
}

// A function of another library that does almost nothing.
void empty_call(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(mmAccess2(nullptr, 0));
}

constexpr int kSmall = 64;
BENCHMARK(empty_call);
BENCHMARK(report_call)->Arg(0)->Arg(1)->Iterations(2'000'000);
constexpr int kLarge = 16 << 20;
BENCHMARK(plain_memcpy)->Arg(kSmall)->Arg(kLarge);
BENCHMARK(copy_to_device)->Arg(kSmall)->Arg(kLarge);
BENCHMARK(in_and_out)->Arg(kSmall)->Arg(kLarge);
BENCHMARK(round_trip)->Arg(kSmall)->UseRealTime();

}  // namespace
