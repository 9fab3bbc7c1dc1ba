#include "emulator/lib/client.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "emulator/device/faults.h"
#include "emulator/device/processes.h"
#include "emulator/device/queues.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "system/base/process.h"

namespace npurig::emulator {
namespace {

using device::Txn;

// Plain data only, so that nothing here is destroyed at exit. The mappings outlive a fork, and the
// child then joins the machine as a process of its own.
struct Globals {
  pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;
  std::atomic<Session*> session = nullptr;
  std::atomic<std::uint32_t> sessions_ended = 0;
  device::Rig* rig = nullptr;
  Session* abandoned = nullptr;  // A chain that keeps them reachable for leak checkers.
  bool parent_had_open_device = false;
  bool has_complained = false;
  pthread_key_t thread_exit = 0;
};
constinit Globals globals;
constinit thread_local Client* this_client = nullptr;

bool is_current(const Client* client) {
  return client != nullptr &&
         client->earlier_sessions == globals.sessions_ended.load(std::memory_order_relaxed);
}

// It stays in memory, since other threads may be in a call.
Session* abandon_session() {
  Session* const session = globals.session.exchange(nullptr);
  ++globals.sessions_ended;
  if (session != nullptr) session->earlier = std::exchange(globals.abandoned, session);
  return session;
}

void complete_scope(device::Caller& caller, const acltdtChannelHandle* handle,
                    device::Scope& scope) {
  const auto& client = static_cast<const Client&>(caller);
  if (const Channel* channel = client.session.channels.find_quietly(handle)) {
    const Txn txn(caller);
    scope.device = channel->device;
    scope.queue = queue_at(txn.state(), {channel->device, channel->queue});
  } else if (const Context* context = client.session.contexts.find_quietly(client.context)) {
    scope.device = scope.device.value_or(context->device);
  }
}

void end_thread(void* value) {
  const std::unique_ptr<Client> client(static_cast<Client*>(value));
  this_client = nullptr;
  if (!is_current(client.get())) return;  // Its machine is gone.
  try {
    end_task(*client);
  } catch (const device::RigGone&) {  // NOLINT(bugprone-empty-catch): there is no task to end.
  }
}

void forget_parent() {
  if (const Session* parent = abandon_session()) {
    globals.parent_had_open_device =
        parent->open_device_count != 0 || parent->forked_with_open_device;
  }
  pthread_mutex_init(&globals.joining, nullptr);
  pthread_setspecific(globals.thread_exit, nullptr);
  this_client = nullptr;
}

[[gnu::constructor]] void prepare_library() {
  pthread_key_create(&globals.thread_exit, end_thread);
  pthread_atfork(nullptr, nullptr, forget_parent);
  device::apply_rules_to_files(
      []() -> device::Caller* { return is_current(this_client) ? this_client : nullptr; });
}

Result<> start_session(const std::string& socket, const device::Hello& hello) {
  NPURIG_ASSIGN(const device::Welcome welcome, greet(socket, hello));
  if (globals.rig == nullptr) {
    NPURIG_ASSIGN(auto rig, device::Rig::map(welcome.segments, device::Placement::kCommonAddress));
    globals.rig = rig.release();
  }
  if (hello.role == device::Role::kProgram && hello.side == device::Side::kDevice) {
    device::Caller caller{.rig = *globals.rig, .process = welcome.process};
    Txn txn(caller);
    const auto host_pid =
        static_cast<std::int32_t>(std::strtol(environment("ASCEND_HOSTPID").c_str(), nullptr, 10));
    if (!make_device_process(txn, welcome.process, find_process(txn.state(), host_pid)))
      return fail("there are too many processes");
  }
  globals.session = new Session{.rig = *globals.rig,
                                .process = welcome.process,
                                .side = hello.side,
                                .forked_with_open_device = globals.parent_had_open_device};
  return {};
}

Result<> start_program_session() {
  const std::string socket = environment(device::kSocketVariable);
  if (socket.empty()) return fail("there is no emulator; start this program with `npurig exec --`");
  const bool on_device = environment(kSideVariable) == "device";
  device::Hello hello{.is_guest = environment(kGuestVariable) == "1",
                      .side = on_device ? device::Side::kDevice : device::Side::kHost};
  hello.name.assign(program_invocation_short_name);
  return start_session(socket, hello);
}

Session* current_session() {
  if (Session* session = globals.session) return session;
  pthread_mutex_lock(&globals.joining);
  const std::unique_ptr<pthread_mutex_t, int (*)(pthread_mutex_t*)> unlock(&globals.joining,
                                                                           pthread_mutex_unlock);
  if (globals.session != nullptr) return globals.session;
  if (const Result<> started = start_program_session(); !started && !globals.has_complained) {
    globals.has_complained = true;
    const std::string line = fmt::format("npurig: {}\n", started.error().message);
    (void)write_all(STDERR_FILENO, bytes_of(line), "stderr");
  }
  return globals.session;
}

Client& install_client(Session& session, device::Index task, device::Side side) {
  delete this_client;  // Of a machine that the process has left.
  this_client = new Client{
      {.rig = session.rig, .process = session.process, .task = task, .side = side}, session};
  this_client->earlier_sessions = globals.sessions_ended;
  this_client->thread_id = gettid();
  this_client->complete_scope = complete_scope;
  pthread_setspecific(globals.thread_exit, this_client);
  begin_task(*this_client);
  return *this_client;
}

void report_leaks(Txn& txn, Session& session) {
  txn.set(txn.process().exited, true);
  // A channel is left out, since its queue is reported.
  session.contexts.report_leaks(txn, [](const Context& context) { return !context.primary; });
  session.items.report_leaks(txn, [](const Item& item) { return !item.received; });
  const auto all = [](const auto& /*object*/) { return true; };
  session.datasets.report_leaks(txn, all);
  session.queue_attributes.report_leaks(txn, all);
  session.routes.report_leaks(txn, all);
  session.route_lists.report_leaks(txn, all);
  session.route_queries.report_leaks(txn, all);
  session.profiler.configs.report_leaks(txn, all);
  session.profiler.subscribe_configs.report_leaks(txn, all);
  session.profiler.steps.report_leaks(txn, all);
  session.profiler.stamps.report_leaks(txn, all);
}

// Runs after the program's own exit handlers and static destructors.
[[gnu::destructor]] void note_exit() {
  Session* session = globals.session;
  if (session == nullptr || session->rig.state().gone) return;
  device::Caller caller{.rig = session->rig, .process = session->process};
  end_collection(caller, session->profiler);
  Txn txn(caller);
  report_leaks(txn, *session);
}

}  // namespace

Session* existing_session() { return globals.session; }

Client* current_client() {
  if (is_current(this_client)) [[likely]] {
    return this_client;
  }
  // The thread may have outlived an earlier machine.
  pthread_setspecific(globals.thread_exit, nullptr);
  delete std::exchange(this_client, nullptr);
  Session* session = current_session();
  if (session == nullptr) return nullptr;
  device::Caller caller{.rig = session->rig, .process = session->process};
  const std::string thread = gettid() == getpid() ? "" : fmt::format("thread {}", gettid());
  device::Index task = 0;
  {
    Txn txn(caller);
    task =
        add_task(txn, session->process, session->side, {.actor = kProgramActor, .thread = thread});
    if (task == 0) report(txn, device::Severity::kError, "limit", "there are too many threads");
  }
  return task == 0 ? nullptr : &install_client(*session, task, session->side);
}

Result<> hooks::join(device::Rig& rig, const std::string& socket, const device::Hello& hello) {
  globals.rig = &rig;
  return start_session(socket, hello);
}

device::Caller& hooks::become_task(device::Index task) {
  Session& session = *globals.session;
  device::Caller caller{.rig = session.rig, .process = session.process};
  device::Side side = session.side;
  {
    Txn txn(caller);
    txn.set(txn.state().tasks[task].process, session.process);
    side = txn.state().tasks[task].side;
  }
  return install_client(session, task, side);
}

device::Caller& hooks::caller() { return *this_client; }

void hooks::leave_task() {
  pthread_setspecific(globals.thread_exit, nullptr);
  end_thread(this_client);
}

void hooks::leave_process() {
  Session& session = *globals.session;
  device::Caller outsider{.rig = session.rig, .process = session.process};
  device::Caller& caller = is_current(this_client) ? *this_client : outsider;
  end_collection(caller, session.profiler);
  abandon_session();
  Txn txn(caller);
  report_leaks(txn, session);
  reap(txn, session.process);
  resume(txn);
}

void hooks::leave_machine() {
  try {
    leave_process();
  } catch (const device::RigGone&) {
    if (globals.session != nullptr) abandon_session();
  }
  delete std::exchange(globals.abandoned, globals.abandoned->earlier);
}

extern "C" NPURIG_EXPORT void npurig_leave_device() {
  if (globals.session != nullptr) hooks::leave_machine();
  delete std::exchange(globals.rig, nullptr);
  globals.has_complained = false;
}

}  // namespace npurig::emulator
