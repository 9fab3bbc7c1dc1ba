#include "emulator/device/streams.h"

#include <algorithm>
#include <span>

#include "emulator/device/events.h"
#include "emulator/device/findings.h"
#include "emulator/device/handles.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kEventsPerScheduler = 65535;
constexpr std::uint32_t kShortestOpTimeoutWithDumpMs = 1'090'922;
constexpr Nanos kLongestDelay = std::chrono::milliseconds(50);

template <class Table>
Index resolve(Txn& txn, const Table& table, HandleKind kind, std::string_view noun,
              const void* handle, bool freeing) {
  const State& state = txn.state();
  const Ref ref = from_handle(kind, handle).value_or(Ref{});
  const bool is_known = ref.index != 0 && ref.index <= table.rows_touched;
  const auto& record = table[is_known ? ref.index : 0];
  if (table.holds(ref) && state.processes[record.owner].host == txn.caller().process)
    return ref.index;
  if (!is_known || table.holds(ref)) {
    report(txn, Severity::kError, "wild handle",
           fmt::format("the argument is no {} of this process", noun));
  } else {
    report(txn, Severity::kError, freeing ? "double free" : "stale handle",
           record.generation == ref.generation + 1
               ? fmt::format("this {}, from {}, was destroyed by {}", noun,
                             describe(state, record.made), describe(state, record.freed))
               : fmt::format("this {} was destroyed long ago", noun));
  }
  return 0;
}

// The launch of this stream's script that is under way or comes next, or null.
ScriptedLaunch* open_launch(State& state, std::int32_t script) {
  const std::span launches(state.scripted_launches.data(), state.scripted_launch_count);
  const auto found = std::ranges::find_if(launches, [&](const ScriptedLaunch& launch) {
    return std::cmp_equal(launch.stream, script) && launch.synchronized < launch.count;
  });
  return found == launches.end() ? nullptr : &*found;
}

void submit_scripted_launch(Txn& txn, Index stream) {
  ScriptedLaunch* launch = open_launch(txn.state(), txn.state().streams[stream].script);
  if (launch == nullptr || launch->submitted != launch->synchronized) return;
  if (submit_work(txn, stream,
                  {.kind = WorkKind::kModel,
                   .number = launch->steps,
                   .model = launch->model,
                   .on_demand = launch->on_demand}) == 0) {
    txn.add(launch->submitted, 1);
  }
}

std::int32_t claim_script(Txn& txn, bool is_default) {
  State& state = txn.state();
  if (txn.process().role != Role::kProgram || (is_default && state.program_has_default_stream))
    return -1;
  if (is_default) {
    txn.set(state.program_has_default_stream, true);
    return 0;
  }
  txn.add(state.program_streams_made, 1);
  return static_cast<std::int32_t>(state.program_streams_made.get());
}

// Does what a task that takes no time does.
void take_effect(Txn& txn, Index stream, const WorkItem& item, std::uint64_t ticket) {
  State& state = txn.state();
  if (item.kind == WorkKind::kRecordEvent && state.stream_events.holds(item.other)) {
    StreamEvent& event = state.stream_events[item.other.index];
    if (event.stream.get().index == stream && event.ticket == ticket)
      txn.set(event.time, txn.rig().now());
  } else if (item.kind == WorkKind::kStepMark) {
    state.step_marks[state.step_mark_count % kMaxStepMarks] = {
        .step = item.number,
        .model = item.model,
        .time = txn.rig().now(),
        .device = state.processes[state.streams[stream].owner].device,
        .tag = item.value,
        .stream = static_cast<std::uint16_t>(state.streams[stream].id),
        .host = state.processes.ref(state.processes[state.streams[stream].owner].host)};
    std::atomic_signal_fence(std::memory_order_seq_cst);
    ++state.step_mark_count;
  }
}

}  // namespace

void report_freed_memory(Txn& txn, const Work& work) {
  if (work.item.kind != WorkKind::kCopy && work.item.kind != WorkKind::kFill) return;
  for (const MemoryPlace& place : {work.item.target, work.item.source}) {
    const Block& block = txn.state().blocks[place.block];
    if (block.references != 0 && block.allocations == place.allocation) continue;
    report(txn, Severity::kError, "use after free", work.origin,
           fmt::format("its memory was freed before the stream ran it, by {}",
                       describe(txn.state(), block.freed)));
    return;
  }
}

void note_waited(Txn& txn, Ref stream) {
  State& state = txn.state();
  const Stream& record = state.streams[stream.index];
  if (!state.streams.holds(stream) || record.work.size != 0 || record.error != 0) return;
  if (ScriptedLaunch* launch = open_launch(state, record.script))
    txn.set(launch->synchronized, launch->submitted);
  submit_scripted_launch(txn, stream.index);
}

void set_op_timeout(Txn& txn, std::uint32_t timeout_ms) {
  State& state = txn.state();
  txn.set(txn.process().op_timeout_ms, timeout_ms);
  for (const Index scheduler : txn.process().schedulers) {
    for_each_in(state.streams, state.processes[scheduler].streams,
                [&](const Stream& stream) { interrupt(txn, stream.worker); });
  }
}

