// Random operations on queues and on group memory, each compared with a plain model.
#include <rapidcheck/state.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <thread>

#include "emulator/device/mbufs.h"
#include "emulator/device/memory_groups.h"
#include "emulator/device/tasks.h"
#include "tests/emulator/device/machine.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

struct Host {
  Machine machine;
  device::Caller& caller = machine.add_host(getpid());
};

// A command that computes its expected answer by changing a copy of the model.
template <class Model, class Subject, class Self>
struct Operation : rc::state::Command<Model, Subject> {
  void apply(Model& model) const override { (void)self().on_model(model); }
  void run(const Model& before, Subject& subject) const override {
    Model model = before;
    RC_ASSERT(self().on_subject(subject) == self().on_model(model));
    RC_ASSERT(subject.machine.inconsistency() == std::string());
  }
  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

// ---- Queues

constexpr std::uint64_t kDeviceBytes = 40'000;

struct PlainQueue {
  unsigned depth = 0;
  bool overwrites = false;
  std::deque<std::string> entries;
};

struct Queues {
  std::map<std::uint32_t, PlainQueue> by_id;
  std::uint32_t next_id = 0;

  [[nodiscard]] std::uint64_t used_bytes() const {
    std::uint64_t total = 0;
    for (const auto& [id, queue] : by_id) {
      for (const std::string& entry : queue.entries) total += entry.size();
    }
    return total;
  }
};

struct QueueHost {
  Machine machine{{.device_memory_bytes = kDeviceBytes}};
  device::Caller& caller = machine.add_host();
};

template <class Self>
struct QueueOperation : Operation<Queues, QueueHost, Self> {
  std::uint32_t id = *rc::gen::resize(100, rc::gen::inRange(0U, 4U));
};

struct Create : Operation<Queues, QueueHost, Create> {
  unsigned depth = *rc::gen::resize(100, rc::gen::inRange(1U, 6U));
  bool overwrites = *rc::gen::arbitrary<bool>();

  int on_model(Queues& model) const {
    if (depth < 2) return -DRV_ERROR_INVALID_VALUE;
    model.by_id[model.next_id] = {depth, overwrites, {}};
    return static_cast<int>(model.next_id++);
  }
  int on_subject(QueueHost& host) const {
    QueueAttr attributes = queue_of_depth(depth);
    attributes.overWriteFlag = overwrites;
    std::uint32_t id = 0;
    const drvError_t code = create_queue(host.caller, 0, attributes, id);
    return code == DRV_ERROR_NONE ? static_cast<int>(id) : -code;
  }
};

struct Send : QueueOperation<Send> {
  // Both sides of the size up to which an entry is copied under the lock.
  std::string bytes =
      std::string(*rc::gen::element(1, 100, 2048, 2049, 15'000), *rc::gen::inRange('a', 'z'));

  int on_model(Queues& model) const {
    if (!model.by_id.contains(id)) return DRV_ERROR_NOT_EXIST;
    PlainQueue& queue = model.by_id[id];
    if (!queue.overwrites && queue.entries.size() == queue.depth - 1) return DRV_ERROR_QUEUE_FULL;
    if (model.used_bytes() + bytes.size() > kDeviceBytes) return DRV_ERROR_OUT_OF_MEMORY;
    if (queue.overwrites && !queue.entries.empty() && queue.entries.size() >= queue.depth - 2) {
      queue.entries.pop_front();
    }
    queue.entries.push_back(bytes);
    return DRV_ERROR_NONE;
  }
  int on_subject(QueueHost& host) const { return send(host.caller, id, bytes); }
};

struct Receive : QueueOperation<Receive> {
  std::string on_model(Queues& model) const {
    if (!model.by_id.contains(id)) return "11";
    std::deque<std::string>& entries = model.by_id[id].entries;
    if (entries.empty()) return "75";
    std::string entry = entries.front();
    entries.pop_front();
    return entry;
  }
  std::string on_subject(QueueHost& host) const { return receive(host.caller, id); }
};

struct Reset : QueueOperation<Reset> {
  int on_model(Queues& model) const {
    if (!model.by_id.contains(id)) return DRV_ERROR_NOT_EXIST;
    model.by_id[id].entries.clear();
    return DRV_ERROR_NONE;
  }
  int on_subject(QueueHost& host) const { return reset_queue(host.caller, {0, id}); }
};

struct Destroy : QueueOperation<Destroy> {
  int on_model(Queues& model) const {
    model.by_id.erase(id);
    return DRV_ERROR_NONE;
  }
  int on_subject(QueueHost& host) const { return destroy_queue(host.caller, {0, id}); }
};

TEST(QueueModel, BehavesLikeBoundedDeques) {
  check_property([] {
    QueueHost host;
    rc::state::check(
        Queues(), host,
        rc::state::gen::execOneOfWithArgs<Create, Send, Send, Send, Send, Send, Receive, Receive,
                                          Receive, Reset, Destroy>());
    host.machine.reap(host.caller);
    RC_ASSERT(host.machine.leftovers() == std::string());
    RC_ASSERT(host.machine.findings().empty());
  });
}

// ---- A group's pool of memory

constexpr std::uint64_t kGroupKib = 1024;

struct Pool {
  std::vector<std::uint64_t> sizes;  // Of every mbuf so far; 0 once it is freed.
};

struct PoolHost : Host {
  PoolHost() {
    create_group(caller, "group", {.maxMemSize = kGroupKib, .cacheAllocFlag = 1});
    add_to_group(caller, "group", getpid(), {.admin = 1, .read = 1, .write = 1, .alloc = 1});
    attach_to_group(caller, "group", 1);
  }
  std::vector<Mbuf*> handles;
};

struct Allocate : Operation<Pool, PoolHost, Allocate> {
  std::uint64_t size = *rc::gen::element<std::uint64_t>(1, 63, 64, 65, 1000, 70'000, 300'000);
  std::uint32_t alignment = *rc::gen::element(32U, 64U, 512U, 4096U);

  int on_model(Pool& model) const {
    if (std::accumulate(model.sizes.begin(), model.sizes.end(), size) > kGroupKib << 10) {
      return DRV_ERROR_OUT_OF_MEMORY;
    }
    model.sizes.push_back(size);
    return DRV_ERROR_NONE;
  }
  int on_subject(PoolHost& host) const {
    Mbuf* mbuf = nullptr;
    if (const drvError_t code = allocate_mbuf(host.caller, size, alignment, &mbuf)) return code;
    device::MbufView view;
    RC_ASSERT(view_mbuf(host.caller, mbuf, view) == DRV_ERROR_NONE);
    RC_ASSERT(reinterpret_cast<std::uintptr_t>(view.buffer.data()) % alignment == 0U);
    RC_ASSERT(std::ranges::count(view.private_info, std::byte{0}) == 256);
    std::memset(view.buffer.data(), static_cast<int>(host.handles.size()), view.buffer.size());
    std::memset(view.private_info.data(), 0xFF, view.private_info.size());
    host.handles.push_back(mbuf);
    return DRV_ERROR_NONE;
  }
};

// Frees any mbuf so far, so some twice. It answers with the size if the content is still whole.
struct Free : Operation<Pool, PoolHost, Free> {
  std::size_t pick = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 1000));

