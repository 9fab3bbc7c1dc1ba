#include "emulator/aicpu/get_next.h"

#include "emulator/aicpu/script_tensors.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/queues.h"
#include "emulator/device/streams.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"
#include "system/base/text.h"
#include "system/format/tdt_entry.h"
#include "system/tensor/elements.h"

namespace npurig::aicpu {
namespace {

using device::Index;
using device::Txn;

Failure fail_with(int code, std::string message) {
  return Failure(Error{std::move(message), code});
}

Failure starved(const device::State& state, Index index, std::string_view channel,
                std::uint32_t timeout_ms) {
  const device::Queue& queue = state.queues[index];
  return fail_with(
      ACL_ERROR_RT_AICPU_TIMEOUT,
      fmt::format("GetNext got no batch for {}: {}",
                  describe_duration(std::chrono::milliseconds(timeout_ms)),
                  index == 0
                      ? fmt::format("there is no channel {}", quote(channel))
                      : fmt::format("{} has had {} in and {} out", describe(queue),
                                    queue.counters.enqueued.get(), queue.counters.dequeued.get())));
}

// The next entry, which the caller then owns.
Result<Index> take_entry(Txn& txn, const StreamPlace& place, std::string_view channel) {
  device::State& state = txn.state();
  const device::Nanos started = txn.rig().now();
  while (place.exists(txn)) {
    const Index index =
        find_in(state.queues, state.processes[place.scheduler.index].queues,
                [&](const device::Queue& queue) { return queue.name.view() == channel; });
    device::Queue& queue = state.queues[index];
    if (queue.entries.size != 0) {
      const Index entry = pop_entry(txn, index);
      take_ownership(txn, entry);
      admit_payload(txn.rig(), state.blocks[state.mbufs[entry].block]);
      return entry;
    }
    const std::uint32_t timeout_ms = op_timeout_ms(state.processes[place.host.index]);
    const device::Nanos deadline =
        timeout_ms == device::kNoOpTimeout
            ? device::kNever
            : started + txn.rig().scaled(std::chrono::milliseconds(timeout_ms));
    const std::string reason =
        index == 0 ? fmt::format("a channel named {}, in GetNext", quote(channel)) : "a batch in";
    if (!wait(txn, index == 0 ? state.topology : queue.filled, deadline,
              {.reason = reason, .queue = index})) {
      if (index != 0) txn.add(queue.counters.refused_empty, 1);
      return starved(state, index, channel, timeout_ms);
    }
  }
  return fail_with(ACL_ERROR_RT_STREAM_ABORT, "the stream was destroyed");
}

// Nothing if the records are the expected batch.
std::optional<std::string> difference(const device_script::Batch& expected,
                                      std::span<const tdt::Record> records) {
  if (std::cmp_not_equal(expected.tensor_size(), records.size())) {
    return fmt::format("expected {}, but got {}", count_of(expected.tensor_size(), "item"),
                       records.size());
  }
  for (int i = 0; i < expected.tensor_size(); ++i) {
    Shape shape(records[i].dims.size() / sizeof(std::int64_t));
    copy_bytes(records[i].dims, reinterpret_cast<std::byte*>(shape.data()));
    const TensorView actual{
        .type = data_type_from_acl(records[i].acl_type).value_or(DataType::kUndefined),
        .shape = shape,
        .data = records[i].data};
    if (const auto text = first_difference(view_of(expected.tensor(i)), actual))
      return fmt::format("item {}: {}", i + 1, *text);
  }
  return std::nullopt;
}

Result<> examine(const StreamPlace& place, const device_script::Op& op, std::uint64_t number,
                 ByteView entry) {
  std::vector<tdt::Record> records;
  if (const auto parsed = tdt::parse_entry(entry, records); !parsed) {
    return fail_with(ACL_ERROR_RT_AICPU_EXCEPTION,
                     "GetNext got a malformed batch: " + parsed.error().message);
  }
  for (const tdt::Record& record : records) {
    if (record.kind == tdt::ItemKind::kEndOfSequence)
      return fail_with(ACL_ERROR_RT_END_OF_SEQUENCE, "GetNext reached the end of the sequence");
    if (record.kind != tdt::ItemKind::kTensor)
      return fail_with(ACL_ERROR_RT_AICPU_EXCEPTION, "GetNext got an abnormal item");
  }
  if (op.expected().empty()) return {};
  if (const auto text =
          difference(op.expected(static_cast<int>(number % op.expected_size())), records)) {
    Txn txn(place.caller);
    report(txn, device::Severity::kError, "wrong batch", place.origin,
           fmt::format("batch {} on the channel {}: {}", number + 1, quote(op.channel()), *text));
  }
  return {};
}

}  // namespace

Result<> get_next(const StreamPlace& place, const device_script::Op& op, std::uint64_t number) {
  Txn txn(place.caller);
  NPURIG_ASSIGN(const Index entry, take_entry(txn, place, op.channel()));
  const ByteView bytes = payload_of(txn.rig(), txn.state().mbufs[entry]);
  Result<> result;
  txn.without_lock([&] { result = examine(place, op, number, bytes); });
  free_owned(txn, entry);
  return result;
}

}  // namespace npurig::aicpu
