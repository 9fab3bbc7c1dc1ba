#include "system/tools/npuprof_output.h"

#include <array>
#include <charconv>

#include "system/base/text.h"
#include "system/format/prof_records.h"

namespace npurig::prof {
namespace {

constexpr std::size_t kNumberBytes = 32;

// Each writes at most kNumberBytes, and returns the end of what it wrote.
char* print(char* out, Moment moment) {
  out = std::to_chars(out, out + kNumberBytes, moment.ns / 1000).ptr;
  const std::uint64_t fraction = moment.ns % 1000;
  *out++ = '.';
  *out++ = static_cast<char>('0' + fraction / 100);
  *out++ = static_cast<char>('0' + fraction / 10 % 10);
  *out++ = static_cast<char>('0' + fraction % 10);
  return out;
}

char* drop_zeros(char* end) {
  while (end[-1] == '0' && end[-2] != '.') --end;
  return end;
}

char* print(char* out, Duration duration) { return drop_zeros(print(out, Moment{duration.ns})); }

std::string_view layer_name(Layer layer) {
  switch (layer) {
    case Layer::kStamps: return "msproftx";
    case Layer::kCalls: return "CANN";
    case Layer::kHardware: return "Ascend Hardware";
    case Layer::kOverlap: return "Overlap Analysis";
  }
  return {};
}

}  // namespace

std::string to_text(Moment moment) {
  std::array<char, kNumberBytes> text{};
  return {text.data(), print(text.data(), moment)};
}

std::string to_text(Duration duration) {
  std::array<char, kNumberBytes> text{};
  return {text.data(), print(text.data(), duration)};
}

std::string rounded(double value) {
  std::string text = fmt::format("{:.3f}", value);
  return {text.data(), drop_zeros(text.data() + text.size())};
}

std::string moment_cell(std::uint64_t ns) { return to_text(Moment{ns}) + '\t'; }

Output::Output(const Folder& folder, std::string name)
    : name_(std::move(name)), file_(folder.new_file(name_, 0644)) {
  if (!file_) written_ = Failure(file_.error());
}

char* Output::room_for_number() {
  if (kBufferBytes - used_ < kNumberBytes) flush();
  return reinterpret_cast<char*>(buffer_.data() + used_);
}

Output& Output::advance_to(const char* end) {
  used_ = end - reinterpret_cast<const char*>(buffer_.data());
  return *this;
}

Output& Output::operator<<(std::uint64_t number) {
  char* const out = room_for_number();
  return advance_to(std::to_chars(out, out + kNumberBytes, number).ptr);
}

Output& Output::operator<<(Moment moment) { return advance_to(print(room_for_number(), moment)); }

Output& Output::operator<<(Duration duration) {
  return advance_to(print(room_for_number(), duration));
}

Output& Output::write_long(std::string_view text) {
  flush();
  if (text.size() <= kBufferBytes) return *this << text;
  if (written_) written_ = file_->write(bytes_of(text));
  return *this;
}

void Output::flush() {
  if (written_) written_ = file_->write(buffer_.view().first(used_));
  used_ = 0;
}

Result<> Output::close() {
  flush();
  return written_ ? file_->commit() : written_;
}

Table::Table(const Folder& folder, std::string name, std::string_view header)
    : output_(folder, std::move(name)) {
  output_ << header << "\n";
}

void Table::add_row(std::initializer_list<std::string_view> cells) {
  std::string_view separator;
  for (const std::string_view cell : cells) output_ << std::exchange(separator, ",") << cell;
  output_ << "\n";
  ++rows_;
}

Timeline::Timeline(const Folder& folder, std::string name) : output_(folder, std::move(name)) {}

Output& Timeline::event(std::string_view name, Lane lane) {
  return output_ << std::exchange(separator_, ",\n") << R"({"name":)" << name << R"(,"pid":)"
                 << lane.pid << R"(,"tid":)" << lane.tid;
}

Lane Timeline::lane(Layer layer, std::uint32_t pid, std::uint32_t device, std::uint64_t tid,
                    std::string_view name) {
  // The vendor packs the process, the layer and five bits of the device into one id, and has no
  // room for devices above 31. Here those borrow the next process's ids.
  const bool host = device == kHostDevice;
  const auto order = static_cast<std::uint64_t>(layer);
  const std::uint64_t process = (pid + (host ? 0 : device / 32)) % (1U << 22);
  const Lane lane{.pid = process << 10 | order << 5 | (host ? 31 : device % 32), .tid = tid};
  const auto describe = [&](std::string_view what, std::uint64_t thread) -> Output& {
    return event(what, {lane.pid, thread}) << R"(,"ph":"M","args":{)";
  };
  if (groups_.insert(lane.pid).second) {
    describe(R"("process_name")", 0) << R"("name":)" << json_string(layer_name(layer)) << "}}";
    describe(R"("process_labels")", 0)
        << R"("labels":)" << json_string(host ? "CPU" : fmt::format("NPU {}", device)) << "}}";
    describe(R"("process_sort_index")", 0) << R"("sort_index":)" << order << "}}";
  }
  if (lanes_.insert({lane.pid, tid}).second) {
    describe(R"("thread_name")", tid) << R"("name":)" << json_string(name) << "}}";
    describe(R"("thread_sort_index")", tid) << R"("sort_index":)" << tid << "}}";
  }
  return lane;
}

// Moments are strings, as the vendor's are: as doubles they would be off by up to 125 ns.
Output& Timeline::span(std::string_view name, Lane lane, std::uint64_t begin_ns,
                       std::uint64_t duration_ns) {
  ++spans_;
  return event(name, lane) << R"(,"ph":"X","ts":")" << Moment{begin_ns} << R"(","dur":)"
                           << Duration{duration_ns} << R"(,"args":{)";
}

void Timeline::arrow(Lane from, std::uint64_t from_ns, Lane to, std::uint64_t to_ns) {
  constexpr std::string_view kName = R"("HostToDevice")";
  ++arrows_;
  event(kName, from) << R"(,"ph":"s","cat":)" << kName << R"(,"id":)" << arrows_ << R"(,"ts":")"
                     << Moment{from_ns} << R"("})";
  event(kName, to) << R"(,"ph":"f","bp":"e","cat":)" << kName << R"(,"id":)" << arrows_
                   << R"(,"ts":")" << Moment{to_ns} << R"("})";
}

Result<> Timeline::close() {
  output_ << (groups_.empty() ? "[]\n" : "\n]\n");
  return output_.close();
}

}  // namespace npurig::prof
