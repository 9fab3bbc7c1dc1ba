#include "emulator/aicpu/model_player.h"

#include "emulator/aicpu/get_next.h"
#include "emulator/device/streams.h"
#include "emulator/device/tasks.h"
#include "proto/device_script.pb.h"
#include "system/base/text.h"

namespace npurig::aicpu {

Result<> ModelPlayer::play(std::uint64_t model, std::uint64_t steps) {
  const device_script::Model& script = place_.workshop.model(model);
  for (std::uint64_t& step = steps_done_[model]; steps > 0; --steps, ++step) {
    for (int index = 0; index < script.op_size(); ++index) {
      const device_script::Op& op = script.op(index);
      if (!op.channel().empty()) {
        NPURIG_TRY(get_next(place_, op, batches_taken_[&op]));
        ++batches_taken_[&op];
      }
      NPURIG_TRY(take_time(op));
      NPURIG_TRY(dump_.dump(script, index, step));
    }
  }
  return {};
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
