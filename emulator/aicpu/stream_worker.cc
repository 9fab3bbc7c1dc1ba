#include "emulator/aicpu/stream_worker.h"

#include <cstring>

#include "emulator/aicpu/model_player.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/streams.h"
#include "emulator/device/tasks.h"

namespace npurig::aicpu {
namespace {

using device::Txn;
using device::WorkItem;
using device::WorkKind;

Result<> transfer(const StreamPlace& place, const WorkItem& item) {
  const device::Pin target(place.caller, item.target, item.size_bytes);
  const device::Pin source(place.caller, item.source, item.size_bytes);
  if (!target || !source) {
    Txn txn(place.caller);
    const device::State& state = txn.state();
    if (place.exists(txn))
      report_freed_memory(txn, state.work[state.streams[place.stream.index].work.head]);
    return Failure(Error{"the memory of a copy has been freed", ACL_ERROR_RT_SYS_DMA});
  }
  if (item.kind == WorkKind::kFill) {
    std::memset(target.bytes().data(), item.value, item.size_bytes);
  } else {
    std::memmove(target.bytes().data(), source.bytes().data(), item.size_bytes);
  }
  return {};
}

Result<> await_other_stream(const StreamPlace& place, const WorkItem& item) {
  Txn txn(place.caller);
  const std::uint32_t timeout_ms = txn.state().processes[place.host.index].event_timeout_ms;
  const device::Nanos deadline =
      timeout_ms == 0 ? device::kNever : txn.rig().deadline_after(timeout_ms);
  while (place.exists(txn) && !hasten(txn, item.other, item.number)) {
    if (!wait(txn, txn.state().streams[item.other.index].progress, deadline,
              {"an event of another stream"})) {
      return Failure(Error{"the wait for an event timed out", ACL_ERROR_RT_WAIT_TIMEOUT});
    }
  }
  return {};
}

}  // namespace

void serve_stream(device::Caller& caller, Workshop& workshop, device::Ref stream) {
  Txn txn(caller);
  device::State& state = txn.state();
  if (!state.streams.holds(stream)) return;
  device::Stream& record = state.streams[stream.index];
  txn.set(record.worker, caller.task);
  const device::Process& scheduler = state.processes[record.owner];
  StreamPlace place{.caller = caller,
                    .workshop = workshop,
                    .stream = stream,
                    .scheduler = state.processes.ref(record.owner),
                    .host = state.processes.ref(scheduler.host),
                    .stream_id = record.id,
                    .device = scheduler.device};
  ModelPlayer player(place);
  while (const std::optional<device::Index> work = await_work(txn, stream)) {
    const WorkItem item = state.work[*work].item;
    place.origin = state.work[*work].origin;
    Result<> result;
    txn.without_lock([&] {
      if (item.kind == WorkKind::kCopy || item.kind == WorkKind::kFill)
        result = transfer(place, item);
      if (item.kind == WorkKind::kAwait) result = await_other_stream(place, item);
      if (item.kind == WorkKind::kModel) result = player.play(item.model, item.number);
    });
    if (!place.exists(txn)) return;
    finish_work(txn, stream.index, result ? 0 : result.error().code,
                result ? "" : result.error().message);
  }
}

}  // namespace npurig::aicpu
