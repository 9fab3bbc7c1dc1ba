#include "scenarios/lab/member.h"

#include <pthread.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "emulator/device/faults.h"
#include "emulator/device/processes.h"
#include "emulator/device/tasks.h"
#include "scenarios/lab/link.h"
#include "scenarios/lab/real.h"
#include "system/base/text.h"

namespace npurig::lab {
namespace {

using device::Caller;
using device::Txn;

struct Channel {
  std::uint32_t device;
  std::string name;
  std::optional<std::uint32_t> queue;
};

// It is never destroyed, because threads may call during exit. A fork gets a new one.
struct Membership {
  std::once_flag joining;
  device::Rig* rig = nullptr;
  device::Index process = 0;
  std::string actor = "program";
  bool finds_queues = false;
  std::mutex creating;  // Held while a channel is made between two probes.
  std::mutex mutex;     // Guards the channels.
  std::map<const acltdtChannelHandle*, Channel> channels;
};
Membership* membership = new Membership;

struct Thread {
  std::optional<Caller> caller;
  std::optional<std::uint32_t> device;
  std::string channel;  // What the scope of a call points to.

  void leave() {
    try {
      if (caller) end_task(*caller);
    } catch (const device::RigGone&) {  // NOLINT(bugprone-empty-catch): there is no task to end.
    }
    caller.reset();
  }
};
thread_local Thread* this_thread = nullptr;
pthread_key_t thread_exit = 0;

[[gnu::constructor]] void prepare_library() {
  pthread_key_create(&thread_exit, [](void* /*thread*/) {
    if (this_thread != nullptr) this_thread->leave();
    delete std::exchange(this_thread, nullptr);
  });
  pthread_atfork(nullptr, nullptr, [] {
    membership = new Membership;
    if (this_thread != nullptr) this_thread->caller.reset();
  });
}

Thread& thread() {
  if (this_thread == nullptr) pthread_setspecific(thread_exit, this_thread = new Thread);
  return *this_thread;
}

void complete_scope(Caller& /*caller*/, const acltdtChannelHandle* handle, device::Scope& scope) {
  const std::scoped_lock lock(membership->mutex);
  if (const auto found = membership->channels.find(handle); found != membership->channels.end()) {
    scope.device = found->second.device;
    scope.channel = thread().channel = found->second.name;
  }
  if (!scope.device) scope.device = thread().device;
}

Caller& become_task(device::Index task) {
  Caller& caller = thread().caller.emplace(Caller{.rig = *membership->rig,
                                                  .process = membership->process,
                                                  .task = task,
                                                  .complete_scope = complete_scope});
  {
    Txn txn(caller);
    txn.set(txn.state().tasks[task].process, caller.process);
  }
  begin_task(caller);
  return caller;
}

Result<> join(device::Rig& rig, const std::string& socket, const device::Hello& hello) {
  NPURIG_ASSIGN(const device::Welcome welcome, greet(socket, hello));
  std::call_once(membership->joining, [&] {
    membership->rig = &rig;
    membership->process = welcome.process;
    membership->actor = hello.name.view();
  });
  return {};
}

Result<> join_as_program(const char* socket) {
  device::Hello hello;
  hello.name.assign(program_invocation_short_name);
  NPURIG_ASSIGN(const device::Welcome welcome, greet(socket, hello));
  NPURIG_ASSIGN(auto rig, device::Rig::map(welcome.segments, device::Placement::kAnywhere));
  membership->rig = rig.release();
  membership->process = welcome.process;
  return {};
}

void leave_process() {
  Txn txn(*current_caller());
  reap(txn, membership->process);
  resume(txn);
  membership->rig = nullptr;
}

Result<std::uint32_t> await_channel(std::uint32_t device, const std::string& name) {
  Txn txn(*current_caller());
  while (true) {
    std::unique_lock lock(membership->mutex);
    for (const auto& [handle, channel] : membership->channels) {
      if (channel.device != device || channel.name != name) continue;
      if (channel.queue) return *channel.queue;
      return fail(
          "cannot tell which queue the channel {} has: those made just before and after it do not "
          "have the ids next to its own",
          quote(name));
    }
    lock.unlock();
    wait(txn, txn.state().topology, device::kNever,
         {fmt::format("a channel named {} on device {}", quote(name), device)});
  }
}

// A queue that exists only to show which id comes next.
class Probe {
 public:
  explicit Probe(std::int32_t device) : device_(device) {
    const auto init = NPURIG_REAL_FUNCTION(rtMemQueueInit);
    const auto create = NPURIG_REAL_FUNCTION(rtMemQueueCreate);
    if (init == nullptr || create == nullptr) return;
    init(device);
    static std::atomic<unsigned> serial = 0;
    rtMemQueueAttr_t attributes{.name = {}, .depth = RT_MQ_DEPTH_MIN, .workMode = RT_MQ_MODE_PUSH};
    fmt::format("npurig probe {}.{}", getpid(), serial++)
        .copy(attributes.name, sizeof attributes.name - 1);
    if (std::uint32_t id = 0; create(device, &attributes, &id) == RT_ERROR_NONE) id_ = id;
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() {
    if (id_) NPURIG_REAL_FUNCTION(rtMemQueueDestroy)(device_, *id_);
  }

  // The one id that lies between this and a later probe's, if that queue has the expected depth.
  // The driver may leave the depth of a queue on the device out.
  [[nodiscard]] std::optional<std::uint32_t> between(const Probe& later, std::size_t depth) const {
    const auto query = NPURIG_REAL_FUNCTION(rtMemQueueQueryInfo);
    if (!id_ || query == nullptr || later.id_ != (*id_ + 2) % device::kQueuesPerDevice)
      return std::nullopt;
    const std::uint32_t id = (*id_ + 1) % device::kQueuesPerDevice;
    rtMemQueueInfo_t info{};
    return query(device_, id, &info) == RT_ERROR_NONE && (info.depth == depth || info.depth == 0)
               ? std::optional(id)
               : std::nullopt;
  }

 private:
  std::int32_t device_;
  std::optional<std::uint32_t> id_;
};

}  // namespace

Caller* current_caller() {
  std::call_once(membership->joining, [] {
    const char* socket = std::getenv(kSocketVariable);  // NOLINT(concurrency-mt-unsafe)
    const Result<> joined = socket == nullptr ? Result<>() : join_as_program(socket);
    if (!joined)
      fmt::print(stderr, "npurig: calls will not be traced: {}\n", joined.error().message);
  });
  if (membership->rig == nullptr) return nullptr;
  if (thread().caller) return &*thread().caller;
  Caller outsider{.rig = *membership->rig, .process = membership->process};
  const std::string name = gettid() == getpid() ? "" : fmt::format("thread {}", gettid());
  const device::Index task = [&] {
    Txn txn(outsider);
    return add_task(txn, outsider.process, device::Side::kHost,
                    {.actor = membership->actor, .thread = name});
  }();
  return task == 0 ? nullptr : &become_task(task);
}

void note_device(std::uint32_t device) { thread().device = device; }

// No call gives the id of a channel's queue, but ids are handed out in order.
acltdtChannelHandle* note_channel(std::uint32_t device, const char* name, std::size_t capacity,
                                  const std::function<acltdtChannelHandle*()>& create) {
  Channel channel{.device = device, .name = name == nullptr ? "" : name};
  acltdtChannelHandle* handle = nullptr;
  if (membership->finds_queues) {
    const std::scoped_lock lock(membership->creating);
    const Probe before(static_cast<std::int32_t>(device));
    handle = create();
    channel.queue = before.between(Probe(static_cast<std::int32_t>(device)), capacity);
  } else {
    handle = create();
  }
  Caller* caller = current_caller();
  if (handle == nullptr || caller == nullptr) return handle;
  Txn txn(*caller);
  const std::scoped_lock lock(membership->mutex);
  membership->channels.insert_or_assign(handle, std::move(channel));
  txn.notify(txn.state().topology);
  return handle;
}

// Beforehand, since another thread may get a channel at the same address as soon as it is free.
void forget_channel(const acltdtChannelHandle* channel, const std::function<bool()>& destroy) {
  std::unique_lock lock(membership->mutex);
  auto entry = membership->channels.extract(channel);
  lock.unlock();
  if (destroy()) return;
  lock.lock();
  membership->channels.insert(std::move(entry));
}

extern "C" [[gnu::visibility("default")]] const Link* npurig_lab_link(bool finds_queues) {
  static constexpr Link kLink{.join = join,
                              .become_task = become_task,
                              .caller = []() -> Caller& { return *current_caller(); },
                              .leave_task = [] { thread().leave(); },
                              .leave_process = leave_process,
                              .await_channel = await_channel};
  membership->finds_queues = finds_queues;
  return &kLink;
}

}  // namespace npurig::lab