std::uint32_t op_timeout_ms(const Process& host) {
  const std::uint32_t timeout_ms =
      host.op_timeout_ms == 0 ? kDefaultOpTimeoutMs : host.op_timeout_ms.get();
  return host.dump_is_on ? std::max(timeout_ms, kShortestOpTimeoutWithDumpMs) : timeout_ms;
}

int create_stream(Txn& txn, const NewStream& description, Ref& stream) {
  State& state = txn.state();
  const Index scheduler = txn.process().schedulers[description.device];
  if (scheduler == 0) return ACL_ERROR_RT_CONTEXT_NULL;
  Device& device = state.devices[description.device];
  if (device.unreclaimed_streams != 0 && txn.rig().now() >= device.reclaimed_at.get()) {
    txn.set(device.unreclaimed_streams, 0);
  }
  Cell<std::uint32_t>& count = device.stream_count;
  const Index index = count + device.unreclaimed_streams >= state.settings.stream_limit
                          ? 0
                          : acquire(txn, state.streams);
  if (index == 0) return ACL_ERROR_RT_NO_STREAM_RESOURCE;
  txn.add(count, 1);
  Stream& record = state.streams[index];
  record.owner.initialize(scheduler);
  record.context.initialize(description.context);
  record.id.initialize(state.processes[scheduler].streams_made % kStreamsPerDevice);
  txn.add(state.processes[scheduler].streams_made, 1);
  record.is_default.initialize(description.is_default);
  record.worker.initialize(0);
  record.has_asked_for_worker.initialize(false);
  for (auto* ticket : {&record.submitted, &record.completed, &record.awaited})
    ticket->initialize(0);
  record.error.initialize(0);
  record.script.initialize(claim_script(txn, description.is_default));
  record.made.initialize(txn.caller().origin);
  push_back(txn, state.streams, state.processes[scheduler].streams, index);
  submit_scripted_launch(txn, index);
  stream = state.streams.ref(index);
  return ACL_RT_SUCCESS;
}

Index resolve_stream(Txn& txn, const void* handle, bool freeing) {
  return resolve(txn, txn.state().streams, HandleKind::kStream, "stream", handle, freeing);
}

Index resolve_event(Txn& txn, const void* handle, bool freeing) {
  return resolve(txn, txn.state().stream_events, HandleKind::kStreamEvent, "event", handle,
                 freeing);
}

void destroy_stream(Txn& txn, Index stream) {
  State& state = txn.state();
  Stream& record = state.streams[stream];
  // The lock is kept, so that the worker never finds a stream with only some of its tasks.
  while (record.work.size != 0) {
    report_freed_memory(txn, state.work[record.work.head]);
    release(txn, state.work, pop_front(txn, state.work, record.work));
    txn.commit();
  }
  if (record.worker != 0) interrupt(txn, record.worker);
  txn.notify(record.progress);
  txn.subtract(state.devices[state.processes[record.owner].device].stream_count, 1);
  txn.set(record.freed, txn.caller().origin);
  unlink(txn, state.streams, state.processes[record.owner].streams, stream);
  release(txn, state.streams, stream, Reuse::kLate);
  txn.end_step();
}

int submit_work(Txn& txn, Index stream, const WorkItem& item) {
  State& state = txn.state();
  Stream& record = state.streams[stream];
  if (record.work.size == 0 &&
      (item.kind == WorkKind::kRecordEvent || item.kind == WorkKind::kStepMark)) {
    txn.add(record.submitted, 1);
    txn.add(record.completed, 1);
    take_effect(txn, stream, item, record.completed);
    return ACL_RT_SUCCESS;
  }
  if (!record.has_asked_for_worker) {
    if (!request_service(txn, Service::kStream, state.streams.ref(stream)))
      return ACL_ERROR_RT_RESOURCE_ALLOC_FAIL;
    txn.set(record.has_asked_for_worker, true);
  }
  const Index index = acquire(txn, state.work);
  if (index == 0) return ACL_ERROR_RT_STREAM_TASK_FULL;
  state.work[index].item = item;
  state.work[index].submitted = txn.rig().now();
  state.work[index].origin = txn.caller().origin;
  push_back(txn, state.work, record.work, index);
  txn.add(record.submitted, 1);
  if (item.kind == WorkKind::kModel && !item.on_demand) txn.set(record.awaited, record.submitted);
  if (item.kind == WorkKind::kModel || record.work.size == 1) txn.notify(record.bell);
  return ACL_RT_SUCCESS;
}

bool hasten(Txn& txn, Ref stream, std::uint64_t ticket) {
  Stream& record = txn.state().streams[stream.index];
  if (!txn.state().streams.holds(stream) || record.completed >= ticket) return true;
  if (record.awaited < ticket) {
    txn.set(record.awaited, ticket);
    txn.notify(record.bell);
  }
  return false;
}

