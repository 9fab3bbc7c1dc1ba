// Memory that other processes on the device can read.
#pragma once

#include <cstdint>
#include <span>

#include "system/base/result.h"
#include "system/driver/cann.h"

namespace npurig {

// Sole owner of one mbuf; destruction frees it. Must not outlive its Cann.
class OwnedMbuf {
 public:
  // Aligned to 64 bytes. Requires: the process is attached to a memory group, and the size is not
  // 0.
  static Result<OwnedMbuf> allocate(Cann& cann, std::uint32_t device, std::uint64_t size_bytes);

  OwnedMbuf(OwnedMbuf&& other) noexcept;
  OwnedMbuf& operator=(OwnedMbuf&& other) noexcept;
  ~OwnedMbuf();

  [[nodiscard]] std::span<std::byte> data() const { return data_; }

 private:
  OwnedMbuf(Cann& cann, Mbuf* mbuf) : cann_(&cann), mbuf_(mbuf) {}

  Cann* cann_;
  Mbuf* mbuf_;
  std::span<std::byte> data_;
};

}  // namespace npurig
