#include "system/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "system/base/text.h"

namespace npurig {
namespace {

constexpr int kDirectoryFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
constexpr int kCreateFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
// Without O_NONBLOCK, opening a named pipe would wait for a writer.
constexpr int kReadFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;

Result<Bytes> read_opened(const Descriptor& file, std::string_view name,
                          std::uint64_t limit_bytes) {
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    return fail_errno(fmt::format("cannot read {}", name));
  if (!S_ISREG(status.st_mode)) return fail("cannot read {}: not a regular file", name);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size > limit_bytes) {
    return fail("cannot read {}: it has {} bytes, and the limit is {}", name, size, limit_bytes);
  }
  Bytes content(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::read(file.get(), content.data() + done, size - done);
    if (count == 0) return fail("cannot read {}: it shrank while being read", name);
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      return fail_errno(fmt::format("cannot read {}", name));
    }
  }
  return content;
}

bool is_link(int parent, const std::string& name) {
  const int saved = errno;
  struct stat status{};
  const bool link =
      fstatat(parent, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
  errno = saved;
  return link;
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor old(std::exchange(number_, std::exchange(other.number_, -1)));
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<> write_all(int descriptor, ByteView bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return fail_errno(fmt::format("cannot write {}", name));
    }
  }
  return {};
}

Result<Bytes> read_file(const std::string& path, std::uint64_t limit_bytes) {
  const std::string name = printable(path);
  return read_opened(Descriptor(::open(path.c_str(), kReadFlags)), name, limit_bytes);
}

Result<std::string> make_temporary_folder(std::string_view prefix) {
  std::error_code error;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error) return fail("cannot use the folder for temporary files: {}", error.message());
  std::string path = std::filesystem::absolute(parent, error) / fmt::format("{}-XXXXXX", prefix);
  if (mkdtemp(path.data()) == nullptr)
    return fail_errno(fmt::format("cannot create {}", printable(path)));
  return path;
}

NewFile::NewFile(Descriptor parent, Descriptor file, std::string hidden_name, std::string path)
    : parent_(std::move(parent)),
      file_(std::move(file)),
      hidden_name_(std::move(hidden_name)),
      path_(std::move(path)) {}

NewFile::~NewFile() {
  if (parent_) unlinkat(parent_.get(), hidden_name_.c_str(), 0);
}

Result<> NewFile::write(ByteView bytes) {
  if (const auto ask = error_for.load(); ask != nullptr && !has_written_) {
    errno = ask(path_);
    if (errno != 0) return fail_errno(fmt::format("cannot write {}", printable(path_)));
  }
  has_written_ = true;
  return write_all(file_.get(), bytes, printable(path_));
}

Result<> NewFile::commit() {
  const std::string leaf = path_.substr(path_.rfind('/') + 1);
  // A network file system may report a full disk only now.
  if (close(file_.release()) != 0 && errno != EINTR)
    return fail_errno(fmt::format("cannot write {}", printable(path_)));
  // Unlike a rename that must not replace, a hard link also works on network file systems.
  if (linkat(parent_.get(), hidden_name_.c_str(), parent_.get(), leaf.c_str(), 0) != 0) {
    return fail_errno(fmt::format("cannot create {}", printable(path_)));
  }
  unlinkat(parent_.get(), hidden_name_.c_str(), 0);
  parent_ = {};
  return {};
}

Folder::Folder(Descriptor descriptor, std::string path)
    : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

Result<Folder> Folder::open(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), kDirectoryFlags));
  if (!descriptor) return fail_errno(fmt::format("cannot open the folder {}", printable(path)));
  return Folder(std::move(descriptor), path);
}

Result<Folder> Folder::create(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail("cannot create the folder {}: {}", printable(path), error.message());
  return open(path);
}

