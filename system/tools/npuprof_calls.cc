// The host's calls and events: their spans, and api_statistic.csv.
#include <cctype>
#include <tuple>
#include <unordered_map>

#include "system/tools/npuprof_parts.h"

namespace npurig::prof {
namespace {

constexpr std::uint16_t kCommunicationLevel = 5500;

std::string acl_family(std::uint32_t type) {
  constexpr auto kFamilies = std::to_array<std::string_view>(
      {"", "ACL_OP", "ACL_MODEL", "ACL_RTS", "ACL_OTHERS", "ACL_NN", "ACL_ASCENDC", "HOST_HCCL", "",
       "ACL_DVPP", "ACL_GRAPH", "ACL_ATB", "ACL_HIXL"});
  const std::uint32_t family = type >> 16;
  if (family >= kFamilies.size() || kFamilies[family].empty()) return std::to_string(family);
  return std::string(kFamilies[family]);
}

std::string layer_prefix(std::uint16_t level) {
  if (level == kAclLevel) return "AscendCL";
  std::string prefix(level_name(level));
  prefix[0] = static_cast<char>(std::toupper(prefix[0]));
  return prefix;
}

// What is the same for all calls of one type. It is put into words once.
struct CallType {
  std::string span_name;
  std::string arguments;  // Up to the value of "id".
  std::string id;
  bool is_launch = false;
  Tally* tally = nullptr;  // Null at the levels where the item names a call.
};

class CallExporter {
 public:
  CallExporter(Export& job, const Source& host) : job_(job), host_(host) {}

  void add(const Call& call, const Reader::Slice& slice) {
    const std::uint64_t connection = records_++;
    if (call.end == Call::kEvent) return add_event(call, connection, slice);
    if (call.begin == 0 || call.end < call.begin) {
      return job_.reader.losses().skip(slice.name, "no start, or an end before the start");
    }
    const HostSpan span{call.head.thread, call.begin, call.end, call.item, connection};
    const CallType& type = type_of(call.head);
    if (type.is_launch) job_.tasks.add_launch(span);
    Tally& tally = type.tally != nullptr
                       ? *type.tally
                       : tallies_[{job_.reader.names().text(call.item), call.head.level}];
    tally.add(call.end - call.begin);

    const std::string* const item = text_of_item(call.item);
    const bool item_is_name = item != nullptr && call.head.level == kCommunicationLevel;
    Output& out = item_is_name ? begin_span("\"Communication@" + item->substr(1), type, span)
                               : begin_span(type.span_name, type, span);
    out << type.id << R"(,"item_id":)";
    if (item != nullptr) {
      out << *item;
    } else {
      out << "\"" << call.item << "\"";
    }
    out << R"(,"connection_id":)" << connection << "}}";
  }

  void finish() {
    job_.reader.losses().skip("host", "an event without its partner", open_events_.size());
    // Calls belong to no device. The vendor's parser lists them all under each one.
    for (const auto& [device, source] : job_.reader.sources()) {
      if (device != kHostDevice) add_rows(std::to_string(device));
    }
    if (job_.reader.sources().size() == 1) add_rows("host");
  }

 private:
  void add_rows(std::string_view device) {
    const Clock& clock = host_.clock;
    const auto text = [&](std::uint64_t ticks) {
      return to_text(Duration{clock.duration_ns(ticks)});
    };
    const double tick_us = clock.tick_ns / 1000;
    for (const auto& [key, tally] : tallies_) {
      if (tally.count == 0) continue;
      const double variance = tally.squared_deviations / static_cast<double>(tally.count);
      job_.api_statistic.add_row({device, level_name(key.second), text_cell(key.first),
                                  text(tally.total), std::to_string(tally.count),
                                  rounded(tally.mean_us(clock.tick_ns)), text(tally.least),
                                  text(tally.most), rounded(variance * tick_us * tick_us)});
    }
  }

  void add_event(const Call& event, std::uint64_t connection, const Reader::Slice& slice) {
    const auto [open, is_first] = open_events_.try_emplace(
        {event.head.level, event.head.thread, event.head.type, event.request, event.item},
        event.begin);
    if (is_first) return;
    const HostSpan span{event.head.thread, open->second, event.begin, event.item, connection};
    open_events_.erase(open);
    if (span.end < span.begin) {
      return job_.reader.losses().skip(slice.name, "no start, or an end before the start", 2);
    }
    if (event.head.level == kModelLevel) job_.tasks.add_model_span(span);
    const CallType& type = type_of(event.head);
    begin_span(type.span_name, type, span)
        << R"(0,"item_id":)" << event.item << R"(,"connection_id":)" << connection << "}}";
  }

  Output& begin_span(std::string_view name, const CallType& type, const HostSpan& span) {
    const auto [lane, is_new] = lanes_.try_emplace(span.thread);
    if (is_new) {
      lane->second = job_.timeline.lane(Layer::kCalls, host_.pid, kHostDevice, span.thread,
                                        fmt::format("Thread {}", span.thread));
    }
    return job_.timeline.span(name, lane->second, host_.clock.time_ns(span.begin),
                              host_.clock.duration_ns(span.end - span.begin))
           << R"("Thread Id":)" << span.thread << type.arguments;
  }

  const CallType& type_of(const Head& head) {
    const auto [entry, is_new] = types_.try_emplace(std::uint64_t{head.level} << 32 | head.type);
    CallType& type = entry->second;
    if (!is_new) return type;
    const std::string name = job_.reader.names().type(head.level, head.type);
    const bool acl = head.level == kAclLevel;
    type.span_name = json_string(fmt::format("{}@{}", layer_prefix(head.level), name));
    type.arguments =
        fmt::format(R"(,"Mode":{},"level":"{}","id":)",
                    json_string(acl ? acl_family(head.type) : name), level_name(head.level));
    type.id = json_string(acl ? name : "0");
    type.is_launch = head.level == kNodeLevel && name == "launch";
    if (acl || head.level == kModelLevel || head.level == kNodeLevel ||
        head.level == kRuntimeLevel) {
      type.tally = &tallies_[{name, head.level}];
    }
    return type;
  }

  // As a JSON string. Null if the item is no known hash.
  const std::string* text_of_item(std::uint64_t item) {
    if (item == 0) return nullptr;
    if (const auto known = items_.find(item); known != items_.end()) return &known->second;
    const auto& hashes = job_.reader.names().hashes();
    const auto text = hashes.find(item);
    return text == hashes.end() ? nullptr : &(items_[item] = json_string(text->second));
  }

  using EventKey =
      std::tuple<std::uint16_t, std::uint32_t, std::uint32_t, std::uint32_t, std::uint64_t>;

  Export& job_;
  const Source& host_;
  std::uint64_t records_ = 0;
  std::unordered_map<std::uint64_t, CallType> types_;
  std::unordered_map<std::uint64_t, std::string> items_;
  std::unordered_map<std::uint32_t, Lane> lanes_;
  std::map<std::pair<std::string, std::uint16_t>, Tally> tallies_;  // By name and level.
  std::map<EventKey, std::uint64_t> open_events_;
};

}  // namespace

void export_calls(Export& job, const Source& host) {
  CallExporter exporter(job, host);
  job.reader.for_each<Call>(
      kHostDevice, Content::kCalls,
      [&](const Call& call, const Reader::Slice& slice) { exporter.add(call, slice); });
  exporter.finish();
}

}  // namespace npurig::prof
