// A process dies at each of its journal writes in turn, and the machine must stay whole.
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/device/local_queues.h"
#include "emulator/device/mbufs.h"
#include "emulator/device/memory.h"
#include "emulator/device/memory_groups.h"
#include "emulator/device/pools.h"
#include "emulator/device/processes.h"
#include "emulator/device/streams.h"
#include "emulator/device/subscriptions.h"
#include "emulator/device/sync_events.h"
#include "tests/emulator/device/machine.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using device::Caller;
using device::Txn;

constexpr int kDied = 42;
int writes_left = 0;

// Runs `work` in a fork that dies before its nth journal write. Returns false if it got to its end.
template <class Work>
bool dies_at_write(Machine& machine, int nth, Work work) {
  const pid_t child = fork();
  if (child == 0) {
    writes_left = nth;
    machine.rig().before_write = [] {
      if (--writes_left == 0) _exit(kDied);
    };
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && (WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == kDied))
      << status;
  return WEXITSTATUS(status) == kDied;
}

std::string entry_number(int number) {
  return std::string(number % 2 == 0 ? 10 : 5000, static_cast<char>('a' + number));
}

void use_events(Caller& caller, std::int32_t pid) {
  std::array<char, 16> message{};
  const event_summary event{
      .pid = pid, .grp_id = 1, .event_id = EVENT_TEST, .msg_len = 16, .msg = message.data()};
  device::ReceivedEvent received;
  Txn txn(caller);
  attach_events(txn, caller.process, 0);
  create_event_group(txn, caller.process, 0, 1, GRP_TYPE_BIND_CP_CPU);
  subscribe(txn, caller.process, {0, 1, 0}, ~0ULL);
  wait_event(txn, caller.process, {0, 1, 0}, 0, received);
  submit_event(txn, caller.process, 0, event, device::kAnyThread);
  submit_event(txn, caller.process, 0, event, device::kAnyThread);
  wait_event(txn, caller.process, {0, 1, 0}, 0, received);
}

void use_local_queues(Caller& caller, std::int32_t pid) {
  poolHandle pool = nullptr;
  create_pool(caller, 64, 8, 64, &pool);
  {
    Txn txn(caller);
    txn.set(txn.process().local_queues, true);
  }
  std::uint32_t queue = 0;
  create_queue(caller, 0, {.name = "local", .depth = 3, .overWriteFlag = true, .deploy_type = 1},
               queue);
  grant_queue(caller, {0, queue}, pid + 1, {.read = 1});
  subscribe_queue(caller, {0, queue}, device::Deployment::kLocal, {.group = 1});
  for (int round = 0; round < 4; ++round) {
    std::array<Mbuf*, 2> chain{};
    allocate_mbuf_from(caller, pool, chain.data());
    copy_reference(caller, chain[0], &chain[1]);
    append_to_chain(caller, chain[0], chain[1]);
    if (enqueue_mbuf(caller, {0, queue}, chain[0]) != DRV_ERROR_NONE) std::abort();
  }
  Mbuf* received = nullptr;
  peek_mbuf(caller, {0, queue}, &received);
  dequeue_mbuf(caller, {0, queue}, &received);
}

void use_streams(Caller& caller) {
  std::array<void*, 3> memory{};
  allocate_device_memory(caller, 0, 100, memory.data());
  allocate_device_memory(caller, 0, 100, &memory[1]);
  allocate_host_memory(caller, 100, &memory[2]);
  free_device_memory(caller, memory[1]);
  Txn txn(caller);
  device::Ref stream;
  device::Ref event;
  create_stream(txn, {}, stream);
  create_event(txn, 0, event);
  txn.commit();
  record_event(txn, event.index, stream.index);
}

// Leaves something of every kind behind.
void use_everything(Caller& caller, std::int32_t pid) {
  create_group(caller, "group", {});
  add_to_group(caller, "group", pid, {.admin = 1, .read = 1, .write = 1, .alloc = 1});
  attach_to_group(caller, "group", 1);
  std::array<Mbuf*, 2> mbufs{};
  for (Mbuf*& mbuf : mbufs) allocate_mbuf(caller, 100, 64, &mbuf);
  free_mbuf(caller, mbufs[0]);

  std::array<std::uint32_t, 2> queues{};
  for (std::uint32_t& queue : queues) {
    create_queue(caller, 0, queue_of_depth(8), queue);
    for (int number = 0; number < 3; ++number) send(caller, queue, entry_number(number));
    receive(caller, queue);
  }
  destroy_queue(caller, {0, queues[0]});
  use_events(caller, pid);
  use_local_queues(caller, pid);
  use_streams(caller);
}

TEST(Crash, AllThatTheDeadHeldIsFreed) {
  int nth = 1;
  for (bool died = true; died; ++nth) {
    Machine machine;
    const std::int32_t pid = getpid();
    Caller& victim = machine.add_host(pid);
    died = dies_at_write(machine, nth, [&] {
      use_everything(victim, pid);
      Txn txn(victim);
      close_device(txn, victim.process, 0);
    });
    ASSERT_EQ(machine.inconsistency(), "") << "at write " << nth;
    machine.reap(victim);
    ASSERT_EQ(machine.inconsistency() + machine.leftovers(), "") << "at write " << nth;
  }
  EXPECT_GT(nth, 300);
}

TEST(Crash, AReapThatIsCutShortCanBeFinished) {
  int nth = 1;
  for (bool died = true; died; ++nth) {
    Machine machine;
    Caller& victim = machine.add_host(getpid());
    use_everything(victim, getpid());
    died = dies_at_write(machine, nth, [&] { machine.reap(victim); });
    ASSERT_EQ(machine.inconsistency(), "") << "at write " << nth;
    machine.reap(victim);
    ASSERT_EQ(machine.inconsistency() + machine.leftovers(), "") << "at write " << nth;
  }
  EXPECT_GT(nth, 100);
}

TEST(Crash, ASurvivorGetsOnlyWholeEntriesAndEachOnce) {
  constexpr int kEntries = 4;
  int most_received = 0;
  bool died = true;
  for (int nth = 1; died; ++nth) {
    Machine machine;
    Caller& survivor = machine.add_host();
    Caller& victim = machine.add_host();
    std::uint32_t queue = 0;
    create_queue(survivor, 0, queue_of_depth(8), queue);
    machine.state().processes[victim.process].plays_device.initialize(true);
    died = dies_at_write(machine, nth, [&] {
      for (int number = 0; number < kEntries; ++number) send(victim, queue, entry_number(number));
    });
    machine.reap(victim);

    int count = 0;
    for (std::string entry; (entry = receive(survivor, queue)) != "75"; ++count) {
      ASSERT_EQ(entry, entry_number(count)) << "at write " << nth;
    }
    ASSERT_GE(count, std::exchange(most_received, count));
    ASSERT_EQ(machine.inconsistency(), "") << "at write " << nth;
  }
  EXPECT_EQ(most_received, kEntries);
}

}  // namespace
}  // namespace npurig::test
