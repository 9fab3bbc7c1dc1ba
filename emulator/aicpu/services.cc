#include "emulator/aicpu/services.h"

#include <thread>

#include "emulator/aicpu/dump_service.h"
#include "emulator/device/call.h"
#include "emulator/device/findings.h"
#include "emulator/device/sync_events.h"
#include "emulator/device/tasks.h"
#include "system/format/dump_protocol.h"

namespace npurig::aicpu {

using device::Caller;
using device::Index;
using device::ReceivedEvent;
using device::Txn;

Services::Services(device::Rig& rig, Index process, Folder actor_files)
    : rig_(rig), process_(process), actor_files_(std::move(actor_files)) {}

void Services::start(Index task) {
  run_as(task, [this](Caller& caller) { serve_control_events(caller); });
}

void Services::stop_writing() { writing_.lock(); }

void Services::run_as(Index task, std::function<void(Caller&)> service) {
  std::thread([this, task, service = std::move(service)] {
    Caller caller{.rig = rig_, .process = process_, .task = task, .side = device::Side::kDevice};
    begin_task(caller);
    service(caller);
    end_task(caller);
  }).detach();
}

void Services::serve_control_events(Caller& caller) {
  while (true) {
    const ReceivedEvent request = [&] {
      Txn txn(caller);
      return take_served_event(txn);
    }();
    const event_info& event = request.info;
    if (event.comm.event_id == dump::kEventId && event.comm.subevent_id == dump::kStartSubevent &&
        event.priv.msg_len >= sizeof(event_sync_msg)) {
      start_dump_service(caller, request);
      reply(caller, request, 0);
    } else {
      report_ignored(caller, request, "only the request to start the dump thread is modelled");
    }
  }
}

void Services::start_dump_service(Caller& caller, const ReceivedEvent& request) {
  Txn txn(caller);
  const Index scheduler = request.target.index;
  const device::ThreadAddress address{.device = request.device, .group = dump::kDumpGroup};
  // A second request finds the group there, and is answered all the same.
  if (create_event_group(txn, scheduler, address.device, address.group, GRP_TYPE_BIND_CP_CPU) !=
          DRV_ERROR_NONE ||
      subscribe(txn, scheduler, address, std::uint64_t{1} << dump::kEventId) != DRV_ERROR_NONE ||
      register_thread(txn, scheduler, address) != DRV_ERROR_NONE) {
    return;
  }
  const std::string name = fmt::format("dump on device {}", request.device);
  const Index task =
      add_task(txn, process_, device::Side::kDevice, {.actor = kActor, .thread = name});
  if (task == 0)
    return report(txn, device::Severity::kError, "limit", "there are too many threads");
  run_as(task, [this, target = request.target, address](Caller& worker) {
    DumpService(worker, actor_files_, writing_).serve(target, address);
  });
}

void reply(Caller& caller, const ReceivedEvent& request, std::int32_t verdict) {
  event_proc_result body{.ret = verdict, .data = {}};
  const event_summary answer = device::reply_to(request.info, body);
  make_call(caller, abi::Function::halEschedSubmitEvent, abi::Reach::kShared,
            device::TracedValues::of(request.device), [&] {
              Txn txn(caller);
              return submit_event(txn, request.target.index, request.device, answer,
                                  device::kAnyThread);
            });
}

void report_ignored(Caller& caller, const ReceivedEvent& request, std::string_view why) {
  const event_info_common& event = request.info.comm;
  Txn txn(caller);
  report(txn, device::Severity::kError, "malformed event", request.sent_by,
         fmt::format("the AICPU scheduler does not answer event {}, sub-event {}, in group {}: {}",
                     static_cast<int>(event.event_id), event.subevent_id, event.grp_id, why));
}

}  // namespace npurig::aicpu