  void checkPreconditions(const Pool& model) const override { RC_PRE(!model.sizes.empty()); }
  std::uint64_t on_model(Pool& model) const {
    return std::exchange(model.sizes[pick % model.sizes.size()], 0);
  }
  std::uint64_t on_subject(PoolHost& host) const {
    const std::size_t number = pick % host.handles.size();
    device::MbufView view;
    const drvError_t viewed = view_mbuf(host.caller, host.handles[number], view);
    RC_ASSERT(text_of(view.buffer) == std::string(view.buffer.size(), static_cast<char>(number)));
    RC_ASSERT(free_mbuf(host.caller, host.handles[number]) == viewed);
    return view.buffer.size();
  }
};

TEST(PoolModel, BlocksNeverOverlapAndTheLimitIsExact) {
  check_property([] {
    PoolHost host;
    rc::state::check(Pool(), host, rc::state::gen::execOneOfWithArgs<Allocate, Free>());
    host.machine.reap(host.caller);
    RC_ASSERT(host.machine.leftovers() == std::string());
  });
}

// ---- Real threads

TEST(FreeRunningThreads, EveryEntryArrivesOnceAndInOrder) {
  constexpr int kEntries = 3000;
  Host host;
  std::uint32_t queue = 0;
  ASSERT_EQ(create_queue(host.caller, 0, queue_of_depth(3), queue), DRV_ERROR_NONE);
  const auto entry = [](char sender, int number) {
    return sender + std::to_string(number) + std::string(number % 2 == 0 ? 0 : 3000, '.');
  };
  std::vector<std::jthread> senders;
  for (const char name : {'a', 'b', 'c'}) {
    senders.emplace_back([&, name] {
      device::Caller caller{.rig = host.machine.rig(), .process = host.caller.process};
      {
        device::Txn txn(caller);
        caller.task = add_task(txn, caller.process, caller.side, {.actor = "sender"});
      }
      for (int number = 0; number < kEntries; ++number)
        send(caller, queue, entry(name, number), -1);
    });
  }
  std::map<char, int> received;
  for (int count = 0; count < 3 * kEntries; ++count) {
    const std::string bytes = receive(host.caller, queue, -1);
    EXPECT_EQ(bytes, entry(bytes[0], received[bytes[0]]++));
  }
  senders.clear();
  EXPECT_EQ(receive(host.caller, queue), "75");
  EXPECT_EQ(host.machine.inconsistency(), "");
}

}  // namespace
}  // namespace npurig::test
