// The user's marks and ranges: their spans, and msprof_tx.csv.
#include "system/tools/npuprof_parts.h"

namespace npurig::prof {
namespace {

constexpr auto kEventTypes =
    std::to_array<std::string_view>({"marker", "push/pop", "start/end", "marker_ex"});

void export_stamp(Export& job, const Source& host, const Stamp& stamp) {
  using std::to_string;
  std::string_view message(stamp.message.data(), stamp.message.size());
  message = message.substr(0, message.find('\0'));
  const std::string_view event_type = kEventTypes.at(stamp.event_type);
  const std::uint64_t begin_ns = host.clock.time_ns(stamp.begin);
  const std::uint64_t end_ns = host.clock.time_ns(stamp.end);

  const Lane lane = job.timeline.lane(Layer::kStamps, host.pid, kHostDevice, stamp.thread,
                                      fmt::format("Thread {}", stamp.thread));
  job.timeline.span(json_string(message), lane, begin_ns, end_ns - begin_ns) << fmt::format(
      R"("Category":"{}","Payload_type":{},"Payload_value":{},)"
      R"("Message_type":{},"event_type":"{}"}}}})",
      stamp.category, stamp.payload_type, stamp.payload, stamp.message_type, event_type);
  job.stamps.add_row(
      {"host", to_string(stamp.process), to_string(stamp.thread), to_string(stamp.category),
       event_type, to_string(stamp.payload_type), to_string(stamp.payload), moment_cell(begin_ns),
       moment_cell(end_ns), to_string(stamp.message_type), text_cell(message),
       stamp.domain == 0 ? "N/A" : text_cell(job.reader.names().text(stamp.domain)), "N/A", "N/A"});
}

}  // namespace

void export_stamps(Export& job, const Source& host) {
  job.reader.for_each<Stamp>(kHostDevice, Content::kStamps,
                             [&](const Stamp& stamp, const Reader::Slice& slice) {
                               if (stamp.event_type >= kEventTypes.size()) {
                                 job.reader.losses().skip(slice.name, "an unknown kind of stamp");
                               } else if (stamp.end < stamp.begin) {
                                 job.reader.losses().skip(slice.name, "an end before the start");
                               } else {
                                 export_stamp(job, host, stamp);
                               }
                             });
}

}  // namespace npurig::prof
