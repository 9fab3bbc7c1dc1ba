#include "system/profiling/control.h"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "system/base/bytes.h"
#include "system/base/text.h"
#include "system/driver/cann.h"

namespace npurig::profiling {
namespace {

using Command = MsprofCommandHandle;

constexpr std::uint32_t kGraphEngineModule = 45;
constexpr std::int32_t kRefused = -1;

constexpr auto kCommandNames = std::to_array<std::string_view>(
    {"INIT", "START", "STOP", "FINALIZE", "MODEL_SUBSCRIBE", "MODEL_UNSUBSCRIBE"});

// Guards `attached`, and keeps the changes of two commands from mixing. It is never held across an
// ABI call, a wait or the refusal handler.
std::mutex state_mutex;
Control* attached = nullptr;

Result<Command> read_command(std::uint32_t kind, const void* data, std::uint32_t length) {
  if (kind == PROF_CTRL_REPORTER) return fail("the kind REPORTER is not supported");
  if (kind == PROF_CTRL_STEPINFO) return fail("the kind STEPINFO is not supported");
  if (kind != PROF_CTRL_SWITCH) return fail("the kind {} is unknown", kind);
  if (data == nullptr) return fail("the command is null");
  if (length < sizeof(Command)) {
    return fail("the command has {} instead of {}", count_of(length, "byte"), sizeof(Command));
  }
  const auto command = load<Command>(data);
  if (command.type >= kCommandNames.size()) {
    return fail("the command type {} is unknown", command.type);
  }
  return command;
}

// The result borrows from `command`, and holds only ids below MSPROF_MAX_DEV_NUM.
Result<std::span<const std::uint32_t>> listed_devices(Cann& cann, const Command& command) {
  if (command.devNums < 1 || command.devNums > MSPROF_MAX_DEV_NUM) {
    return fail("it lists {} devices, and must list 1 to {}", command.devNums, MSPROF_MAX_DEV_NUM);
  }
  std::int32_t reported = 0;
  NPURIG_TRY(NPURIG_CALL(cann, rtGetDeviceCount, &reported));
  const auto count = static_cast<std::uint32_t>(std::clamp(reported, 0, MSPROF_MAX_DEV_NUM));
  if (command.devNums > count) {
    return fail("it lists {}, but the machine has {}", count_of(command.devNums, "device"), count);
  }
  const std::span<const std::uint32_t> devices(command.devIdList, command.devNums);
  for (const std::uint32_t device : devices) {
    if (device >= count) {
      return fail("it lists device {}, but the machine has {}", device, count_of(count, "device"));
    }
    if (std::ranges::count(devices, device) > 1) {
      return fail("it lists device {} more than once", device);
    }
  }
  return devices;
}

Result<> carry_out(Cann& cann, const Command& command,
                   std::span<std::atomic<std::uint64_t>, MSPROF_MAX_DEV_NUM> switches) {
  switch (command.type) {
    case PROF_COMMANDHANDLE_TYPE_INIT: return {};
    case PROF_COMMANDHANDLE_TYPE_START:
    case PROF_COMMANDHANDLE_TYPE_STOP: {
      NPURIG_ASSIGN(const auto devices, listed_devices(cann, command));
      const std::scoped_lock lock(state_mutex);
      for (const std::uint32_t device : devices) {
        if (command.type == PROF_COMMANDHANDLE_TYPE_START) {
          switches[device] |= command.profSwitch;
        } else {
          switches[device] &= ~command.profSwitch;
        }
      }
      return {};
    }
    case PROF_COMMANDHANDLE_TYPE_FINALIZE: {
      const std::scoped_lock lock(state_mutex);
      std::ranges::fill(switches, 0);
      return {};
    }
    default: return fail("model subscriptions are not supported");
  }
}

}  // namespace

Control::Control(Cann& cann, Scheduler& scheduler, RefusalHandler on_refusal)
    : cann_(cann), scheduler_(scheduler), on_refusal_(std::move(on_refusal)) {}

Result<std::unique_ptr<Control>> Control::attach(Cann& cann, Scheduler& scheduler,
                                                 RefusalHandler on_refusal) {
  std::unique_ptr<Control> control(new Control(cann, scheduler, std::move(on_refusal)));
  {
    // This comes first because the runtime repeats its last command during the registration.
    const std::scoped_lock lock(state_mutex);
    if (attached != nullptr) return fail("this process already has a profiling callback");
    attached = control.get();
  }
  NPURIG_TRY(NPURIG_CALL(cann, rtProfRegisterCtrlCallback, kGraphEngineModule, &callback));
  control->registered_ = true;
  return control;
}

Control::~Control() {
  // If the removal fails, the callback stays registered and refuses every call.
  if (registered_) cann_.rtProfRegisterCtrlCallback(kGraphEngineModule, nullptr);
  {
    const std::scoped_lock lock(state_mutex);
    if (attached == this) attached = nullptr;
  }
  while (const std::uint32_t running = running_calls_.load()) {
    scheduler_.wait(running_calls_, running, kNever, "the end of a profiling callback");
  }
}

std::uint64_t Control::switches(std::uint32_t device) const {
  return device < switches_.size() ? switches_[device].load() : 0;
}

std::int32_t Control::callback(std::uint32_t kind, void* data, std::uint32_t length) {
  Control* control = nullptr;
  {
    const std::scoped_lock lock(state_mutex);
    if (attached == nullptr) return kRefused;
    control = attached;
    ++control->running_calls_;
  }
  const Result<> result = control->handle(kind, data, length);
  if (!result && control->on_refusal_) control->on_refusal_(result.error());

  // The Control may be gone as soon as the count falls; wake() only uses the address.
  Scheduler& scheduler = control->scheduler_;
  std::atomic<std::uint32_t>& running = control->running_calls_;
  --running;
  scheduler.wake(running);
  return result ? 0 : kRefused;
}

Result<> Control::handle(std::uint32_t kind, const void* data, std::uint32_t length) {
  const Result<Command> command = read_command(kind, data, length);
  if (!command) return fail_in("profiling callback", command.error());
  Result<> result = carry_out(cann_, *command, switches_);
  if (result) return result;
  return fail_in(fmt::format("profiling command {}", kCommandNames[command->type]), result.error());
}

}  // namespace npurig::profiling
