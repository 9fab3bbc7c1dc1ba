#include "emulator/aicpu/model_player.h"

#include "emulator/aicpu/get_next.h"
#include "emulator/aicpu/script_tensors.h"
#include "emulator/device/call.h"
#include "emulator/device/faults.h"
#include "emulator/device/findings.h"
#include "emulator/device/profile_link.h"
#include "emulator/device/streams.h"
#include "emulator/device/tasks.h"
#include "proto/device_script.pb.h"
#include "system/base/text.h"

namespace npurig::aicpu {
namespace {

prof::TensorEntry profile_entry(const device_script::Tensor& tensor, bool is_output) {
  prof::TensorEntry entry{
      .is_output = is_output ? 1U : 0U,
      .format = static_cast<std::uint32_t>(tensor.format()),
      .data_type = static_cast<std::uint32_t>(acl_number(view_of(tensor).type))};
  const std::size_t rank = std::min<std::size_t>(tensor.shape_size(), entry.shape.size());
  std::ranges::transform(view_of(tensor).shape.first(rank), entry.shape.begin(),
                         [](std::int64_t size) { return static_cast<std::uint32_t>(size); });
  return entry;
}

}  // namespace

Result<> ModelPlayer::play(std::uint64_t model, std::uint64_t steps) {
  const device_script::Model& script = place_.workshop.model(model);
  for (std::uint64_t& step = steps_done_[model]; steps > 0; --steps, ++step) {
    for (int index = 0; index < script.op_size(); ++index) {
      const device_script::Op& op = script.op(index);
      const device::Nanos began = place_.caller.rig.now();
      const device::Scope scope{
          .device = place_.device, .channel = op.channel(), .about = op.name()};
      if (const int code = strike(place_.caller, device::Point::kOp, scope).code()) {
        return Failure(Error{fmt::format("the op {} failed", quote(op.name())), code});
      }
      device::TraceRecord& record =
          trace_point(place_.caller, device::Point::kOp,
                      {static_cast<std::int64_t>(model), index, static_cast<std::int64_t>(step)});
      if (!op.channel().empty()) {
        NPURIG_TRY(get_next(place_, op, batches_taken_[&op]));
        ++batches_taken_[&op];
      }
      NPURIG_TRY(take_time(op));
      record.end = place_.caller.rig.now();
      profile(script, index, step, began);
      NPURIG_TRY(dump_.dump(script, index, step));
    }
  }
  return {};
}

void ModelPlayer::profile(const device_script::Model& model, int index, std::uint64_t step,
                          device::Nanos began) {
  device::Txn txn(place_.caller);
  if (!is_profiled(txn, place_.host, place_.device)) return;
  const device_script::Op& op = model.op(index);
  const std::uint64_t begin_ns =
      std::max(device::profile_time(began), last_op_end_ns_) + device::kOpSpacingNs;
  last_op_end_ns_ =
      begin_ns + std::max<std::uint64_t>((txn.rig().now() - began).count(), device::kOpSpacingNs);
  device::OpRun run{.facts = {.device = place_.device,
                              .model = model.id(),
                              .stream = static_cast<std::uint16_t>(place_.stream_id),
                              .task = next_task_++,
                              .starts_step = index == 0,
                              .ends_step = index + 1 == model.op_size(),
                              .on_aicpu = !op.channel().empty(),
                              .step = step + 1,
                              .begin_ns = begin_ns,
                              .end_ns = last_op_end_ns_},
                    .name = op.name(),
                    .type = op.type()};
  for (const device_script::Tensor& tensor : op.input())
    run.tensors.push_back(profile_entry(tensor, false));
  for (const device_script::Tensor& tensor : op.output())
    run.tensors.push_back(profile_entry(tensor, true));
  if (!post_op_run(txn, place_.host, run)) {
    report(txn, device::Severity::kError, "profile incomplete", place_.origin,
           "too many ops have run since a stream was last synchronised");
  }
}

Result<> ModelPlayer::take_time(const device_script::Op& op) {
  yield(place_.caller);
  device::Txn txn(place_.caller);
  const device::Process& host = txn.state().processes[place_.host.index];
  // The default time-out is that of AICPU operators. The AI Core's is far longer.
  const device::Nanos limit =
      host.op_timeout_ms == 0 ? device::kNever : std::chrono::milliseconds(op_timeout_ms(host));
  const device::Nanos duration = std::chrono::microseconds(op.duration_us());
  const device::Nanos end = txn.rig().now() + txn.rig().scaled(std::min(duration, limit));
  const std::string reason = fmt::format("the end of the op {}", quote(op.name()));
  while (place_.exists(txn) &&
         wait(txn, txn.state().tasks[place_.caller.task].bell, end, {reason})) {
  }
  if (!place_.exists(txn))
    return Failure(Error{"the stream was destroyed", ACL_ERROR_RT_STREAM_ABORT});
  if (duration <= limit) return {};
  return Failure(Error{
      fmt::format("the op {} ran for more than {}", quote(op.name()), describe_duration(limit)),
      ACL_ERROR_RT_AICORE_TIMEOUT});
}

}  // namespace npurig::aicpu
