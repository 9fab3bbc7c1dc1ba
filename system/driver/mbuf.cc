#include "system/driver/mbuf.h"

#include <utility>

namespace npurig {

Result<OwnedMbuf> OwnedMbuf::allocate(Cann& cann, std::uint32_t device, std::uint64_t size_bytes) {
  const std::uint64_t flags =
      std::uint64_t{device} << BUFF_FLAGS_DEVID_OFFSET | BUFF_SP_HUGEPAGE_PRIOR | BUFF_SP_DVPP;
  Mbuf* mbuf = nullptr;
  NPURIG_TRY(NPURIG_CALL(cann, halMbufAllocEx, size_bytes, 64, flags, 0, &mbuf));
  OwnedMbuf owned(cann, mbuf);
  void* address = nullptr;
  NPURIG_TRY(NPURIG_CALL(cann, halMbufGetBuffAddr, mbuf, &address));
  owned.data_ = {static_cast<std::byte*>(address), size_bytes};
  return owned;
}

OwnedMbuf::OwnedMbuf(OwnedMbuf&& other) noexcept
    : cann_(other.cann_),
      mbuf_(std::exchange(other.mbuf_, nullptr)),
      data_(std::exchange(other.data_, {})) {}

OwnedMbuf& OwnedMbuf::operator=(OwnedMbuf&& other) noexcept {
  std::swap(cann_, other.cann_);
  std::swap(mbuf_, other.mbuf_);
  std::swap(data_, other.data_);
  return *this;
}

OwnedMbuf::~OwnedMbuf() {
  if (mbuf_ != nullptr) cann_->halMbufFree(mbuf_);
}

}  // namespace npurig
