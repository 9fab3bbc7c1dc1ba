// ACL calls for queues and their attributes.
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "emulator/device/local_queues.h"
#include "emulator/device/routes.h"
#include "emulator/lib/tdt_queue_mode.h"

namespace npurig::emulator {
namespace {

constexpr rtMemQueueAttr_t kDefaultAttributes{.name = {}, .depth = 8, .workMode = RT_MQ_MODE_PUSH};
constexpr std::uint32_t kAllPermissions = 7;

// Repeats `attempt` while it gives `refusal`, until the time-out.
template <class Attempt>
aclError retry(Client& client, std::uint32_t qid, rtError_t refusal, std::int32_t timeout_ms,
               Attempt attempt) {
  const device::Nanos deadline = client.rig.deadline_after(timeout_ms);
  while (true) {
    if (const rtError_t code = attempt(); code != refusal) return code;
    if (!await_change(client, {0, qid}, refusal == ACL_ERROR_RT_QUEUE_FULL, deadline))
      return ACL_ERROR_FAILURE;
  }
}

aclError init_queues(Gate lower, std::int32_t device) {
  const rtError_t code = lower.rtMemQueueInit(device);
  return code == ACL_ERROR_RT_REPEATED_INIT ? ACL_SUCCESS : code;
}

}  // namespace

aclError ensure_group(Client& client) {
  if (is_host(client) || has_preset_group(client) || device::Txn(client).process().memory != 0)
    return ACL_SUCCESS;
  Gate lower(client);
  const std::string name = fmt::format("acltdt{}", getpid());
  const rtMemGrpConfig_t config{};
  const rtMemGrpShareAttr_t rights{.admin = 1, .read = 1, .write = 1, .alloc = 1};
  // Another thread may be doing the same, so only the outcome counts.
  const std::array codes{lower.rtMemGrpCreate(name.c_str(), &config),
                         lower.rtMemGrpAddProc(name.c_str(), getpid(), &rights),
                         lower.rtMemGrpAttach(name.c_str(), 0)};
  if (device::Txn(client).process().memory != 0) return ACL_SUCCESS;
  return *std::ranges::find_if(codes, [](rtError_t code) { return code != RT_ERROR_NONE; });
}

aclError Behaviour::acltdtCreateQueue(const acltdtQueueAttr* attributes, uint32_t* qid) {
  const rtMemQueueAttr_t* found = attributes == nullptr
                                      ? &kDefaultAttributes
                                      : session_.queue_attributes.find(client_, attributes);
  if (found == nullptr || qid == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::int32_t device = 0;
  if (const aclError error = find_queue_device(client_, device)) return error;
  if (const aclError error = ensure_group(client_)) return error;
  if (const aclError error = init_queues(lower_, device)) return error;
  return lower_.rtMemQueueCreate(device, found, qid);
}

aclError Behaviour::acltdtDestroyQueue(uint32_t qid) {
  std::int32_t device = 0;
  if (const aclError error = find_queue_device(client_, device)) return error;
  const auto uses_it = [&](const device::RouteEnds& route) {
    return route.source == qid || route.target == qid;
  };
  if (std::ranges::any_of(list_routes(client_, device), uses_it)) {
    client_.failure_cause = "a route still uses the queue";
    return ACL_ERROR_FAILURE;
  }
  return lower_.rtMemQueueDestroy(device, qid);
}

aclError Behaviour::acltdtEnqueueData(uint32_t qid, const void* data, size_t size,
                                      const void* user_data, size_t user_size, int32_t timeout_ms,
                                      uint32_t /*reserved*/) {
  if (data == nullptr || size == 0) return ACL_ERROR_INVALID_PARAM;
  std::int32_t device = 0;
  if (const aclError error = find_queue_device(client_, device)) return error;
  rtMemQueueBuffInfo segment{const_cast<void*>(data), size};
  rtMemQueueBuff_t entry{const_cast<void*>(user_data), user_size, &segment, 1};
  return lower_.rtMemQueueEnQueueBuff(device, qid, &entry, timeout_ms);
}

aclError Behaviour::acltdtDequeueData(uint32_t qid, void* data, size_t size, size_t* length,
                                      void* user_data, size_t user_size, int32_t timeout_ms) {
  if (data == nullptr || size == 0 || length == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::int32_t device = 0;
  if (const aclError error = find_queue_device(client_, device)) return error;
  if (const rtError_t error = lower_.rtMemQueuePeek(device, qid, length, timeout_ms)) return error;
  rtMemQueueBuffInfo segment{data, size};
  rtMemQueueBuff_t entry{user_data, user_size, &segment, 1};
  return lower_.rtMemQueueDeQueueBuff(device, qid, &entry, timeout_ms);
}

aclError Behaviour::acltdtEnqueue(uint32_t qid, acltdtBuf buffer, int32_t timeout_ms) {
  if (is_host(client_)) return ACL_ERROR_FEATURE_UNSUPPORTED;
  if (buffer == nullptr) return ACL_ERROR_INVALID_PARAM;
  return retry(client_, qid, ACL_ERROR_RT_QUEUE_FULL, timeout_ms,
               [&] { return lower_.rtMemQueueEnQueue(0, qid, buffer); });
}

aclError Behaviour::acltdtDequeue(uint32_t qid, acltdtBuf* buffer, int32_t timeout_ms) {
  if (is_host(client_)) return ACL_ERROR_FEATURE_UNSUPPORTED;
  if (buffer == nullptr) return ACL_ERROR_INVALID_PARAM;
  return retry(client_, qid, ACL_ERROR_RT_QUEUE_EMPTY, timeout_ms,
               [&] { return lower_.rtMemQueueDeQueue(0, qid, buffer); });
}

aclError Behaviour::acltdtGrantQueue(uint32_t qid, int32_t pid, uint32_t permission,
                                     int32_t /*timeout_ms*/) {
  if (!has_preset_group(client_)) return ACL_ERROR_FEATURE_UNSUPPORTED;
  auto rights = std::bit_cast<rtMemQueueShareAttr_t>(permission & kAllPermissions);
  return lower_.rtMemQueueGrant(0, qid, pid, &rights);
}

aclError Behaviour::acltdtAttachQueue(uint32_t qid, int32_t timeout_ms, uint32_t* permission) {
  if (!has_preset_group(client_)) return ACL_ERROR_FEATURE_UNSUPPORTED;
  if (permission == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (const aclError error = init_queues(lower_, 0)) return error;
  if (const rtError_t error = lower_.rtMemQueueAttach(0, qid, timeout_ms)) return error;
  // The permission bits are laid out as the runtime's rights are.
  std::uint32_t size = sizeof *permission;
  return lower_.rtMemQueueQuery(0, RT_MQ_QUERY_QUE_ATTR_OF_CUR_PROC, &qid, sizeof qid, permission,
                                &size);
}

acltdtQueueAttr* Behaviour::acltdtCreateQueueAttr() {
  const auto [handle, attributes] = session_.queue_attributes.make(client_);
  attributes = kDefaultAttributes;
  return handle;
}

aclError Behaviour::acltdtDestroyQueueAttr(const acltdtQueueAttr* attributes) {
  return session_.queue_attributes.destroy(client_, attributes);
}

aclError Behaviour::acltdtSetQueueAttr(acltdtQueueAttr* attributes, acltdtQueueAttrType type,
                                       size_t size, const void* value) {
  rtMemQueueAttr_t* found = session_.queue_attributes.find(client_, attributes);
  if (found == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (type == ACL_TDT_QUEUE_DEPTH_UINT32) return read_value(value, size, found->depth);
  const char* name = nullptr;
  if (type != ACL_TDT_QUEUE_NAME_PTR || size != sizeof name ||
      read_value(value, size, name) != ACL_SUCCESS || name == nullptr ||
      strnlen(name, sizeof found->name) == sizeof found->name) {
    return ACL_ERROR_INVALID_PARAM;
  }
  std::memmove(found->name, name, std::strlen(name) + 1);
  return ACL_SUCCESS;
}

aclError Behaviour::acltdtGetQueueAttr(const acltdtQueueAttr* attributes, acltdtQueueAttrType type,
                                       size_t size, size_t* written, void* value) {
  const rtMemQueueAttr_t* found = session_.queue_attributes.find(client_, attributes);
  if (found == nullptr || type > ACL_TDT_QUEUE_DEPTH_UINT32) return ACL_ERROR_INVALID_PARAM;
  return type == ACL_TDT_QUEUE_NAME_PTR ? write_value(&found->name[0], size, written, value)
                                        : write_value(found->depth, size, written, value);
}

}  // namespace npurig::emulator
