// The first byte picks a kind of data file, and the rest is the file. Every byte of it ends up
// either in a whole record or in the count of damage.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "system/format/prof_slice.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  if (size == 0) return 0;
  const prof::ContentInfo& content = prof::contents()[data[0] % prof::contents().size()];
  if (content.record_bytes == 0) return 0;
  const ByteView bytes = std::as_bytes(std::span(data + 1, size - 1));
  const Descriptor file(memfd_create("slice", 0));
  if (!write_all(file.get(), bytes, "slice") || lseek(file.get(), 0, SEEK_SET) != 0) std::abort();

  std::size_t good_bytes = 0;
  const auto damage = prof::scan_records(file, content.content, [&](ByteView records) {
    if (records.size() % content.record_bytes != 0) std::abort();
    good_bytes += records.size();
  });
  if (!damage || good_bytes > bytes.size()) std::abort();
  const std::size_t bad_bytes = bytes.size() - good_bytes;
  if (damage->records > bad_bytes || damage->records * content.record_bytes < bad_bytes) {
    std::abort();
  }
  return 0;
}
