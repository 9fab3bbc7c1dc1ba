#include "emulator/device/sync_events.h"

#include "system/base/bytes.h"

namespace npurig::device {
namespace {

constexpr std::uint32_t kThreadsPerReplyGroup = 16;
constexpr std::uint32_t kFirstReplyEvent = 28;
constexpr std::uint32_t kOrdinarySlots = 64;  // The rest are for EVENT_DRV_MSG_EX.
constexpr std::uint16_t kSequenceNumbers = 2000;

// The first synchronous submit attaches the process and takes 18 of its 32 named groups.
drvError_t prepare_reply_groups(Txn& txn, std::uint32_t device) {
  State& state = txn.state();
  const Index process = txn.caller().process;
  const auto port = [&]() -> Port& { return state.ports[txn.process().ports[device]]; };
  if (port().attachments == 0 || port().reply_group_count == 0) {
    if (const drvError_t error = attach_events(txn, process, device)) return error;
  }
  while (port().reply_group_count < kReplyGroups) {
    const std::uint32_t count = port().reply_group_count;
    std::uint32_t group = 0;
    if (const drvError_t error =
            create_named_group(txn, process, device, fmt::format("sync_reply_{}", count),
                               GRP_TYPE_BIND_CP_CPU, kThreadsPerReplyGroup, group)) {
      return error;
    }
    txn.set(port().reply_groups[count], static_cast<std::uint8_t>(group));
    txn.add(port().reply_group_count, 1);
    txn.commit();
  }
  return DRV_ERROR_NONE;
}

std::optional<std::uint32_t> take_slot(Txn& txn, Port& port, EVENT_ID event) {
  const bool ordinary = event != EVENT_DRV_MSG_EX;
  const std::uint32_t end = ordinary ? kOrdinarySlots : kReplySlots;
  for (std::uint32_t slot = ordinary ? 0 : kOrdinarySlots; slot < end; ++slot) {
    if (port.reply_slot_busy[slot]) continue;
    txn.set(port.reply_slot_busy[slot], true);
    txn.set(port.reply_sequence[slot],
            static_cast<std::uint16_t>((port.reply_sequence[slot] + 1) % kSequenceNumbers));
    return slot;
  }
  return std::nullopt;
}

void write_return_address(Txn& txn, event_summary& event, ThreadAddress address,
                          std::uint32_t sequence) {
  auto header = load<event_sync_msg>(event.msg);
  header.pid = static_cast<std::uint32_t>(txn.process().pid.get()) & 0x3FFFFFU;
  header.dst_engine = txn.caller().side == Side::kHost ? CCPU_HOST : CCPU_DEVICE;
  header.gid = address.group & 0x3FU;
  header.tid = address.thread & 0xFFU;
  header.event_id = (kFirstReplyEvent + address.thread) & 0x3FU;
  header.subevent_id = sequence & 0xFFFU;
  store(event.msg, header);
}

drvError_t exchange(Txn& txn, ThreadAddress address, std::uint32_t sequence, event_summary& event,
                    int timeout_ms, event_reply& reply) {
  const Index process = txn.caller().process;
  const std::uint64_t mask = std::uint64_t{1} << (kFirstReplyEvent + address.thread);
  if (const drvError_t error = subscribe(txn, process, address, mask)) return error;
  if (const drvError_t error = register_thread(txn, process, address)) return error;
  write_return_address(txn, event, address, sequence);
  if (const drvError_t error = submit_event(txn, process, address.device, event, kAnyThread))
    return error;
  if (reply.buf == nullptr || reply.buf_len == 0) return DRV_ERROR_PARA_ERROR;

  // A late reply to an earlier call is skipped, and starts the time-out again.
  const std::uint64_t request_serial = txn.state().events_submitted;
  ReceivedEvent answer;
  do {
    if (const drvError_t error =
            wait_event(txn, process, address, timeout_ms, answer, "the reply to its event")) {
      return error;
    }
    if (answer.info.priv.msg_len > reply.buf_len) return DRV_ERROR_EVENT_NOT_MATCH;
    std::memcpy(reply.buf, answer.info.priv.msg, answer.info.priv.msg_len);
  } while (answer.info.comm.subevent_id != sequence || answer.serial <= request_serial);
  reply.reply_len = answer.info.priv.msg_len;
  return DRV_ERROR_NONE;
}

}  // namespace

drvError_t submit_and_wait(Caller& caller, std::uint32_t device, event_summary& event,
                           int timeout_ms, event_reply& reply) {
  Txn txn(caller);
  State& state = txn.state();
  if (const drvError_t error = prepare_reply_groups(txn, device)) return error;
  const Ref port_ref = state.ports.ref(txn.process().ports[device]);
  Port& port = state.ports[port_ref.index];
  const std::optional<std::uint32_t> slot = take_slot(txn, port, event.event_id);
  if (!slot) return DRV_ERROR_NO_EVENT_RESOURCES;

  const ThreadAddress address{.device = device,
                              .group = port.reply_groups[*slot / kThreadsPerReplyGroup],
                              .thread = *slot % kThreadsPerReplyGroup};
  const drvError_t result =
      exchange(txn, address, port.reply_sequence[*slot], event, timeout_ms, reply);
  if (state.ports.holds(port_ref)) txn.set(port.reply_slot_busy[*slot], false);
  return result;
}

event_summary reply_to(const event_info& request, event_proc_result& body) {
  const auto header = load<event_sync_msg>(request.priv.msg);
  return {.pid = static_cast<int>(header.pid),
          .grp_id = header.gid,
          .event_id = static_cast<EVENT_ID>(header.event_id),
          .subevent_id = header.subevent_id,
          .msg_len = sizeof body,
          .msg = reinterpret_cast<char*>(&body),
          .dst_engine = header.dst_engine,
          .policy = ONLY};
}

}  // namespace npurig::device
