#include "system/dump/device_dumper.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "system/base/text.h"
#include "system/format/dump_file.h"
#include "system/format/dump_protocol.h"

namespace npurig::dump {
namespace {

static_assert(sizeof(event_sync_msg) + sizeof(AICPUDumpUdfInfo) == kDumpMessageBytes);

struct Event {
  std::int32_t pid = 0;
  unsigned group = 0;
  unsigned subevent = 0;
  std::span<char> message;  // The driver overwrites its start with the return address.
  std::chrono::milliseconds timeout{};
};

struct Reply {
  unsigned length_bytes = 0;
  event_proc_result body{};
};

Result<Reply> send_and_wait(Cann& cann, std::uint32_t device, const Event& event) {
  event_summary summary{.pid = event.pid,
                        .grp_id = event.group,
                        .event_id = static_cast<EVENT_ID>(kEventId),
                        .subevent_id = event.subevent,
                        .msg_len = static_cast<unsigned>(event.message.size()),
                        .msg = event.message.data(),
                        .dst_engine = CCPU_DEVICE,
                        .policy = ONLY};
  event_proc_result body{};
  event_reply reply{.buf = reinterpret_cast<char*>(&body), .buf_len = sizeof body};
  NPURIG_TRY(NPURIG_CALL(
      cann, halEschedSubmitEventSync, device, &summary,
      static_cast<int>(std::clamp<std::int64_t>(event.timeout.count(), 1, INT_MAX)), &reply));
  return Reply{.length_bytes = reply.reply_len, .body = body};
}

// The driver's code says only that a reply came.
Result<> check_reply(const Reply& reply) {
  if (reply.length_bytes != sizeof reply.body) {
    return fail("the AICPU scheduler's reply has {} instead of {}",
                count_of(reply.length_bytes, "byte"), sizeof reply.body);
  }
  if (reply.body.ret == 0) return {};
  return Failure(Error{.message = fmt::format("the AICPU scheduler answered {}", reply.body.ret),
                       .code = reply.body.ret});
}

// The scheduler's process, its dump group or its dump thread is not there.
bool is_receiver_missing(int code) {
  return code == DRV_ERROR_NO_PROCESS || code == DRV_ERROR_UNINIT ||
         code == DRV_ERROR_NO_SUBSCRIBE_THREAD;
}

// Whether the driver gives this code only before it has queued the event.
bool is_unsent(int code) {
  return is_receiver_missing(code) || code == DRV_ERROR_INVALID_DEVICE ||
         code == DRV_ERROR_PARA_ERROR || code == DRV_ERROR_NO_RESOURCES ||
         code == DRV_ERROR_NO_EVENT_RESOURCES || code == DRV_ERROR_QUEUE_FULL ||
         code == DRV_ERROR_NOT_SUPPORT;
}

}  // namespace

DeviceDumper::DeviceDumper(Cann& cann, Scheduler& scheduler, Settings settings)
    : Dumper(scheduler, std::move(settings)), cann_(cann) {}

Result<std::string> DeviceDumper::deliver(Request& request) {
  NPURIG_ASSIGN(Destination destination, next_destination(request));
  NPURIG_ASSIGN(const std::string encoded,
                encode_request(request.op_name, destination.time_us, request.inputs,
                               request.outputs, destination.path));

  if (service_pid_ == 0) {
    const Result<> started = start_service();
    if (!started) return fail_in("cannot start the dump thread", started.error());
  }
  NPURIG_ASSIGN(OwnedMbuf buffer, OwnedMbuf::allocate(cann_, settings().device, encoded.size()));
  copy_bytes(bytes_of(encoded), buffer.data().data());
  NPURIG_TRY(submit({.buffer = std::move(buffer), .memory = std::move(request.memory)}));
  return std::move(destination.path);
}

Result<> DeviceDumper::start_service() {
  const halQueryDevpidInfo query{
      .hostpid = settings().host_pid, .devid = settings().device, .proc_type = DEVDRV_PROCESS_CP1};
  pid_t pid = 0;
  NPURIG_TRY(NPURIG_CALL(cann_, halQueryDevpid, query, &pid));
  if (pid <= 0) return fail("halQueryDevpid gave {}, which is not a process id", pid);
  alignas(event_sync_msg) std::array<char, EVENT_MAX_MSG_LEN> message{};
  const Event event{.pid = pid,
                    .group = kStartGroup,
                    .subevent = kStartSubevent,
                    .message = message,
                    .timeout = kStartTimeout};
  NPURIG_TRY(send_and_wait(cann_, settings().device, event).and_then(check_reply));
  service_pid_ = pid;
  return {};
}

Result<> DeviceDumper::submit(Loan loan) {
  alignas(AICPUDumpUdfInfo) std::array<char, kDumpMessageBytes> message{};
  store(&message[sizeof(event_sync_msg)],
        AICPUDumpUdfInfo{.length = loan.buffer.data().size(),
                         .udfInfo = reinterpret_cast<std::uintptr_t>(loan.buffer.data().data()),
                         .udfPid = static_cast<std::uint32_t>(getpid())});
  const Event event{.pid = service_pid_,
                    .group = kDumpGroup,
                    .subevent = kDumpSubevent,
                    .message = message,
                    .timeout = settings().timeout};
  const Result<Reply> reply = send_and_wait(cann_, settings().device, event);
  if (!reply) {
    if (is_receiver_missing(reply.error().code)) service_pid_ = 0;
    if (!is_unsent(reply.error().code)) unanswered_.push_back(std::move(loan));
    return Failure(reply.error());
  }
  // The scheduler serves requests in order, so any answer shows that it is done with earlier ones.
  unanswered_.clear();
  return check_reply(*reply);
}

}  // namespace npurig::dump
