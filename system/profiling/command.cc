#include "system/profiling/command.h"

#include <algorithm>
#include <array>
#include <map>

#include "proto/abi/vendor.h"
#include "system/base/bytes.h"
#include "system/base/text.h"

namespace npurig::profiling {
namespace {

static_assert(kMostDevices == MSPROF_MAX_DEV_NUM);

constexpr std::size_t kMostItems = 1000;

constexpr auto kNames = std::to_array<std::string_view>(
    {"INIT", "START", "STOP", "FINALIZE", "MODEL_SUBSCRIBE", "MODEL_UNSUBSCRIBE"});
constexpr auto kTextNames =
    std::to_array<std::string_view>({"prof_init", "prof_start", "prof_stop", "prof_finalize",
                                     "prof_model_subscribe", "prof_model_cancel_subscribe"});

using Values = std::map<std::string_view, std::string_view>;

bool takes_devices(CommandType type) {
  return type == CommandType::kStart || type == CommandType::kStop;
}

bool takes_id(CommandType type) {
  return type == CommandType::kSubscribe || type == CommandType::kUnsubscribe;
}

Command bare_command(CommandType type, std::uint64_t switches, std::uint32_t cache_flag) {
  return {.type = type,
          .switches = takes_devices(type) || type == CommandType::kInit ? switches : 0,
          .drop_cache = type == CommandType::kStart && cache_flag == 1};
}

Result<> check_length(std::size_t devices) {
  if (devices >= 1 && devices <= kMostDevices) return {};
  return fail("it lists {} devices, and must list 1 to {}", devices, kMostDevices);
}

Failure fail_for(CommandType type, const Error& error) {
  return fail_in(fmt::format("profiling command {}", name_of(type)), error);
}

Result<std::uint32_t> parse_number(std::string_view key, std::string_view text) {
  if (const std::optional number = number_in<std::uint32_t>(text); number && *number <= INT32_MAX)
    return *number;
  return fail("{} holds {}, which is not a number from 0 to {}", key, quote(text), INT32_MAX);
}

Result<std::string_view> value_of(const Values& values, std::string_view key) {
  const auto found = values.find(key);
  if (found == values.end()) return fail("it lacks {}", key);
  return found->second;
}

Result<std::uint32_t> number_of(const Values& values, std::string_view key) {
  NPURIG_ASSIGN(const std::string_view text, value_of(values, key));
  return parse_number(key, text);
}

Result<Values> pair_up(std::span<const std::string_view> items) {
  if (items.size() % 2 != 0 || items.size() > kMostItems) {
    return fail("it has {}, and must have keys and values in pairs, {} at most",
                count_of(items.size(), "item"), kMostItems);
  }
  Values values;
  for (std::size_t i = 0; i < items.size(); i += 2) {
    if (!values.emplace(items[i], items[i + 1]).second) {
      return fail("it has the key {} more than once", quote(items[i]));
    }
  }
  return values;
}

Result<> read_items(std::span<const std::string_view> items, Command& command) {
  if (!takes_devices(command.type) && !takes_id(command.type)) return {};
  NPURIG_ASSIGN(const Values values, pair_up(items));
  if (takes_id(command.type)) {
    NPURIG_ASSIGN(command.id, number_of(values, "modelId"));
    return {};
  }
  command.whole_process = value_of(values, "heterogeneous_host").value_or("") == "1";
  if (command.whole_process) return {};

  NPURIG_ASSIGN(const std::uint32_t count, number_of(values, "devNums"));
  NPURIG_TRY(check_length(count));
  NPURIG_ASSIGN(const std::string_view list, value_of(values, "devIdList"));
  for (const std::string_view id : split(list, ',')) {
    NPURIG_ASSIGN(const std::uint32_t device, parse_number("devIdList", id));
    command.devices.push_back(device);
  }
  if (command.devices.size() == count) return {};
  return fail("devNums is {}, but devIdList has {}", count, count_of(command.devices.size(), "id"));
}

}  // namespace

std::string_view name_of(CommandType type) { return kNames.at(static_cast<std::size_t>(type)); }

Result<Command> parse_binary_command(const void* data, std::uint32_t length) {
  if (data == nullptr) return fail("profiling command: it is null");
  if (length < sizeof(MsprofCommandHandle)) {
    return fail("profiling command: it has {} instead of {}", count_of(length, "byte"),
                sizeof(MsprofCommandHandle));
  }
  const auto handle = load<MsprofCommandHandle>(data);
  if (handle.type >= kNames.size()) {
    return fail("profiling command: the type {} is unknown", handle.type);
  }
  const auto type = static_cast<CommandType>(handle.type);
  Command command = bare_command(type, handle.profSwitch, handle.cacheFlag);
  if (takes_id(type)) command.id = handle.modelId;
  if (takes_devices(type)) {
    if (const Result<> good = check_length(handle.devNums); !good) {
      return fail_for(type, good.error());
    }
    command.devices.assign(handle.devIdList, handle.devIdList + handle.devNums);
  }
  return command;
}

Result<Command> parse_text_command(const TextCommand& text) {
  const auto* const name = std::ranges::find(kTextNames, text.name);
  if (name == kTextNames.end()) {
    return fail("profiling command: {} is unknown", quote(text.name));
  }
  const auto type = static_cast<CommandType>(name - kTextNames.begin());
  Command command = bare_command(type, text.switches, text.cache_flag);
  if (const Result<> read = read_items(text.items, command); !read) {
    return fail_for(type, read.error());
  }
  return command;
}

Result<> check_devices(std::span<const std::uint32_t> devices, std::uint32_t device_count) {
  NPURIG_TRY(check_length(devices.size()));
  const std::uint32_t count = std::min(device_count, kMostDevices);
  if (devices.size() > count) {
    return fail("it lists {}, but the machine has {}", count_of(devices.size(), "device"), count);
  }
  for (const std::uint32_t device : devices) {
    if (device >= count) {
      return fail("it lists device {}, but the machine has {}", device, count_of(count, "device"));
    }
    if (std::ranges::count(devices, device) > 1) {
      return fail("it lists device {} more than once", device);
    }
  }
  return {};
}

}  // namespace npurig::profiling
