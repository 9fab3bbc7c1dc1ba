#include "system/format/prof_writer.h"

#include <algorithm>
#include <ctime>

#include "system/base/text.h"

namespace npurig::prof {
namespace {

// `pattern` is strftime's. UTC, so that a run gives the same bytes in every time zone.
std::string date_of(std::uint64_t us_since_1970, const char* pattern) {
  const auto seconds = static_cast<std::time_t>(us_since_1970 / 1'000'000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

// `which` is "Begin" or "End".
std::string moment(std::string_view which, std::uint64_t us_since_1970, std::uint64_t time_ns) {
  return fmt::format(
      R"({{"collectionDate{0}":"{1}.{2:06}","collectionTime{0}":"{3}","clockMonotonicRaw":"{4}"}})",
      which, date_of(us_since_1970, "%F %T"), us_since_1970 % 1'000'000, us_since_1970, time_ns);
}

std::string folder_of(std::uint32_t device) {
  return device == kHostDevice ? "host" : fmt::format("device_{}", device);
}

std::string control_file(std::uint32_t device, std::string_view name) {
  if (device == kHostDevice) return fmt::format("host/{}", name);
  return fmt::format("device_{0}/{1}.{0}", device, name);
}

std::string one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return line;
}

}  // namespace

Writer::Writer(Folder folder, Collection collection)
    : folder_(std::move(folder)), collection_(std::move(collection)) {}

Result<Writer> Writer::create(const Folder& parent, Collection collection) {
  for (const std::uint32_t device : collection.devices) {
    if (device >= kHostDevice || std::ranges::count(collection.devices, device) > 1) {
      return fail("cannot collect from device {}: ids must be distinct and below {}", device,
                  kHostDevice);
    }
  }
  const std::string name =
      fmt::format("PROF_{:06}_{}{:03}_{:08}NPURIGAA", collection.sequence,
                  date_of(collection.begin_us_since_1970, "%Y%m%d%H%M%S"),
                  collection.begin_us_since_1970 / 1000 % 1000, collection.pid);
  NPURIG_ASSIGN(Folder folder, parent.subfolder(name));
  collection.devices.push_back(kHostDevice);
  Writer writer(std::move(folder), std::move(collection));
  for (const std::uint32_t device : writer.collection_.devices) NPURIG_TRY(writer.describe(device));
  return writer;
}

Result<> Writer::describe(std::uint32_t device) {
  const bool host = device == kHostDevice;
  const std::uint64_t begin_ns = collection_.begin_ns;
  NPURIG_TRY(folder_.subfolder(folder_of(device) + "/data"));
  const std::string chip = fmt::format(R"({{"id":{},"hwts_frequency":"50","aic_frequency":"1800",)"
                                       R"("ai_core_num":24,"aiv_num":48}})",
                                       device);
  NPURIG_TRY(write_file(
      control_file(device, "info.json"),
      fmt::format(R"({{"version":"1.0","drvVersion":467473,"platform_version":"5","pid":"{}",)"
                  R"("CPU":[{{"Frequency":""}}],"devices":"{}","DeviceInfo":[{}]}})",
                  collection_.pid, device, host ? "" : chip)));
  NPURIG_TRY(write_file(folder_of(device) + "/sample.json",
                        fmt::format(R"({{"devices":"{}","profLevel":"l1"}})", device)));
  NPURIG_TRY(write_file(control_file(device, "start_info"),
                        moment("Begin", collection_.begin_us_since_1970, begin_ns)));
  // The two clocks are compared at a tick of the counter, so that no rounding shifts the device.
  const std::uint64_t tick_ns = counter_at(begin_ns) * 20;
  NPURIG_TRY(
      write_file(control_file(device, "host_start.log"),
                 fmt::format("[{0}]\nclock_monotonic_raw: {1}\ncntvct: {1}\ncntvct_diff: 0\n",
                             host ? "Host" : fmt::format("Device{}", device), tick_ns)));
  if (host) return {};
  return write_file(
      control_file(device, "dev_start.log"),
      fmt::format("clock_monotonic_raw: {}\ncntvct: {}\n", tick_ns, counter_at(tick_ns)));
}

Result<> Writer::write_file(const std::string& name, std::string_view content) {
  const std::string done = fmt::format("filesize:{}\n", content.size());
  for (const bool marker : {false, true}) {
    NPURIG_ASSIGN(NewFile file, folder_.new_file(marker ? name + ".done" : name, 0640));
    NPURIG_TRY(file.write(bytes_of(marker ? done : content)));
    NPURIG_TRY(file.commit());
  }
  return {};
}

void Writer::append(Key key, ByteView record) {
  Series& series = series_[key];
  if (series.pending.size() + record.size() > kSliceBytes) write_slice(key, series);
  series.pending += text_of(record);
  ++series.pending_records;
}

void Writer::write_slice(Key key, Series& series) {
  if (series.pending.empty()) return;
  const ContentInfo& content = info(key.content);
  const std::string name = content.on_device
                               ? fmt::format("device_{0}/data/{1}.{0}.slice_{2}", key.device,
                                             content.stem, series.next_slice++)
                               : fmt::format("host/data/{}.{}.slice_{}",
                                             key.lifetime == Lifetime::kAging ? "aging" : "unaging",
                                             content.stem, series.next_slice++);
  const bool collected = std::ranges::count(collection_.devices, key.device) > 0 &&
                         content.on_device == (key.device != kHostDevice);
  const Result<> written = collected ? write_file(name, series.pending)
                                     : fail("device {} is not in the collection", key.device);
  if (!written) {
    lost_records_ += series.pending_records;
    if (!first_error_) first_error_ = written.error();
  }
  series.pending.clear();
  series.pending_records = 0;
}

void Writer::add(const Call& record, Lifetime lifetime) {
  append({kHostDevice, Content::kCalls, lifetime}, object_bytes(record));
}

void Writer::add(const TaskTrack& record, Lifetime lifetime) {
  append({kHostDevice, Content::kTaskTracks, lifetime}, object_bytes(record));
}

void Writer::add(const NodeInfo& record, Lifetime lifetime) {
  append({kHostDevice, Content::kNodes, lifetime}, object_bytes(record));
}

void Writer::add(const TensorInfo& record, Lifetime lifetime) {
  append({kHostDevice, Content::kTensors, lifetime}, object_bytes(record));
}

void Writer::add(const GraphIdMap& record, Lifetime lifetime) {
  append({kHostDevice, Content::kGraphIds, lifetime}, object_bytes(record));
}

void Writer::add(const Stamp& record) {
  append({kHostDevice, Content::kStamps, Lifetime::kAging}, object_bytes(record));
}

void Writer::add(std::uint32_t device, const StepMark& record) {
  append({device, Content::kStepMarks, Lifetime::kAging}, object_bytes(record));
}

void Writer::add(std::uint32_t device, const TaskLog& record) {
  append({device, Content::kTaskLogs, Lifetime::kAging}, object_bytes(record));
}

void Writer::name_type(std::uint16_t level, std::uint32_t type, std::string_view name) {
  type_names_[{level, type}] = one_line(name);
}

std::uint64_t Writer::hash(std::string_view text) {
  const std::uint64_t id = hash_of(text);
  hashes_[id] = one_line(text);
  return id;
}

Result<> Writer::finish(std::uint64_t end_ns) {
  for (const auto& [type, name] : type_names_) {
    append({kHostDevice, Content::kTypeNames, Lifetime::kUnaging},
           bytes_of(fmt::format("{}_{}:{}\n", type.first, type.second, name)));
  }
  for (const auto& [id, text] : hashes_) {
    append({kHostDevice, Content::kHashes, Lifetime::kUnaging},
           bytes_of(fmt::format("{}:{}\n", id, text)));
  }
  for (auto& [key, series] : series_) write_slice(key, series);
  const std::uint64_t end_us =
      collection_.begin_us_since_1970 + (end_ns - std::min(end_ns, collection_.begin_ns)) / 1000;
  Result<> ended;
  for (const std::uint32_t device : collection_.devices) {
    if (ended) ended = write_file(control_file(device, "end_info"), moment("End", end_us, end_ns));
  }
  if (!first_error_) return ended;
  return fail_in(fmt::format("{} lost", count_of(lost_records_, "record")), *first_error_);
}

}  // namespace npurig::prof
