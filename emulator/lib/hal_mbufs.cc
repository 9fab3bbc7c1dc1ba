// Driver calls for mbufs, pools and bare blocks.
#include <bit>

#include "emulator/device/mbufs.h"
#include "emulator/device/pools.h"
#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr unsigned kSmallestAlignment = 32;
constexpr unsigned kLargestAlignment = 4096;
constexpr std::uint64_t kHugePageBytes = 2 << 20;

constexpr std::uint32_t kLargestPoolBlockBytes = 0xFFFF'DFFE;

bool is_valid_alignment(unsigned alignment) {
  return std::has_single_bit(alignment) && alignment >= kSmallestAlignment &&
         alignment <= kLargestAlignment;
}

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
      !is_valid_alignment(alignment) || device >= device::kMaxDevices) {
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

int Behaviour::halMbufCopyRef(Mbuf* mbuf, Mbuf** copy) {
  return copy == nullptr ? DRV_ERROR_INVALID_VALUE : copy_reference(client_, mbuf, copy);
}

int Behaviour::halMbufChainAppend(Mbuf* head, Mbuf* mbuf) {
  return head == mbuf ? DRV_ERROR_PARA_ERROR : append_to_chain(client_, head, mbuf);
}

int Behaviour::halMbufChainGetMbufNum(Mbuf* head, unsigned int* count) {
  return count == nullptr ? DRV_ERROR_INVALID_VALUE : count_chain(client_, head, *count);
}

int Behaviour::halMbufChainGetMbuf(Mbuf* head, unsigned int index, Mbuf** link) {
  return link == nullptr ? DRV_ERROR_INVALID_VALUE : chain_link(client_, head, index, link);
}

int Behaviour::halMbufVerify(Mbuf* mbuf, unsigned int whole_chain) {
  if (mbuf == nullptr) return DRV_ERROR_PARA_ERROR;
  return whole_chain > 1 ? DRV_ERROR_NOT_SUPPORT : verify_mbuf(client_, mbuf, whole_chain == 1);
}

int Behaviour::halMbufBuild(void* buffer, uint64_t length, Mbuf** mbuf) {
  if (buffer == nullptr || length == 0 || mbuf == nullptr) return DRV_ERROR_INVALID_VALUE;
  return build_mbuf(client_, buffer, length, mbuf);
}

int Behaviour::halMbufUnBuild(Mbuf* mbuf, void** buffer, uint64_t* length) {
  if (buffer == nullptr || length == nullptr) return DRV_ERROR_PARA_ERROR;
  return unbuild_mbuf(client_, mbuf, buffer, *length);
}

int Behaviour::halBuffCreatePool(mp_attr* attributes, mempool_t** pool) {
  if (attributes == nullptr || pool == nullptr) return DRV_ERROR_INVALID_VALUE;
  if (static_cast<unsigned>(attributes->devid) >= device::kMaxDevices)
    return DRV_ERROR_INVALID_DEVICE;
  if (attributes->hugePageFlag > (BUFF_SP_HUGEPAGE_PRIOR | BUFF_SP_HUGEPAGE_ONLY | BUFF_SP_DVPP) ||
      !is_valid_alignment(attributes->align) || attributes->blkNum == 0 ||
      attributes->blkSize == 0 || attributes->blkSize > kLargestPoolBlockBytes) {
    return DRV_ERROR_INVALID_VALUE;
  }
  return create_pool(client_, attributes->blkSize, attributes->blkNum, attributes->align, pool);
}

int Behaviour::halBuffDeletePool(mempool_t* pool) { return delete_pool(client_, pool); }

int Behaviour::halMbufAllocByPool(poolHandle pool, Mbuf** mbuf) {
  return mbuf == nullptr ? DRV_ERROR_INVALID_VALUE : allocate_mbuf_from(client_, pool, mbuf);
}

int Behaviour::halBuffAllocByPool(poolHandle pool, void** buffer) {
  return buffer == nullptr ? DRV_ERROR_INVALID_VALUE : allocate_bare_from(client_, pool, buffer);
}

int Behaviour::halBuffAlloc(uint64_t size, void** buffer) {
  return size == 0 || buffer == nullptr ? DRV_ERROR_INVALID_VALUE
                                        : allocate_bare(client_, size, buffer);
}

int Behaviour::halBuffFree(void* buffer) {
  return buffer == nullptr ? DRV_ERROR_INVALID_VALUE : free_bare(client_, buffer);
}

}  // namespace npurig::emulator
