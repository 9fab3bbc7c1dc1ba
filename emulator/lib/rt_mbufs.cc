// Runtime calls for memory groups and mbufs, which pass each request on to the driver.
#include <algorithm>
#include <bit>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr unsigned kDvppAlignment = 128;

Mbuf* driver_handle(rtMbufPtr_t mbuf) { return static_cast<Mbuf*>(mbuf); }

// Runs a driver call that gives an mbuf through the pointer that it takes.
template <class DriverCall>
rtError_t giving_mbuf(rtMbufPtr_t* mbuf, DriverCall call) {
  if (mbuf == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  Mbuf* given = nullptr;
  const int code = call(&given);
  if (code == DRV_ERROR_NONE) *mbuf = given;
  return from_driver(code);
}

}  // namespace

rtError_t Behaviour::rtMemGrpCreate(const char* name, const rtMemGrpConfig_t* config) {
  if (config == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  GroupCfg converted{.maxMemSize = config->maxMemSize,
                     .cacheAllocFlag = config->cacheAllocFlag,
                     .privMbufFlag = BUFF_ENABLE_PRIVATE_MBUF,
                     .addGrpTimeout = config->addGrpTimeout};
  return from_driver(lower_.halGrpCreate(name, &converted));
}

rtError_t Behaviour::rtMemGrpAddProc(const char* name, int32_t pid,
                                     const rtMemGrpShareAttr_t* rights) {
  if (rights == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return from_driver(lower_.halGrpAddProc(name, pid, std::bit_cast<GroupShareAttr>(*rights)));
}

rtError_t Behaviour::rtMemGrpAttach(const char* name, int32_t timeout_ms) {
  return from_driver(lower_.halGrpAttach(name, timeout_ms));
}

rtError_t Behaviour::rtMemGrpQuery(rtMemGrpQueryInput_t* input, rtMemGrpQueryOutput_t* output) {
  if (input == nullptr || output == nullptr || input->cmd < RT_MEM_GRP_QUERY_GROUPS_OF_PROCESS ||
      input->cmd > RT_MEM_GRP_QUERY_GROUP_ADDR_INFO) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  // Each of these commands has at most one answer, laid out as the driver's is.
  std::array<std::byte, sizeof(rtMemGrpOfProc_t)> answer{};
  unsigned size = 0;
  if (const int error = lower_.halGrpQuery(
          static_cast<GroupQueryCmdType>(input->cmd), &input->grpQueryGroupAddrPara,
          sizeof input->grpQueryGroupAddrPara, answer.data(), &size)) {
    return from_driver(error);
  }
  output->resultNum = size == 0 ? 0 : 1;
  if (output->groupsOfProc != nullptr && output->maxNum != 0) {
    copy_bytes({answer.data(), size}, reinterpret_cast<std::byte*>(output->groupsOfProc));
  }
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtMbufInit(rtMemBuffCfg_t* config) {
  if (config == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  BuffCfg converted{};
  std::ranges::transform(config->cfg, converted.cfg, [](const rtMemZoneCfg_t& zone) {
    return memZoneCfg{zone.cfgId, zone.totalSize, zone.blkSize, zone.maxBufSize, zone.pageType};
  });
  return from_driver(lower_.halBuffInit(&converted));
}

rtError_t Behaviour::rtMbufAlloc(rtMbufPtr_t* mbuf, uint64_t size) {
  return giving_mbuf(mbuf, [&](Mbuf** given) { return lower_.halMbufAlloc(size, given); });
}

rtError_t Behaviour::rtMbufAllocEx(rtMbufPtr_t* mbuf, uint64_t size, uint64_t for_dvpp,
                                   int32_t group) {
  if (for_dvpp == 0) return rtMbufAlloc(mbuf, size);
  if (for_dvpp != 1) return ACL_ERROR_RT_PARAM_INVALID;
  return giving_mbuf(mbuf, [&](Mbuf** given) {
    return lower_.halMbufAllocEx(size, kDvppAlignment, BUFF_SP_DVPP | BUFF_SP_HUGEPAGE_PRIOR, group,
                                 given);
  });
}

rtError_t Behaviour::rtMbufFree(rtMbufPtr_t mbuf) {
  return from_driver(lower_.halMbufFree(driver_handle(mbuf)));
}

rtError_t Behaviour::rtMbufGetBuffAddr(rtMbufPtr_t mbuf, void** data) {
  return from_driver(lower_.halMbufGetBuffAddr(driver_handle(mbuf), data));
}

rtError_t Behaviour::rtMbufGetBuffSize(rtMbufPtr_t mbuf, uint64_t* size) {
  return from_driver(lower_.halMbufGetBuffSize(driver_handle(mbuf), size));
}

rtError_t Behaviour::rtMbufGetDataLen(rtMbufPtr_t mbuf, uint64_t* length) {
  return from_driver(lower_.halMbufGetDataLen(driver_handle(mbuf), length));
}

rtError_t Behaviour::rtMbufSetDataLen(rtMbufPtr_t mbuf, uint64_t length) {
  return from_driver(lower_.halMbufSetDataLen(driver_handle(mbuf), length));
}

rtError_t Behaviour::rtMbufGetPrivInfo(rtMbufPtr_t mbuf, void** info, uint64_t* size) {
  if (size == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  unsigned narrow_size = 0;
  if (const int error = lower_.halMbufGetPrivInfo(driver_handle(mbuf), info, &narrow_size))
    return from_driver(error);
  *size = narrow_size;
  return RT_ERROR_NONE;
}

rtError_t Behaviour::rtMbufCopyBufRef(rtMbufPtr_t mbuf, rtMbufPtr_t* copy) {
  return giving_mbuf(
      copy, [&](Mbuf** given) { return lower_.halMbufCopyRef(driver_handle(mbuf), given); });
}

rtError_t Behaviour::rtMbufChainAppend(rtMbufPtr_t head, rtMbufPtr_t mbuf) {
  if (head == nullptr || mbuf == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return from_driver(lower_.halMbufChainAppend(driver_handle(head), driver_handle(mbuf)));
}

rtError_t Behaviour::rtMbufChainGetMbufNum(rtMbufPtr_t head, uint32_t* count) {
  return from_driver(lower_.halMbufChainGetMbufNum(driver_handle(head), count));
}

rtError_t Behaviour::rtMbufChainGetMbuf(rtMbufPtr_t head, uint32_t index, rtMbufPtr_t* link) {
  return giving_mbuf(link, [&](Mbuf** given) {
    return lower_.halMbufChainGetMbuf(driver_handle(head), index, given);
  });
}

rtError_t Behaviour::rtMbufBuild(void* buffer, uint64_t length, rtMbufPtr_t* mbuf) {
  return giving_mbuf(mbuf,
                     [&](Mbuf** given) { return lower_.halMbufBuild(buffer, length, given); });
}

rtError_t Behaviour::rtMbufUnBuild(rtMbufPtr_t mbuf, void** buffer, uint64_t* length) {
  return from_driver(lower_.halMbufUnBuild(driver_handle(mbuf), buffer, length));
}

rtError_t Behaviour::rtBuffAlloc(uint64_t size, void** buffer) {
  return from_driver(lower_.halBuffAlloc(size, buffer));
}

rtError_t Behaviour::rtBuffFree(void* buffer) { return from_driver(lower_.halBuffFree(buffer)); }

}  // namespace npurig::emulator
