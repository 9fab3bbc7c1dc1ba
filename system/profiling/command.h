// A profiling command, and its two outer forms.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "system/base/result.h"

namespace npurig::profiling {

constexpr std::uint32_t kMostDevices = 64;

enum class CommandType : std::uint8_t {
  kInit = 0,
  kStart = 1,
  kStop = 2,
  kFinalize = 3,
  kSubscribe = 4,
  kUnsubscribe = 5,
};

std::string_view name_of(CommandType type);  // "START".

// The parsers leave each field that the type does not use at its default.
struct Command {
  CommandType type = CommandType::kInit;
  std::uint64_t switches = 0;          // INIT, START and STOP.
  std::vector<std::uint32_t> devices;  // START and STOP.
  bool whole_process = false;          // START and STOP, in place of a list of devices.
  bool drop_cache = false;             // START: models forget the details that they replay.
  std::uint32_t id = 0;                // A subscription's model, or in training its graph.

  bool operator==(const Command&) const = default;
};

// From the runtime's MsprofCommandHandle. Reads nothing if `length` is too small.
Result<Command> parse_binary_command(const void* data, std::uint32_t length);

struct TextCommand {
  std::string_view name;  // "prof_start".
  // Keys and values in turn: "devNums", "2", "devIdList", "0,1". Unknown keys are ignored.
  std::vector<std::string_view> items;
  std::uint64_t switches = 0;
  std::uint32_t cache_flag = 0;
};

// Numbers are plain decimal, with no sign and no blank.
Result<Command> parse_text_command(const TextCommand& text);

// A good list has 1 to 64 distinct ids, each below `device_count`.
Result<> check_devices(std::span<const std::uint32_t> devices, std::uint32_t device_count);

}  // namespace npurig::profiling
