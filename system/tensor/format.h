// The orders in which a tensor's elements can be stored, by their numbers in a dump file's header.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace npurig {

// Only the formats that the code treats specially have a name here. Any number is a valid value.
enum class Format : std::int32_t {
  kNchw = 0,
  kNhwc = 1,
  kNd = 2,
  kNc1hwc0 = 3,
  kFractalZ = 4,
  kHwcn = 16,
  kC1hwncoc0 = 25,
  kNdhwc = 27,
  kFractalNz = 29,
  kNcdhw = 30,
  kDhwcn = 31,
  kNdc1hwc0 = 32,
  kFractalZ3d = 33,
};

struct FormatInfo {
  int number;
  std::string_view name;  // The vendor's, without "FORMAT_": "NC1HWC0".
};

std::span<const FormatInfo> formats();

// "NC1HWC0", or "format 77" for a number that the table lacks.
std::string format_name(Format format);

// Ignores case.
std::optional<Format> format_from_name(std::string_view name);

}  // namespace npurig
