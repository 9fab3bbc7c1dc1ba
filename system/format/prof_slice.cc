#include "system/format/prof_slice.h"

#include <unistd.h>

#include <algorithm>

namespace npurig::prof {
namespace {

constexpr std::size_t kWindowBytes = 128 << 10;

// Finds the records in a window on a file.
class Framing {
 public:
  Framing(const ContentInfo& content, ByteView window) : content_(content), window_(window) {}

  // A record that was cut short still has a good head. What gives it away is that no record
  // follows it, while another one starts inside it.
  [[nodiscard]] bool is_record(std::size_t at) const {
    const std::size_t end = at + content_.record_bytes;
    if (!has_head(at)) return false;
    if (is_boundary(end)) return true;
    for (std::size_t inside = at + 1; inside < end; ++inside) {
      if (has_head(inside) && is_boundary(inside + content_.record_bytes)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool is_boundary(std::size_t at) const {
    // Step marks have no magic number, so only their size tells them apart.
    return at == window_.size() || content_.content == Content::kStepMarks || has_head(at);
  }

  [[nodiscard]] bool has_head(std::size_t at) const {
    if (at + content_.record_bytes > window_.size()) return false;
    if (content_.content == Content::kStepMarks) return true;
    const auto first = load<std::uint16_t>(window_.data() + at);
    const auto second = load<std::uint16_t>(window_.data() + at + 2);
    if (content_.on_device) return second == kDeviceMagic;
    return first == kHostMagic && !level_name(second).empty();
  }

  const ContentInfo& content_;
  ByteView window_;
};

// Returns how much it has read, which is less than `target` holds only at the end of the file.
Result<std::size_t> fill(const Descriptor& file, std::span<std::byte> target) {
  std::size_t filled = 0;
  while (filled < target.size()) {
    const ssize_t got = read(file.get(), target.data() + filled, target.size() - filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("cannot read it");
    filled += std::max<ssize_t>(got, 0);
  }
  return filled;
}

}  // namespace

Result<Damage> scan_records(const Descriptor& file, Content content,
                            const std::function<void(ByteView)>& sink) {
  const std::size_t size = info(content).record_bytes;
  Bytes buffer(kWindowBytes);
  std::uint64_t window_offset = 0;
  std::uint64_t bad_bytes = 0;  // Since the last good record.
  Damage damage;
  std::size_t held = 0;
  for (bool at_end = false; !at_end;) {
    NPURIG_ASSIGN(const std::size_t got, fill(file, buffer.span().subspan(held)));
    held += got;
    at_end = held < buffer.size();
    const ByteView window = buffer.view().first(held);
    const Framing framing(info(content), window);
    // Judging one record can take a look at the two that follow.
    const std::size_t limit = at_end ? held : held - 3 * size;
    std::size_t at = 0;
    while (at < limit) {
      const std::size_t first = at;
      while (at < limit && framing.is_record(at)) at += size;
      if (at > first) {
        bad_bytes = 0;
        sink(window.subspan(first, at - first));
        continue;
      }
      if (damage.records == 0) damage.first_offset = window_offset + at;
      if (bad_bytes++ % size == 0) ++damage.records;
      ++at;
    }
    held -= at;
    window_offset += at;
    std::memmove(buffer.data(), buffer.data() + at, held);
  }
  return damage;
}

}  // namespace npurig::prof
