// Opaque pointers that are really a kind, a row and its generation. They point at nothing, and a
// stale one is never mistaken for a later object in the same row.
#pragma once

#include <cstdint>
#include <optional>

#include "emulator/device/cell.h"

namespace npurig::device {

enum class HandleKind : std::uint8_t {
  kMbuf = 1,
  kContext,
  kItem,
  kDataset,
  kChannel,
  kPool,
  kStream,
  kStreamEvent,
  kQueueAttributes,
  kRoute,
  kRouteList,
  kRouteQuery,
  kProfileConfig,
  kSubscribeConfig,
  kStepInfo,
  kStamp
};

// Bits 0-22 are the row, 23-54 the generation and 55-62 the kind.
template <class Opaque>
Opaque* to_handle(HandleKind kind, Ref ref) {
  return reinterpret_cast<Opaque*>(std::uint64_t{static_cast<std::uint8_t>(kind)} << 55 |
                                   std::uint64_t{ref.generation} << 23 | ref.index);
}

// Nothing if `handle` is not of this kind.
inline std::optional<Ref> from_handle(HandleKind kind, const void* handle) {
  const auto bits = reinterpret_cast<std::uintptr_t>(handle);
  if (bits >> 55 != static_cast<std::uint8_t>(kind)) return std::nullopt;
  return Ref{.index = static_cast<Index>(bits % (1U << 23)),
             .generation = static_cast<std::uint32_t>(bits >> 23)};
}

}  // namespace npurig::device
