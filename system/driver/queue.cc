#include "system/driver/queue.h"

namespace npurig {

Result<> enqueue_copy(Cann& cann, std::uint32_t device, std::uint32_t queue,
                      std::span<const ByteView> pieces, int timeout_ms) {
  Bytes storage(sizeof(buff_iovec) + (pieces.size() * sizeof(iovec_info)));
  auto* vector = new (storage.data()) buff_iovec;
  vector->context_base = nullptr;
  vector->context_len = 0;
  vector->count = static_cast<unsigned>(pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    vector->ptr[i] = {const_cast<std::byte*>(pieces[i].data()), pieces[i].size()};
  }
  return NPURIG_CALL(cann, halQueueEnQueueBuff, device, queue, vector, timeout_ms);
}

}  // namespace npurig