bool await_ticket(Txn& txn, Ref stream, std::uint64_t ticket, Nanos deadline) {
  Stream& record = txn.state().streams[stream.index];
  while (!hasten(txn, stream, ticket)) {
    const std::string reason = fmt::format("task {} of stream {}", ticket, record.id.get());
    if (!wait(txn, record.progress, deadline, {reason})) return false;
  }
  return true;
}

int synchronize_stream(Txn& txn, Index stream, int timeout_ms, std::string& error_text) {
  State& state = txn.state();
  Stream& record = state.streams[stream];
  const Ref ref = state.streams.ref(stream);
  if (!await_ticket(txn, ref, record.submitted, txn.rig().deadline_after(timeout_ms))) {
    return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  }
  if (!state.streams.holds(ref)) {
    report(txn, Severity::kError, "destroy under a waiter",
           fmt::format("the stream was destroyed meanwhile, by {}", describe(state, record.freed)));
    return ACL_ERROR_RT_STREAM_ABORT;
  }
  const int code = record.error;
  if (code != 0) error_text = record.error_text.view();
  txn.set(record.error, 0);
  note_waited(txn, ref);
  return code;
}

int create_event(Txn& txn, std::uint32_t device, Ref& event) {
  State& state = txn.state();
  const Index scheduler = txn.process().schedulers[device];
  if (scheduler == 0) return ACL_ERROR_RT_CONTEXT_NULL;
  List& events = state.processes[scheduler].stream_events;
  const Index index = events.size == kEventsPerScheduler ? 0 : acquire(txn, state.stream_events);
  if (index == 0) return ACL_ERROR_RT_NO_EVENT_RESOURCE;
  zero_fields(state.stream_events[index]);
  state.stream_events[index].owner.initialize(scheduler);
  state.stream_events[index].made.initialize(txn.caller().origin);
  push_back(txn, state.stream_events, events, index);
  event = state.stream_events.ref(index);
  return ACL_RT_SUCCESS;
}

void destroy_event(Txn& txn, Index event) {
  State& state = txn.state();
  txn.set(state.stream_events[event].freed, txn.caller().origin);
  unlink(txn, state.stream_events, state.processes[state.stream_events[event].owner].stream_events,
         event);
  release(txn, state.stream_events, event, Reuse::kLate);
}

int record_event(Txn& txn, Index event, Index stream) {
  State& state = txn.state();
  StreamEvent& record = state.stream_events[event];
  txn.set(record.stream, state.streams.ref(stream));
  txn.set(record.ticket, state.streams[stream].submitted + 1);
  const int code = submit_work(
      txn, stream, {.kind = WorkKind::kRecordEvent, .other = state.stream_events.ref(event)});
  txn.set(record.recorded, code == ACL_RT_SUCCESS);
  return code;
}

bool default_stream_is_scripted(const Txn& txn) {
  return txn.process().role == Role::kProgram && !txn.state().program_has_default_stream &&
         open_launch(txn.state(), 0) != nullptr;
}

std::optional<Index> await_work(Txn& txn, Ref stream) {
  State& state = txn.state();
  Stream& record = state.streams[stream.index];
  while (state.streams.holds(stream)) {
    const Index first = record.work.head;
    if (first != 0 && record.awaited > record.completed) return first;
    const Nanos due = first == 0 || state.work[first].item.on_demand
                          ? kNever
                          : state.work[first].submitted + kLongestDelay;
    if (!wait(txn, record.bell, due, {"a task, or for someone to need one"})) return first;
  }
  return std::nullopt;
}

void finish_work(Txn& txn, Index stream, int code, std::string_view error_text) {
  State& state = txn.state();
  Stream& record = state.streams[stream];
  const Index index = pop_front(txn, state.work, record.work);
  txn.add(record.completed, 1);
  take_effect(txn, stream, state.work[index].item, record.completed);
  release(txn, state.work, index);
  if (code != 0 && record.error == 0) {
    record.error_text.assign(
        fmt::format("stream {}, task {}: {}", record.id.get(), record.completed.get(), error_text));
    txn.set(record.error, code);
  }
  txn.notify(record.progress);
  txn.commit();
}

void close_streams(Txn& txn, Index scheduler) {
  State& state = txn.state();
  const Process& process = state.processes[scheduler];
  if (!process.exited && state.settings.reclaim_delay != Nanos{}) {
    Device& device = state.devices[process.device];
    txn.add(device.unreclaimed_streams, process.streams.size);
    txn.set(device.reclaimed_at, txn.rig().now() + txn.rig().scaled(state.settings.reclaim_delay));
  }
  while (const Index stream = process.streams.head) {
    if (process.exited && !state.streams[stream].is_default) {
      report(txn, Severity::kLeak, "leak", state.streams[stream].made,
             "this stream was never destroyed");
    }
    destroy_stream(txn, stream);
  }
  while (const Index event = process.stream_events.head) {
    if (process.exited) {
      report(txn, Severity::kLeak, "leak", state.stream_events[event].made,
             "this event was never destroyed");
    }
    destroy_event(txn, event);
    txn.end_step();
  }
}

}  // namespace npurig::device
