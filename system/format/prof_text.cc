#include "system/format/prof_text.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "system/base/text.h"

namespace npurig::prof {
namespace {

using Json = nlohmann::json;

Result<Json> parse_object(std::string_view file, std::string_view text) {
  if (text.empty()) return fail("{} is missing or empty", file);
  Json object = Json::parse(text, nullptr, false);
  if (!object.is_object()) return fail("{} is not a JSON object", file);
  return object;
}

// The collector writes most numbers as strings. Empty if there is no such value.
std::string value_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) return {};
  if (found->is_string()) return found->get<std::string>();
  return found->is_number() ? found->dump() : std::string();
}

std::string value_in_list(const Json& object, const char* list, const char* key) {
  const auto found = object.find(list);
  if (found == object.end() || !found->is_array() || found->empty()) return {};
  return value_of(found->front(), key);
}

// The value in the first line of the form "key: value".
std::string_view value_in_log(std::string_view log, std::string_view key) {
  while (!log.empty()) {
    std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(log.size(), line.size() + 1));
    if (!line.starts_with(key) || !line.substr(key.size()).starts_with(':')) continue;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ', key.size() + 1)));
    return line.substr(0, line.find_first_of(" \r"));
  }
  return {};
}

Result<std::uint64_t> number(std::string_view file, std::string_view key, std::string_view value) {
  if (value.empty()) return fail("{} lacks {}", file, key);
  if (const auto parsed = number_in<std::uint64_t>(value)) return *parsed;
  return fail("{}: {} is {}, and must be a whole number", file, key, quote(value));
}

Result<std::uint64_t> log_number(std::string_view file, std::string_view log, const char* key) {
  if (log.empty()) return fail("{} is missing or empty", file);
  return number(file, key, value_in_log(log, key));
}

Result<double> tick_ns_of(std::string_view key, std::string_view megahertz) {
  const double value = number_in<double>(megahertz).value_or(0);
  if (std::isnan(value) || value < 1e-3 || value >= 1e6) {
    return fail("info.json: {} is {}, and must be a frequency in MHz", key, quote(megahertz));
  }
  return 1000 / value;
}

// A source whose stamps are nanoseconds of the host's monotonic clock.
Result<Source> monotonic_source(const Json& info, const ControlFiles& files) {
  NPURIG_ASSIGN(const Json start, parse_object("start_info", files.start_info));
  NPURIG_ASSIGN(const std::uint64_t begin_us, number("start_info", "collectionTimeBegin",
                                                     value_of(start, "collectionTimeBegin")));
  NPURIG_ASSIGN(const std::uint64_t begin_ns,
                number("start_info", "clockMonotonicRaw", value_of(start, "clockMonotonicRaw")));
  return Source{.pid = static_cast<std::uint32_t>(
                    number_in<std::uint64_t>(value_of(info, "pid")).value_or(0)),
                .clock = {.origin_stamp = begin_ns, .origin_ns = begin_us * 1000}};
}

// Puts `source` on a counter that stood at `counter` at the moment that host_start.log notes.
Result<Source> on_counter(Source source, const ControlFiles& files, std::uint64_t counter,
                          double tick_ns) {
  NPURIG_ASSIGN(const std::uint64_t monotonic_ns,
                log_number("host_start.log", files.host_start, "clock_monotonic_raw"));
  source.clock = {
      .origin_stamp = counter, .origin_ns = source.clock.time_ns(monotonic_ns), .tick_ns = tick_ns};
  return source;
}

}  // namespace

std::uint64_t Clock::duration_ns(std::uint64_t ticks) const {
  if (tick_ns == 1) return ticks;
  const double exact = static_cast<double>(static_cast<std::int64_t>(ticks)) * tick_ns;
  return static_cast<std::uint64_t>(std::llrint(std::clamp(exact, -9e18, 9e18)));
}

Result<Source> parse_host(const ControlFiles& files) {
  NPURIG_ASSIGN(const Json info, parse_object("info.json", files.info));
  NPURIG_ASSIGN(const Source source, monotonic_source(info, files));
  const std::string frequency = value_in_list(info, "CPU", "Frequency");
  if (frequency.empty()) return source;
  NPURIG_ASSIGN(const double tick_ns, tick_ns_of("Frequency", frequency));
  NPURIG_ASSIGN(const auto counter, log_number("host_start.log", files.host_start, "cntvct"));
  return on_counter(source, files, counter, tick_ns);
}

Result<Source> parse_device(const ControlFiles& files) {
  NPURIG_ASSIGN(const Json info, parse_object("info.json", files.info));
  NPURIG_ASSIGN(const Source source, monotonic_source(info, files));
  NPURIG_ASSIGN(const double tick_ns,
                tick_ns_of("hwts_frequency", value_in_list(info, "DeviceInfo", "hwts_frequency")));
  NPURIG_ASSIGN(const auto counter, log_number("dev_start.log", files.device_start, "cntvct"));
  return on_counter(source, files, counter, tick_ns);
}

bool Names::add_type(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::size_t bar = line.find('_');
  if (colon == std::string_view::npos || bar > colon) return false;
  const auto level = number_in<std::uint64_t>(line.substr(0, bar));
  const auto number = number_in<std::uint64_t>(line.substr(bar + 1, colon - bar - 1));
  if (!level || !number || *level > UINT16_MAX || *number > UINT32_MAX) return false;
  types_[*level << 32 | *number] = line.substr(colon + 1);
  return true;
}

bool Names::add_hash(std::string_view line) {
  const std::size_t colon = line.find(':');
  const auto hash = number_in<std::uint64_t>(line.substr(0, colon));
  if (colon == std::string_view::npos || !hash) return false;
  hashes_[*hash] = line.substr(colon + 1);
  return true;
}

std::string Names::type(std::uint16_t level, std::uint64_t number) const {
  const auto found = types_.find(std::uint64_t{level} << 32 | number);
  return number > UINT32_MAX || found == types_.end() ? std::to_string(number) : found->second;
}

std::string Names::text(std::uint64_t hash) const {
  const auto found = hashes_.find(hash);
  return found == hashes_.end() ? std::to_string(hash) : found->second;
}

}  // namespace npurig::prof
