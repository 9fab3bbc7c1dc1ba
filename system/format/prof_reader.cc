#include "system/format/prof_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "system/base/files.h"
#include "system/base/text.h"
#include "system/format/prof_slice.h"

namespace npurig::prof {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestControlFileBytes = 4 << 20;
constexpr std::uint64_t kLargestDictionarySliceBytes = 1 << 30;

// The names of the entries that are of `type`, sorted.
Result<std::set<std::string>> list(const std::string& folder, fs::file_type type) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->status(ignored).type() == type) names.insert(entry->path().filename().string());
  }
  if (error) return fail("cannot read the folder {}: {}", printable(folder), error.message());
  return names;
}

std::optional<std::uint32_t> device_of(std::string_view folder) {
  if (folder == "host") return kHostDevice;
  if (!folder.starts_with("device_")) return std::nullopt;
  const auto device = number_in<std::uint64_t>(folder.substr(folder.find('_') + 1));
  if (!device || *device >= kHostDevice) return std::nullopt;
  return static_cast<std::uint32_t>(*device);
}

// Leaves `text` as it is if there is no such file.
Result<> read_if_present(const std::string& path, std::string& text) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return {};
  NPURIG_ASSIGN(const Bytes bytes, read_file(path, kLargestControlFileBytes));
  text = text_of(bytes.view());
  return {};
}

}  // namespace

void Losses::skip(std::string_view place, std::string_view cause, std::uint64_t records) {
  if (records > 0) skipped_[{std::string(place), std::string(cause)}] += records;
}

void Losses::note(std::string message) { notes_.push_back(std::move(message)); }

std::uint64_t Losses::skipped_records() const {
  std::uint64_t total = 0;
  for (const auto& [reason, records] : skipped_) total += records;
  return total;
}

std::vector<std::string> Losses::messages() const {
  std::vector<std::string> messages = notes_;
  for (const auto& [reason, records] : skipped_) {
    messages.push_back(fmt::format("{}: skipped {}: {}", printable(reason.first),
                                   count_of(records, "record"), reason.second));
  }
  return messages;
}

Result<Reader> Reader::open(const std::string& path) {
  Reader reader(path);
  NPURIG_ASSIGN(auto folders, list(path, fs::file_type::directory));
  const auto is_source = [](const std::string& name) { return device_of(name).has_value(); };
  if (std::ranges::none_of(folders, is_source)) {
    std::erase_if(folders, [](const std::string& name) { return !name.starts_with("PROF_"); });
    if (folders.size() > 1) {
      return fail("{} holds {} PROF_* directories; name one, such as {}", printable(path),
                  folders.size(), printable(*folders.rbegin()));
    }
    if (!folders.empty()) reader.path_ = fs::path(path) / *folders.begin();
    NPURIG_ASSIGN(folders, list(reader.path_, fs::file_type::directory));
  }
  std::optional<Error> unusable;
  for (const std::string& folder : folders) {
    if (!is_source(folder)) continue;
    const Result<> added = reader.add_source(*device_of(folder), folder);
    if (added) continue;
    unusable = fail_in(folder, added.error()).value();
    reader.losses_.note(fmt::format("{} is left out: {}", folder, added.error().message));
  }
  if (reader.sources_.empty()) {
    if (unusable) return fail_in(printable(reader.path_), *unusable);
    return fail("{} is not a PROF_* directory: it has no folder named host or device_N",
                printable(reader.path_));
  }
  std::sort(reader.slices_.begin(), reader.slices_.end());
  reader.read_names();
  return reader;
}

Result<> Reader::add_source(std::uint32_t device, const std::string& folder) {
  const std::string suffix = device == kHostDevice ? "" : fmt::format(".{}", device);
  const auto place = [&](std::string_view name) {
    return fmt::format("{}/{}/{}{}", path_, folder, name, suffix);
  };
  ControlFiles files;
  NPURIG_TRY(read_if_present(place("info.json"), files.info));
  NPURIG_TRY(read_if_present(place("start_info"), files.start_info));
  NPURIG_TRY(read_if_present(path_ + "/host/host_start.log", files.host_start));
  NPURIG_TRY(read_if_present(place("host_start.log"), files.host_start));
  NPURIG_TRY(read_if_present(place("dev_start.log"), files.device_start));
  NPURIG_ASSIGN(const Source source,
                device == kHostDevice ? parse_host(files) : parse_device(files));
  sources_[device] = source;
  list_slices(device, folder + "/data");
  return {};
}

void Reader::list_slices(std::uint32_t device, const std::string& folder) {
  const auto names = list(path_ + "/" + folder, fs::file_type::regular);
  if (!names) return losses_.note(names.error().message);
  constexpr std::string_view kInfix = ".slice_";
  std::set<std::string> unknown;
  for (const std::string& name : *names) {
    const std::size_t infix = name.rfind(kInfix);
    if (infix == std::string::npos) continue;
    const auto number =
        number_in<std::uint64_t>(std::string_view(name).substr(infix + kInfix.size()));
    if (!number) continue;  // A marker, such as ".done".
    const std::string series = name.substr(0, infix);
    const bool unaging = series.starts_with("unaging.");
    const auto content = std::ranges::find_if(contents(), [&](const ContentInfo& candidate) {
      if (candidate.on_device) return series == fmt::format("{}.{}", candidate.stem, device);
      return series == fmt::format("{}aging.{}", unaging ? "un" : "", candidate.stem);
    });
    if (content == contents().end() || content->on_device == (device == kHostDevice)) {
      unknown.insert(series);
      continue;
    }
    slices_.push_back({device, content->content, unaging ? Lifetime::kUnaging : Lifetime::kAging,
                       *number, fmt::format("{}/{}", folder, name)});
  }
  for (const std::string& series : unknown) {
    losses_.note(
        fmt::format("{}/{} is left out: its kind is not known", folder, printable(series)));
  }
}

void Reader::read_names() {
  for (const Slice& slice : slices_) {
    if (info(slice.content).record_bytes != 0) continue;
    const auto bytes = read_file(path_ + "/" + slice.name, kLargestDictionarySliceBytes);
    if (!bytes) {
      losses_.note(bytes.error().message);
      continue;
    }
    for (std::string_view rest = text_of(bytes->view()); !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      const bool good =
          slice.content == Content::kHashes ? names_.add_hash(line) : names_.add_type(line);
      if (!good && !line.empty()) losses_.skip(slice.name, "not of the form number:name");
    }
  }
}

void Reader::scan(std::uint32_t device, Content content, const Sink& sink) {
  for (const Slice& slice : slices_) {
    if (slice.device != device || slice.content != content) continue;
    if (const Result<> scanned = scan_slice(slice, sink); !scanned) {
      losses_.note(fmt::format("{}: {}", slice.name, scanned.error().message));
    }
  }
}

Result<> Reader::scan_slice(const Slice& slice, const Sink& sink) {
  const Descriptor file(::open((path_ + "/" + slice.name).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot open it");
  NPURIG_ASSIGN(const Damage damage,
                scan_records(file, slice.content, [&](ByteView records) { sink(records, slice); }));
  losses_.skip(slice.name, fmt::format("torn or unknown, first at byte {}", damage.first_offset),
               damage.records);
  return {};
}

}  // namespace npurig::prof
