#include "scenarios/engine/actor.h"

#include <mutex>

namespace npurig::engine {

Result<> Actor::open_device() {
  if (device_is_open_) return {};
  {
    const std::scoped_lock lock(process_.setting_up);
    if (!process_.acl_initialized) NPURIG_TRY(NPURIG_CALL(cann(), aclInit, nullptr));
    process_.acl_initialized = true;
  }
  NPURIG_TRY(NPURIG_CALL(cann(), aclrtSetDevice, static_cast<std::int32_t>(device())));
  device_is_open_ = true;
  return {};
}

Result<> Actor::close_device() {
  if (!std::exchange(device_is_open_, false)) return {};
  return NPURIG_CALL(cann(), aclrtResetDevice, static_cast<std::int32_t>(device()));
}

}  // namespace npurig::engine
