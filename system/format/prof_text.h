// The text files of a PROF_* directory: those that set its clocks, and the dictionaries.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "system/base/result.h"

namespace npurig::prof {

// Turns the stamps of records into nanoseconds since 1970. Stamps that make no sense give times
// that make no sense, never undefined behaviour.
struct Clock {
  std::uint64_t origin_stamp = 0;
  std::uint64_t origin_ns = 0;
  double tick_ns = 1;

  [[nodiscard]] std::uint64_t time_ns(std::uint64_t stamp) const {
    return origin_ns + duration_ns(stamp - origin_stamp);
  }
  // `ticks` may be a negative difference that has wrapped, and then the result has too.
  [[nodiscard]] std::uint64_t duration_ns(std::uint64_t ticks) const;
};

// The control files of the host or of one device. A file that is missing is empty here.
struct ControlFiles {
  std::string info;
  std::string start_info;
  std::string host_start;
  std::string device_start;
};

struct Source {
  std::uint32_t pid = 0;
  Clock clock;
};

// An error names the file and the key.
Result<Source> parse_host(const ControlFiles& files);
Result<Source> parse_device(const ControlFiles& files);

class Names {
 public:
  // Each takes one line of its dictionary, and returns false if that is malformed.
  bool add_type(std::string_view line);
  bool add_hash(std::string_view line);

  // The number in decimal, if it has no name.
  [[nodiscard]] std::string type(std::uint16_t level, std::uint64_t number) const;
  [[nodiscard]] std::string text(std::uint64_t hash) const;

  [[nodiscard]] const std::unordered_map<std::uint64_t, std::string>& hashes() const {
    return hashes_;
  }

 private:
  std::unordered_map<std::uint64_t, std::string> types_;
  std::unordered_map<std::uint64_t, std::string> hashes_;
};

}  // namespace npurig::prof
