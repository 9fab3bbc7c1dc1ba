// Reads a PROF_* directory, a little at a time and without changing it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/base/bytes.h"
#include "system/format/prof_records.h"
#include "system/format/prof_text.h"

namespace npurig::prof {

// What could not be used. It holds one entry for each file and cause, however many records.
class Losses {
 public:
  void skip(std::string_view place, std::string_view cause, std::uint64_t records = 1);
  void note(std::string message);  // For a loss whose size is not known.

  [[nodiscard]] std::uint64_t skipped_records() const;
  [[nodiscard]] std::vector<std::string> messages() const;

 private:
  std::map<std::pair<std::string, std::string>, std::uint64_t> skipped_;
  std::vector<std::string> notes_;
};

class Reader {
 public:
  struct Slice {
    std::uint32_t device;
    Content content;
    Lifetime lifetime;
    std::uint64_t number;
    std::string name;  // From the top of the directory.
    auto operator<=>(const Slice&) const = default;
  };

  // `path` is a PROF_* directory, or a folder that holds exactly one. A host or a device whose
  // control files are unusable is left out as a loss; it is an error if none remains.
  static Result<Reader> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::map<std::uint32_t, Source>& sources() const { return sources_; }
  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] Losses& losses() { return losses_; }

  // Calls `visit(record, slice)` for each whole record, in the order of the files. After bytes that
  // are no record, it goes on at the next record. Both those and unreadable files become losses.
  template <class Record, class Visit>
  void for_each(std::uint32_t device, Content content, Visit visit) {
    scan(device, content, [&](ByteView records, const Slice& slice) {
      for (std::size_t at = 0; at + sizeof(Record) <= records.size(); at += sizeof(Record)) {
        visit(load<Record>(records.data() + at), slice);
      }
    });
  }

 private:
  using Sink = std::function<void(ByteView, const Slice&)>;

  explicit Reader(std::string path) : path_(std::move(path)) {}
  Result<> add_source(std::uint32_t device, const std::string& folder);
  void list_slices(std::uint32_t device, const std::string& folder);
  void read_names();
  void scan(std::uint32_t device, Content content, const Sink& sink);
  Result<> scan_slice(const Slice& slice, const Sink& sink);

  std::string path_;
  std::map<std::uint32_t, Source> sources_;  // By device; the host is kHostDevice.
  std::vector<Slice> slices_;
  Names names_;
  Losses losses_;
};

}  // namespace npurig::prof
