#include "emulator/aicpu/dump_service.h"

#include <deque>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "emulator/aicpu/services.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "system/format/dump_file.h"
#include "system/format/dump_protocol.h"

namespace npurig::aicpu {
namespace {

using device::Caller;
using device::Pin;
using device::Ref;
using device::Txn;

struct Parties {
  Ref sender;
  Ref host;
  std::uint32_t device = 0;
  bool sender_is_actor = false;
};

Result<> send_dump(Caller& caller, Workshop& workshop, const Parties& parties,
                   const AICPUDumpUdfInfo& info) {
  const Pin buffer(caller, parties.sender, info.udfInfo, info.length);
  if (!buffer) return fail("the request of {} bytes is not in an mbuf of its sender", info.length);
  NPURIG_ASSIGN(const dump::ParsedRequest request, dump::parse_request(buffer.bytes()));

  const std::uint64_t header_bytes = request.header.size();
  OutgoingFile file{.path = request.path,
                    .pieces = {object_bytes(header_bytes), bytes_of(request.header)},
                    .device = parties.device,
                    .is_from_actor = parties.sender_is_actor};
  std::deque<Pin> pins;
  for (std::size_t i = 0; i < request.extents.size(); ++i) {
    const auto [address, size_bytes] = request.extents[i];
    if (size_bytes == 0) continue;
    if (!pins.emplace_back(caller, parties.sender, address, size_bytes)) {
      return fail("tensor {}, of {} bytes, is not in an mbuf of its sender", i, size_bytes);
    }
    file.pieces.emplace_back(pins.back().bytes());
  }
  return workshop.deliver(caller, parties.host, file);
}

void handle(Caller& caller, Workshop& workshop, const device::ReceivedEvent& request) {
  const event_info& event = request.info;
  if (event.comm.subevent_id != dump::kDumpSubevent)
    return report_ignored(caller, request, "a dump request has sub-event 15");
  if (event.priv.msg_len != dump::kDumpMessageBytes) {
    return report_ignored(caller, request,
                          fmt::format("its message has {} bytes, not 48", event.priv.msg_len));
  }
  Parties parties{.sender = request.sender, .device = request.device};
  {
    const Txn txn(caller);
    const auto& processes = txn.state().processes;
    if (!processes.holds(request.sender)) return;
    const device::Index host = processes[request.target.index].host;
    if (processes[request.sender.index].host == host) parties.host = processes.ref(host);
    parties.sender_is_actor = processes[request.sender.index].role == device::Role::kActor;
  }
  if (parties.host.index == 0) {
    return report_ignored(caller, request,
                          "its sender is not a device process of this scheduler's host");
  }
  const Result<> sent = send_dump(caller, workshop, parties,
                                  load<AICPUDumpUdfInfo>(event.priv.msg + sizeof(event_sync_msg)));
  if (!sent) {
    // The vendor's client ignores the verdict, so the failure would otherwise pass unseen.
    Txn txn(caller);
    if (txn.state().processes.holds(request.sender)) {
      report(txn, device::Severity::kError, "dump refused", request.sent_by, sent.error().message);
    }
  }
  reply(caller, request, sent ? 0 : dump::kDumpFailed);
}

}  // namespace

void serve_dumps(Caller& caller, Workshop& workshop, Ref scheduler, device::ThreadAddress address) {
  while (true) {
    device::ReceivedEvent request;
    {
      Txn txn(caller);
      if (!txn.state().processes.holds(scheduler) ||
          wait_event(txn, scheduler.index, address, -1, request, "a request") != DRV_ERROR_NONE) {
        return;
      }
    }
    handle(caller, workshop, request);
  }
}

}  // namespace npurig::aicpu
