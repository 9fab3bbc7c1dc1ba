#include "system/base/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "system/base/files.h"

namespace npurig {
namespace {

// Below this, a copy costs less than making and removing a mapping in a process with threads.
constexpr std::size_t kLeastMappedBytes = 120 << 10;

}  // namespace

Result<InputFile> InputFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return fail_errno("cannot read it");
  if (!S_ISREG(status.st_mode)) return fail("it is not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);

  InputFile input;
  if (size >= kLeastMappedBytes) {
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) return fail_errno("cannot map it");
    input.mapping_.reset(start, [size](void* mapped) { munmap(mapped, size); });
    input.content_ = {static_cast<const std::byte*>(start), size};
    return input;
  }
  input.copy_ = Bytes(size);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = read(file.get(), input.copy_.data() + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return fail_errno("cannot read it");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  input.content_ = input.copy_.view().first(done);
  return input;
}

void InputFile::will_read(ByteView part) const { advise(part, MADV_POPULATE_READ); }

void InputFile::has_read(ByteView part) const { advise(part, MADV_DONTNEED); }

// A kernel that does not know the advice refuses it, which only costs time.
void InputFile::advise(ByteView part, int advice) const {
  if (!mapping_ || part.size() < kLeastMappedBytes) return;
  const auto start = reinterpret_cast<std::uintptr_t>(part.data());
  const std::uintptr_t into_page = start % static_cast<std::uintptr_t>(getpagesize());
  madvise(reinterpret_cast<void*>(start - into_page), part.size() + into_page, advice);
}

}  // namespace npurig
