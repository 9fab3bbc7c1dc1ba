// Files, with two guarantees: a name cannot lead out of its folder, and a file that is still being
// written does not have its final name.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "system/base/bytes.h"
#include "system/base/result.h"

namespace npurig {

// Sole owner of a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}  // A negative number makes an empty one.
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// Writes all of `bytes`, through short writes and signals. `name` is for the message.
Result<> write_all(int descriptor, ByteView bytes, std::string_view name);

// The whole content of a regular file. A file above `limit_bytes` is refused without reading it.
Result<Bytes> read_file(const std::string& path, std::uint64_t limit_bytes);

// Makes a new folder among the temporary files, for this user alone, and gives its absolute path.
Result<std::string> make_temporary_folder(std::string_view prefix);

// A file in the making. It is written under a hidden name, and removed unless committed.
class NewFile {
 public:
  static constexpr std::string_view kHiddenPrefix = ".partial-";

  NewFile(NewFile&&) noexcept = default;
  NewFile& operator=(NewFile&&) = delete;
  ~NewFile();

  // If it is set, it gives for a file's path the errno with which its first write fails, or 0. That
  // is how a rig fills the disk.
  static inline std::atomic<int (*)(std::string_view path)> error_for = nullptr;

  Result<> write(ByteView bytes);

  // Gives the file its name. It fails if the name is taken, so nothing is ever overwritten.
  Result<> commit();

 private:
  friend class Folder;
  NewFile(Descriptor parent, Descriptor file, std::string hidden_name, std::string path);

  Descriptor parent_;  // Empty once committed.
  Descriptor file_;
  std::string hidden_name_;
  std::string path_;
  bool has_written_ = false;
};

// A directory that confines the names given to it: absolute names, ".." and symbolic links are
// refused. Missing directories on the way to a new file are created. Thread-safe.
class Folder {
 public:
  // `path` itself is trusted: it may be absolute and hold links.
  static Result<Folder> open(const std::string& path);
  static Result<Folder> create(const std::string& path);  // Also makes missing directories.

  // Checks the spelling of a name, without looking at any directory.
  static Result<> check_name(std::string_view name);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Result<Folder> subfolder(std::string_view name) const;  // Made if missing.
  [[nodiscard]] bool contains(std::string_view name) const;
  [[nodiscard]] Result<Bytes> read(std::string_view name, std::uint64_t limit_bytes) const;
  [[nodiscard]] Result<NewFile> new_file(std::string_view name, unsigned mode = 0600) const;

  // A new, empty file that has its name at once, for a log that is read while it grows. A file of
  // that name is replaced.
  [[nodiscard]] Result<Descriptor> new_log(std::string_view name, unsigned mode = 0600) const;

 private:
  enum class Missing : std::uint8_t { kFail, kCreate };
  struct Place {
    Descriptor parent;
    std::string leaf;
  };

  Folder(Descriptor descriptor, std::string path);
  [[nodiscard]] Result<Place> locate(std::string_view name, Missing missing) const;
  [[nodiscard]] std::string describe(std::string_view name) const;

  Descriptor descriptor_;
  std::string path_;
};

}  // namespace npurig
