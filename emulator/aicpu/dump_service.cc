#include "emulator/aicpu/dump_service.h"

#include <deque>
#include <filesystem>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "emulator/aicpu/services.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "system/format/dump_file.h"
#include "system/format/dump_protocol.h"

namespace npurig::aicpu {

using device::Pin;
using device::Txn;

void DumpService::serve(device::Ref scheduler, device::ThreadAddress address) {
  while (true) {
    device::ReceivedEvent request;
    {
      Txn txn(caller_);
      if (!txn.state().processes.holds(scheduler) ||
          wait_event(txn, scheduler.index, address, -1, request, "a request") != DRV_ERROR_NONE) {
        return;
      }
    }
    handle(request);
  }
}

void DumpService::handle(const device::ReceivedEvent& request) {
  const event_info& event = request.info;
  if (event.comm.subevent_id != dump::kDumpSubevent) {
    return report_ignored(caller_, request, "a dump request has sub-event 15");
  }
  if (event.priv.msg_len != dump::kDumpMessageBytes) {
    return report_ignored(caller_, request,
                          fmt::format("its message has {} bytes, not 48", event.priv.msg_len));
  }
  bool is_bound = false;
  bool is_actor = false;
  {
    const Txn txn(caller_);
    const auto& processes = txn.state().processes;
    if (!processes.holds(request.sender)) return;
    is_bound = processes[request.sender.index].host == processes[request.target.index].host.get();
    is_actor = processes[request.sender.index].role == device::Role::kActor;
  }
  if (!is_bound) {
    return report_ignored(caller_, request,
                          "its sender is not a device process of this scheduler's host");
  }

  const auto info = load<AICPUDumpUdfInfo>(event.priv.msg + sizeof(event_sync_msg));
  const Result<> written = write_dump(request.sender, is_actor, info.udfInfo, info.length);
  if (!written) {
    // The vendor's client ignores the verdict, so the failure would otherwise pass unseen.
    Txn txn(caller_);
    report(txn, device::Severity::kError, "dump refused", request.sent_by, written.error().message);
  }
  reply(caller_, request, written ? 0 : dump::kDumpFailed);
}

Result<> DumpService::write_dump(device::Ref sender, bool confined, std::uint64_t address,
                                 std::uint64_t length) {
  const Pin buffer(caller_, sender, address, length);
  if (!buffer) return fail("the request of {} bytes is not in an mbuf of its sender", length);
  NPURIG_ASSIGN(const dump::ParsedRequest request, dump::parse_request(buffer.bytes()));

  std::deque<Pin> pins;
  std::vector<ByteView> payloads;
  for (const dump::Extent& extent : request.extents) {
    if (extent.size_bytes != 0 &&
        !pins.emplace_back(caller_, sender, extent.address, extent.size_bytes)) {
      return fail("tensor {}, of {} bytes, is not in an mbuf of its sender", payloads.size(),
                  extent.size_bytes);
    }
    payloads.push_back(extent.size_bytes == 0 ? ByteView() : pins.back().bytes());
  }
  const std::scoped_lock lock(writing_);
  NPURIG_ASSIGN(NewFile file, create_file(request.path, confined));
  NPURIG_TRY(dump::write_file(request.header, payloads, file));
  return file.commit();
}

Result<NewFile> DumpService::create_file(const std::string& path, bool confined) const {
  if (confined) return actor_files_.new_file(path);
  const std::filesystem::path whole = std::filesystem::path(".") / path;
  NPURIG_ASSIGN(const Folder folder, Folder::create(whole.parent_path()));
  return folder.new_file(whole.filename().native());
}

}  // namespace npurig::aicpu
