#include "emulator/aicpu/services.h"

#include <thread>

#include "emulator/aicpu/dump_service.h"
#include "emulator/aicpu/stream_worker.h"
#include "emulator/device/call.h"
#include "emulator/device/findings.h"
#include "emulator/device/routes.h"
#include "emulator/device/sync_events.h"
#include "emulator/device/tasks.h"
#include "system/format/dump_protocol.h"

namespace npurig::aicpu {

using device::Caller;
using device::Index;
using device::ReceivedEvent;
using device::Txn;

void Services::start(Index task) {
  run_as(task, [this](Caller& caller) { serve_inbox(caller); });
}

void Services::run_as(Index task, Service service) {
  std::thread([this, task, service = std::move(service)] {
    Caller caller{.rig = rig_, .process = process_, .task = task, .side = device::Side::kDevice};
    begin_task(caller);
    service(caller);
    end_task(caller);
  }).detach();
}

void Services::start_thread(Txn& txn, std::string_view name, Service service) {
  const Index task =
      add_task(txn, process_, device::Side::kDevice, {.actor = kActor, .thread = name});
  if (task == 0)
    return report(txn, device::Severity::kError, "limit", "there are too many threads");
  run_as(task, std::move(service));
}

void Services::start_requested(Caller& caller, const ReceivedEvent& request) {
  Txn txn(caller);
  if (static_cast<device::Service>(request.info.comm.subevent_id) == device::Service::kStream) {
    return start_thread(
        txn, fmt::format("stream {}", txn.state().streams[request.subject.index].id.get()),
        [this, stream = request.subject](Caller& worker) {
          serve_stream(worker, workshop_, stream);
        });
  }
  start_thread(txn, "routes", [](Caller& router) {
    Txn routing(router);
    while (true) {
      if (!forward_entries(routing))
        wait(routing, routing.state().routing_bell, device::kNever, {"an entry"});
    }
  });
}

void Services::serve_inbox(Caller& caller) {
  while (true) {
    const ReceivedEvent request = [&] {
      Txn txn(caller);
      return take_served_event(txn);
    }();
    const event_info& event = request.info;
    if (request.target.index == 0) {
      start_requested(caller, request);
    } else if (event.comm.event_id == dump::kEventId &&
               event.comm.subevent_id == dump::kStartSubevent &&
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
  start_thread(txn, fmt::format("dump on device {}", request.device),
               [this, target = request.target, address](Caller& worker) {
                 serve_dumps(worker, workshop_, target, address);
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
