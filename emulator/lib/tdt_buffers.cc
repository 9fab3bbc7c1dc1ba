// ACL calls for the buffers that a device process passes through queues. A buffer is an mbuf.
#include "emulator/lib/tdt_queue_mode.h"

namespace npurig::emulator {
namespace {

constexpr std::size_t kUserDataBytes = 96;

// Returns `call()` on a device, if none of the pointers is null.
template <class Call, class... Pointers>
aclError on_device(const Client& client, Call call, const Pointers*... pointers) {
  if (is_host(client)) return ACL_ERROR_FEATURE_UNSUPPORTED;
  return (!pointers || ...) ? ACL_ERROR_INVALID_PARAM : call();
}

// Calls `use` with that part of the buffer's private info.
template <class Use>
aclError with_user_data(Gate lower, acltdtBuf buffer, std::size_t size, std::size_t offset,
                        Use use) {
  if (offset > kUserDataBytes || size > kUserDataBytes - offset) return ACL_ERROR_INVALID_PARAM;
  void* info = nullptr;
  std::uint64_t info_bytes = 0;
  if (const rtError_t error = lower.rtMbufGetPrivInfo(buffer, &info, &info_bytes)) return error;
  use(static_cast<std::byte*>(info) + offset);
  return ACL_SUCCESS;
}

}  // namespace

aclError Behaviour::acltdtAllocBuf(size_t size, uint32_t type, acltdtBuf* buffer) {
  if (type > ACL_TDT_DVPP_MEM) return ACL_ERROR_INVALID_PARAM;
  const auto allocate = [&] {
    if (size == 0) return ACL_ERROR_INVALID_PARAM;
    const aclError error = ensure_group(client_);
    return error != ACL_SUCCESS ? error : lower_.rtMbufAllocEx(buffer, size, type, 0);
  };
  return on_device(client_, allocate, buffer);
}

aclError Behaviour::acltdtFreeBuf(acltdtBuf buffer) {
  return on_device(client_, [&] { return lower_.rtMbufFree(buffer); }, buffer);
}

aclError Behaviour::acltdtGetBufData(acltdtBuf buffer, void** data, size_t* size) {
  const auto get = [&] {
    const rtError_t error = lower_.rtMbufGetBuffAddr(buffer, data);
    return error != RT_ERROR_NONE ? error : lower_.rtMbufGetBuffSize(buffer, size);
  };
  return on_device(client_, get, buffer, data, size);
}

aclError Behaviour::acltdtSetBufDataLen(acltdtBuf buffer, size_t length) {
  return on_device(client_, [&] { return lower_.rtMbufSetDataLen(buffer, length); }, buffer);
}

aclError Behaviour::acltdtGetBufDataLen(acltdtBuf buffer, size_t* length) {
  return on_device(
      client_, [&] { return lower_.rtMbufGetDataLen(buffer, length); }, buffer, length);
}

aclError Behaviour::acltdtSetBufUserData(acltdtBuf buffer, const void* data, size_t size,
                                         size_t offset) {
  const auto copy_in = [&](std::byte* part) { std::memcpy(part, data, size); };
  return on_device(
      client_, [&] { return with_user_data(lower_, buffer, size, offset, copy_in); }, buffer, data);
}

aclError Behaviour::acltdtGetBufUserData(acltdtBuf buffer, void* data, size_t size, size_t offset) {
  const auto copy_out = [&](const std::byte* part) { std::memcpy(data, part, size); };
  return on_device(
      client_, [&] { return with_user_data(lower_, buffer, size, offset, copy_out); }, buffer,
      data);
}

aclError Behaviour::acltdtCopyBufRef(acltdtBuf buffer, acltdtBuf* copy) {
  return on_device(client_, [&] { return lower_.rtMbufCopyBufRef(buffer, copy); }, buffer, copy);
}

aclError Behaviour::acltdtAppendBufChain(acltdtBuf head, acltdtBuf buffer) {
  return on_device(client_, [&] { return lower_.rtMbufChainAppend(head, buffer); }, head, buffer);
}

aclError Behaviour::acltdtGetBufChainNum(acltdtBuf head, uint32_t* count) {
  return on_device(client_, [&] { return lower_.rtMbufChainGetMbufNum(head, count); }, head, count);
}

aclError Behaviour::acltdtGetBufFromChain(acltdtBuf head, uint32_t index, acltdtBuf* link) {
  return on_device(
      client_, [&] { return lower_.rtMbufChainGetMbuf(head, index, link); }, head, link);
}

}  // namespace npurig::emulator
