// Writes a PROF_* directory, as the vendor's collector does for a 910B.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/base/files.h"
#include "system/format/prof_records.h"

namespace npurig::prof {

// Host records carry nanoseconds of a monotonic clock, and device records counter_at() of those.
struct Collection {
  std::uint32_t sequence = 1;  // Which of its process's collections this is.
  std::uint32_t pid = 0;
  std::uint64_t begin_us_since_1970 = 0;
  std::uint64_t begin_ns = 0;  // The same moment on the monotonic clock.
  std::vector<std::uint32_t> devices;
};

// A device's counter, which runs at 50 MHz, at a time on the monotonic clock.
constexpr std::uint64_t counter_at(std::uint64_t time_ns) { return time_ns / 20; }

// Each kind of record is gathered into slices, and a slice appears only when it is complete, so no
// file ever holds part of a record. Adding cannot fail: records that are not written are counted,
// and finish() reports them. Without finish(), the last slices are lost. Not thread-safe.
class Writer {
 public:
  static constexpr std::size_t kSliceBytes = 2 << 20;

  // Makes the directory in `parent`, with the files that describe the collection.
  static Result<Writer> create(const Folder& parent, Collection collection);

  [[nodiscard]] const std::string& path() const { return folder_.path(); }

  void add(const Call& record, Lifetime lifetime = Lifetime::kAging);
  void add(const TaskTrack& record, Lifetime lifetime = Lifetime::kAging);
  void add(const NodeInfo& record, Lifetime lifetime = Lifetime::kAging);
  void add(const TensorInfo& record, Lifetime lifetime = Lifetime::kAging);
  void add(const GraphIdMap& record, Lifetime lifetime = Lifetime::kAging);
  void add(const Stamp& record);

  // A record for a device outside the collection counts as lost.
  void add(std::uint32_t device, const StepMark& record);
  void add(std::uint32_t device, const TaskLog& record);

  // The dictionaries have one name on each line, so line breaks in a name become blanks. Of two
  // names for one number, the later wins.
  void name_type(std::uint16_t level, std::uint32_t type, std::string_view name);
  std::uint64_t hash(std::string_view text);

  // Writes all that is left. Call it once, and add nothing afterwards.
  Result<> finish(std::uint64_t end_ns);

 private:
  struct Series {
    std::string pending;
    std::uint64_t pending_records = 0;
    std::uint32_t next_slice = 0;
  };
  struct Key {
    std::uint32_t device;
    Content content;
    Lifetime lifetime;
    auto operator<=>(const Key&) const = default;
  };

  Writer(Folder folder, Collection collection);
  Result<> describe(std::uint32_t device);
  Result<> write_file(const std::string& name, std::string_view content);
  void append(Key key, ByteView record);
  void write_slice(Key key, Series& series);

  Folder folder_;
  Collection collection_;
  std::map<Key, Series> series_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, std::string> type_names_;
  std::map<std::uint64_t, std::string> hashes_;
  std::uint64_t lost_records_ = 0;
  std::optional<Error> first_error_;
};

}  // namespace npurig::prof
