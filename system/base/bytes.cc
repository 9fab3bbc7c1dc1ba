#include "system/base/bytes.h"

#include <sys/mman.h>

#include <new>
#include <utility>

namespace npurig {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

void* allocate(std::size_t size) {
  if (size < 2 * kHugePageBytes) return std::malloc(size);
  // First touch dominates the cost of a large buffer, and huge pages make it several times faster.
  void* block = nullptr;
  if (posix_memalign(&block, kHugePageBytes, size) != 0) return nullptr;
  madvise(block, size - (size % kHugePageBytes), MADV_HUGEPAGE);
  return block;
}

}  // namespace

Bytes::Bytes(std::size_t size) : size_(size) {
  if (size == 0) return;
  data_.reset(static_cast<std::byte*>(allocate(size)));
  if (!data_) throw std::bad_alloc();
}

Bytes::Bytes(ByteView source) : Bytes(source.size()) { copy_bytes(source, data()); }

Bytes::Bytes(Bytes&& other) noexcept
    : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}

Bytes& Bytes::operator=(Bytes&& other) noexcept {
  data_ = std::move(other.data_);
  size_ = std::exchange(other.size_, 0);
  return *this;
}

}  // namespace npurig