Result<> Folder::check_name(std::string_view name) {
  if (name.empty()) return fail("the name is empty");
  if (name.find('\0') != std::string_view::npos) return fail("{} holds a zero byte", quote(name));
  if (name.front() == '/')
    return fail("{} is absolute, and must stay inside its folder", quote(name));
  if (fmt::format("/{}/", name).find("/../") != std::string::npos) {
    return fail("{} holds \"..\", and must stay inside its folder", quote(name));
  }
  return {};
}

std::string Folder::describe(std::string_view name) const {
  return fmt::format("{}{}{}", path_, path_.ends_with('/') ? "" : "/", name);
}

Result<Folder::Place> Folder::locate(std::string_view name, Missing missing) const {
  NPURIG_TRY(check_name(name));
  Descriptor parent(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0));
  std::size_t start = 0;
  for (std::size_t end = 0; (end = name.find('/', start)) != std::string_view::npos;
       start = end + 1) {
    const std::string part(name.substr(start, end - start));
    if (part.empty()) continue;
    Descriptor child(openat(parent.get(), part.c_str(), kDirectoryFlags | O_NOFOLLOW));
    if (!child && errno == ENOENT && missing == Missing::kCreate &&
        (mkdirat(parent.get(), part.c_str(), 0700) == 0 || errno == EEXIST)) {
      child = Descriptor(openat(parent.get(), part.c_str(), kDirectoryFlags | O_NOFOLLOW));
    }
    if (!child) {
      const bool link = is_link(parent.get(), part);
      const std::string shown = printable(describe(name.substr(0, end)));
      if (link) return fail("{} is a symbolic link, which could lead out of the folder", shown);
      return fail_errno(fmt::format("cannot open the folder {}", shown));
    }
    parent = std::move(child);
  }
  return Place{.parent = std::move(parent), .leaf = std::string(name.substr(start))};
}

Result<Folder> Folder::subfolder(std::string_view name) const {
  NPURIG_TRY(check_name(name));
  NPURIG_ASSIGN(Place place, locate(fmt::format("{}/", name), Missing::kCreate));
  return Folder(std::move(place.parent), describe(name));
}

bool Folder::contains(std::string_view name) const {
  const auto place = locate(name, Missing::kFail);
  struct stat status{};
  return place &&
         fstatat(place->parent.get(), place->leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

Result<Bytes> Folder::read(std::string_view name, std::uint64_t limit_bytes) const {
  NPURIG_ASSIGN(const Place place, locate(name, Missing::kFail));
  const std::string shown = printable(describe(name));
  if (is_link(place.parent.get(), place.leaf)) {
    return fail("{} is a symbolic link, which could lead out of the folder", shown);
  }
  const Descriptor file(openat(place.parent.get(), place.leaf.c_str(), kReadFlags | O_NOFOLLOW));
  return read_opened(file, shown, limit_bytes);
}

Result<NewFile> Folder::new_file(std::string_view name, unsigned mode) const {
  static std::atomic<std::uint64_t> serial = 0;
  NPURIG_ASSIGN(Place place, locate(name, Missing::kCreate));
  if (place.leaf.empty() || place.leaf == ".") return fail("{} names no file", quote(name));
  while (true) {
    std::string hidden_name = fmt::format("{}{}-{}", NewFile::kHiddenPrefix, getpid(), serial++);
    Descriptor file(openat(place.parent.get(), hidden_name.c_str(), kCreateFlags, mode));
    if (file) {
      return NewFile(std::move(place.parent), std::move(file), std::move(hidden_name),
                     describe(name));
    }
    // EEXIST: a killed process that had our id left this name behind.
    if (errno != EEXIST)
      return fail_errno(fmt::format("cannot create {}", printable(describe(name))));
  }
}

Result<Descriptor> Folder::new_log(std::string_view name, unsigned mode) const {
  NPURIG_ASSIGN(const Place place, locate(name, Missing::kCreate));
  unlinkat(place.parent.get(), place.leaf.c_str(), 0);
  Descriptor file(openat(place.parent.get(), place.leaf.c_str(), kCreateFlags, mode));
  if (!file) return fail_errno(fmt::format("cannot create {}", printable(describe(name))));
  return file;
}

}  // namespace npurig
