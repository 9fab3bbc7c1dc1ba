// The aclprof calls that send a model's op times down a pipe, and those that read them.
#include <unistd.h>

#include <algorithm>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

using Mode = Profiler::Mode;

template <class Predicate>
bool any_subscription(const Profiler& profiler, Predicate matches) {
  return std::ranges::any_of(profiler.subscriptions,
                             [&](const auto& pair) { return matches(pair.second); });
}

std::optional<OpDescription> op_at(const void* ops, std::size_t size, std::uint32_t index) {
  if (ops == nullptr || size % sizeof(OpDescription) != 0 || index >= size / sizeof(OpDescription))
    return std::nullopt;
  const auto op =
      load<OpDescription>(static_cast<const std::byte*>(ops) + (index * sizeof(OpDescription)));
  return op.magic == OpDescription().magic ? std::optional(op) : std::nullopt;
}

const std::string* text_in(Session& session, const std::optional<OpDescription>& op,
                           std::uint64_t OpDescription::* field) {
  return op ? session.profiler.recorder.text_of((*op).*field) : nullptr;
}

aclError give_length(const std::string* text, std::size_t* length) {
  if (text == nullptr || length == nullptr) return ACL_ERROR_INVALID_PARAM;
  *length = text->size() + 1;
  return ACL_SUCCESS;
}

aclError give_text(const std::string* text, char* target, std::size_t length) {
  if (text == nullptr || target == nullptr || length <= text->size())
    return ACL_ERROR_INVALID_PARAM;
  std::memcpy(target, text->c_str(), text->size() + 1);
  return ACL_SUCCESS;
}

}  // namespace

aclprofSubscribeConfig* Behaviour::aclprofCreateSubscribeConfig(int8_t times,
                                                                aclprofAicoreMetrics metrics,
                                                                void* descriptor) {
  // A scenario has no descriptor of its own to name.
  if (descriptor == nullptr || times < 0 || times > 1 ||
      device::Txn(client_).process().role == device::Role::kActor)
    return nullptr;
  const auto [handle, config] = session_.profiler.subscribe_configs.make(client_);
  config = {.switches = (times == 1 ? ACL_PROF_TASK_TIME | ACL_PROF_TASK_TIME_L0 : 0) |
                        (metrics == ACL_AICORE_NONE ? 0 : ACL_PROF_AICORE_METRICS),
            .metrics = metrics,
            .descriptor = load<int>(descriptor)};
  return handle;
}

aclError Behaviour::aclprofDestroySubscribeConfig(const aclprofSubscribeConfig* config) {
  return session_.profiler.subscribe_configs.destroy(client_, config);
}

