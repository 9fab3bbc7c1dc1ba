// Driver calls for mbufs.
#include <bit>

#include "emulator/device/mbufs.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr unsigned kSmallestAlignment = 32;
constexpr unsigned kLargestAlignment = 4096;
constexpr std::uint64_t kHugePageBytes = 2 << 20;

bool zones_are_valid(const BuffCfg& config) {
  std::map<unsigned, std::uint64_t> largest_buffer_by_page_type;
  for (unsigned index = 0; index < BUFF_MAX_CFG_NUM; ++index) {
    const memZoneCfg& zone = config.cfg[index];
    if (zone.cfg_id == 0 && zone.total_size == 0) break;
    const std::uint64_t page_bytes = zone.page_type == BUFF_SP_NORMAL ? 4096 : kHugePageBytes;
    const std::uint64_t previous_largest =
        std::exchange(largest_buffer_by_page_type[zone.page_type], zone.max_buf_size);
    if (zone.cfg_id != index || !std::has_single_bit(zone.blk_size) ||
        zone.blk_size > kHugePageBytes || zone.total_size % zone.blk_size != 0 ||
        zone.total_size % page_bytes != 0 || zone.max_buf_size < zone.blk_size ||
        zone.max_buf_size >= zone.total_size || zone.max_buf_size <= previous_largest) {
      return false;
    }
  }
  return true;
}

// Calls `use` with the mbuf's view, unless one of the outputs is null.
template <class Use, class... Outputs>
int with_view(Client& client, Mbuf* mbuf, Use use, Outputs*... outputs) {
  device::MbufView view;
  if ((!outputs || ...)) return DRV_ERROR_INVALID_VALUE;
  if (const drvError_t error = view_mbuf(client, mbuf, view)) return error;
  use(view);
  return DRV_ERROR_NONE;
}

}  // namespace

int Behaviour::halBuffInit(BuffCfg* config) {
  if (config == nullptr) return DRV_ERROR_INVALID_VALUE;
  const std::scoped_lock lock(session_.mutex);
  if (!session_.buffers_initialized && !zones_are_valid(*config)) return DRV_ERROR_INVALID_VALUE;
  session_.buffers_initialized = true;
  return DRV_ERROR_NONE;
}

int Behaviour::halMbufAlloc(uint64_t size, Mbuf** mbuf) {
  return halMbufAllocEx(size, kSmallestAlignment, BUFF_SP_HUGEPAGE_PRIOR, 0, mbuf);
}

int Behaviour::halMbufAllocEx(uint64_t size, unsigned int alignment, unsigned long flags,
                              int /*group*/, Mbuf** mbuf) {
  const std::uint64_t device = (flags >> BUFF_FLAGS_DEVID_OFFSET) & 0xFF;
  if (mbuf == nullptr || size == 0 || size > UINT64_MAX - (2 * kLargestAlignment) ||
      !std::has_single_bit(alignment) || alignment < kSmallestAlignment ||
      alignment > kLargestAlignment || device >= device::kMaxDevices) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return allocate_mbuf(client_, size, alignment, mbuf);
}

int Behaviour::halMbufFree(Mbuf* mbuf) { return free_mbuf(client_, mbuf); }

int Behaviour::halMbufGetBuffAddr(Mbuf* mbuf, void** data) {
  return with_view(client_, mbuf, [&](const auto& view) { *data = view.buffer.data(); }, data);
}

int Behaviour::halMbufGetBuffSize(Mbuf* mbuf, uint64_t* size) {
  return with_view(client_, mbuf, [&](const auto& view) { *size = view.buffer.size(); }, size);
}

int Behaviour::halMbufGetDataPtr(Mbuf* mbuf, void** data, uint64_t* size) {
  const auto use = [&](const device::MbufView& view) {
    *data = view.buffer.data();
    *size = view.buffer.size();
  };
  return with_view(client_, mbuf, use, data, size);
}

int Behaviour::halMbufGetDataLen(Mbuf* mbuf, uint64_t* length) {
  return with_view(client_, mbuf, [&](const auto& view) { *length = view.data_length; }, length);
}

int Behaviour::halMbufSetDataLen(Mbuf* mbuf, uint64_t length) {
  return set_data_length(client_, mbuf, length);
}

int Behaviour::halMbufGetPrivInfo(Mbuf* mbuf, void** info, unsigned int* size) {
  const auto use = [&](const device::MbufView& view) {
    *info = view.private_info.data();
    *size = static_cast<unsigned>(view.private_info.size());
  };
  return with_view(client_, mbuf, use, info, size);
}

}  // namespace npurig::emulator
