#include "system/base/scheduler.h"

#include <list>
#include <mutex>

#include "system/base/parallel.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

TEST(RealScheduler, MutexExcludes) {
  Mutex mutex(Scheduler::real(), "the counter");
  int counter = 0;
  {
    std::list<Thread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back(Scheduler::real(), "adder", [&] {
        for (int round = 0; round < 20'000; ++round) {
          const std::scoped_lock lock(mutex);
          ++counter;
        }
      });
    }
  }
  EXPECT_EQ(counter, 80'000);
}

TEST(RealScheduler, JoinGivesUpAtItsDeadline) {
  Scheduler& scheduler = Scheduler::real();
  Signal signal(scheduler);
  std::atomic<bool> released = false;
  Thread thread(scheduler, "held", [&] { signal.wait_until([&] { return released.load(); }, ""); });
  EXPECT_FALSE(thread.join(scheduler.now()));
  released = true;
  signal.notify();
  EXPECT_TRUE(thread.join());
}

TEST(InParallel, DoesEachIndexOnceAndPassesOnAnException) {
  std::vector<std::atomic<int>> visits(1000);
  in_parallel(visits.size(), 4, [&](std::size_t i) { ++visits[i]; });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const std::atomic<int>& each) { return each == 1; }));
  EXPECT_THROW(in_parallel(100, 4, [](std::size_t) { throw std::bad_alloc(); }), std::bad_alloc);
}

}  // namespace
}  // namespace npurig::test