aclError Behaviour::aclprofModelSubscribe(uint32_t model, const aclprofSubscribeConfig* config) {
  Profiler& profiler = session_.profiler;
  std::unique_lock lock(profiler.mutex);
  if (!profiler.model_devices.contains(model)) return ACL_ERROR_INVALID_MODEL_ID;
  const SubscribeConfig* wanted = profiler.subscribe_configs.find(client_, config);
  if (wanted == nullptr || wanted->switches == 0) return ACL_ERROR_INVALID_PARAM;
  if (profiler.mode == Mode::kApi) return ACL_ERROR_PROF_API_CONFLICT;
  if (profiler.subscriptions.contains(model)) return ACL_ERROR_PROF_REPEAT_SUBSCRIBE;
  if (any_subscription(profiler, [&](const auto& other) {
        return other.config.switches != wanted->switches || other.config.metrics != wanted->metrics;
      })) {
    return ACL_ERROR_INVALID_PROFILING_CONFIG;
  }
  const std::uint32_t device = profiler.model_devices.at(model);
  profiler.subscriptions[model] = {*wanted, device};
  update_device_switches(client_, profiler);
  if (std::exchange(profiler.mode, Mode::kSubscribe) == Mode::kSubscribe) return ACL_SUCCESS;
  MsprofCommandHandle command =
      make_command(PROF_COMMANDHANDLE_TYPE_START, wanted->switches, DeviceSet().set(device));
  command.cacheFlag = 1;
  lock.unlock();
  send_command(client_, command);
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofModelUnSubscribe(uint32_t model) {
  Profiler& profiler = session_.profiler;
  std::unique_lock lock(profiler.mutex);
  if (!profiler.model_devices.contains(model)) return ACL_ERROR_INVALID_MODEL_ID;
  if (profiler.mode == Mode::kApi) return ACL_ERROR_PROF_API_CONFLICT;
  if (!profiler.subscriptions.contains(model)) return ACL_ERROR_INVALID_MODEL_ID;
  drain_devices(client_, profiler);
  const Profiler::Subscription ended = profiler.subscriptions.extract(model).mapped();
  update_device_switches(client_, profiler);
  if (profiler.subscriptions.empty()) profiler.mode = Mode::kOff;
  if (!any_subscription(profiler, [&](const auto& other) {
        return other.config.descriptor == ended.config.descriptor;
      })) {
    close(ended.config.descriptor);
  }
  if (any_subscription(profiler, [&](const auto& other) { return other.device == ended.device; }))
    return ACL_SUCCESS;
  lock.unlock();
  send_command(client_, make_command(PROF_COMMANDHANDLE_TYPE_STOP, ended.config.switches,
                                     DeviceSet().set(ended.device)));
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofGetOpDescSize(size_t* size) {
  if (size == nullptr) return ACL_ERROR_INVALID_PARAM;
  *size = sizeof(OpDescription);
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofGetOpNum(const void* ops, size_t size, uint32_t* count) {
  if (!op_at(ops, size, 0) || count == nullptr) return ACL_ERROR_INVALID_PARAM;
  *count = static_cast<std::uint32_t>(size / sizeof(OpDescription));
  return ACL_SUCCESS;
}

aclError Behaviour::aclprofGetOpTypeLen(const void* ops, size_t size, uint32_t index,
                                        size_t* length) {
  return give_length(text_in(session_, op_at(ops, size, index), &OpDescription::type), length);
}

aclError Behaviour::aclprofGetOpType(const void* ops, size_t size, uint32_t index, char* text,
                                     size_t length) {
  return give_text(text_in(session_, op_at(ops, size, index), &OpDescription::type), text, length);
}

aclError Behaviour::aclprofGetOpNameLen(const void* ops, size_t size, uint32_t index,
                                        size_t* length) {
  return give_length(text_in(session_, op_at(ops, size, index), &OpDescription::name), length);
}

aclError Behaviour::aclprofGetOpName(const void* ops, size_t size, uint32_t index, char* text,
                                     size_t length) {
  return give_text(text_in(session_, op_at(ops, size, index), &OpDescription::name), text, length);
}

uint64_t Behaviour::aclprofGetOpStart(const void* ops, size_t size, uint32_t index) {
  return op_at(ops, size, index).value_or(OpDescription()).begin_ns;
}

uint64_t Behaviour::aclprofGetOpEnd(const void* ops, size_t size, uint32_t index) {
  return op_at(ops, size, index).value_or(OpDescription()).end_ns;
}

uint64_t Behaviour::aclprofGetOpDuration(const void* ops, size_t size, uint32_t index) {
  return aclprofGetOpEnd(ops, size, index) - aclprofGetOpStart(ops, size, index);
}

size_t Behaviour::aclprofGetModelId(const void* ops, size_t size, uint32_t index) {
  return op_at(ops, size, index).value_or(OpDescription{.model = ACL_ERROR_INVALID_PARAM}).model;
}

aclprofSubscribeOpFlag Behaviour::aclprofGetOpFlag(const void* ops, size_t size, uint32_t index) {
  return op_at(ops, size, index) ? ACL_SUBSCRIBE_OP : ACL_SUBSCRIBE_NONE;
}

}  // namespace npurig::emulator
