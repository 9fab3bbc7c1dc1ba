// A client's pointer, made safe to copy through.
#pragma once

#include <optional>

#include "emulator/device/mbuf_records.h"
#include "emulator/device/memory.h"

namespace npurig::emulator {

// Memory of the machine is checked against its allocation and kept alive. Ordinary memory is taken
// on trust.
class MemoryAccess {
 public:
  MemoryAccess(device::Caller& caller, const void* pointer, std::uint64_t size_bytes) {
    if (!is_machine_pointer(caller.rig, pointer)) {
      data_ = static_cast<std::byte*>(const_cast<void*>(pointer));
    } else if (const auto place = locate(caller, pointer, size_bytes)) {
      data_ = pin_.emplace(caller, *place, size_bytes).bytes().data();
    }
  }

  // False for a bad pointer, which has been reported.
  explicit operator bool() const { return data_ != nullptr; }
  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::optional<device::Pin> pin_;
  std::byte* data_ = nullptr;
};

}  // namespace npurig::emulator
