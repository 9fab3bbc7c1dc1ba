#include "scenarios/engine/actor.h"

#include <mutex>

#include "emulator/device/tasks.h"

namespace npurig::engine {

Result<> Actor::open_device() {
  if (device_is_open_) return {};
  {
    const std::scoped_lock lock(process_.setting_up);
    if (!process_.acl_initialized) {
      Result<> started = NPURIG_CALL(cann(), aclInit, nullptr);
      // A call step has then started ACL, and ending it is left to the steps too.
      if (!started && started.error().code != ACL_ERROR_REPEAT_INITIALIZE) return started;
      process_.acl_initialized = started.has_value();
    }
  }
  NPURIG_TRY(NPURIG_CALL(cann(), aclrtSetDevice, static_cast<std::int32_t>(device())));
  device_is_open_ = true;
  return {};
}

void Actor::announce_progress() {
  device::Txn txn(link().caller());
  txn.notify(txn.state().topology);
}

void Actor::await(const std::function<bool()>& condition, std::string_view reason) {
  device::Txn txn(link().caller());
  while (!condition()) wait(txn, txn.state().topology, kNever, {reason});
}

Result<> Actor::close_device() {
  if (!std::exchange(device_is_open_, false)) return {};
  return NPURIG_CALL(cann(), aclrtResetDevice, static_cast<std::int32_t>(device()));
}

}  // namespace npurig::engine
