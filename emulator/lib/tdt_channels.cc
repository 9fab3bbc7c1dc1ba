// ACL calls for channels. A channel is a client queue whose entries are datasets.
#include <algorithm>
#include <cstring>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr std::uint32_t kLargestCapacity = 8192;

// A copy, because another thread may destroy the channel while this one waits.
struct ChannelAddress {
  std::int32_t device;
  std::uint32_t queue;
};

std::optional<ChannelAddress> address_of(Client& client, const acltdtChannelHandle* handle,
                                         bool freeing = false) {
  const Channel* channel = client.session.channels.find(client, handle, freeing);
  if (channel == nullptr) return std::nullopt;
  return ChannelAddress{static_cast<std::int32_t>(channel->device), channel->queue};
}

// A thread with no context gets one that the channel keeps.
aclError ensure_context(Client& client, const acltdtChannelHandle* handle, std::int32_t device) {
  if (client.session.contexts.find_quietly(client.context) != nullptr) return ACL_SUCCESS;
  Gate lower(client);
  Channel* channel = client.session.channels.find_quietly(handle);
  if (channel == nullptr) return ACL_ERROR_RT_QUEUE_EMPTY;
  if (channel->context == nullptr) {
    rtContext_t made = nullptr;
    if (const rtError_t error = lower.rtCtxCreateEx(&made, RT_CTX_NORMAL_MODE, device))
      return error;
    // Meanwhile another thread may have made one too, or destroyed the channel.
    const bool exists = client.session.channels.find_quietly(handle) != nullptr;
    rtContext_t none = nullptr;
    if (exists && channel->context.compare_exchange_strong(none, made)) return ACL_SUCCESS;
    lower.rtCtxDestroyEx(made);
    if (!exists) return ACL_ERROR_RT_QUEUE_EMPTY;
  }
  return lower.rtCtxSetCurrent(channel->context);
}

bool is_known(tdt::ItemKind kind) {
  return kind >= tdt::ItemKind::kTensor && kind <= tdt::ItemKind::kEnd;
}

void fill_item(Item& item, const tdt::Record& record) {
  const bool is_marker =
      record.kind == tdt::ItemKind::kEndOfSequence || record.kind == tdt::ItemKind::kAbnormal;
  item.kind = static_cast<acltdtTensorType>(record.kind);
  item.type = is_marker ? ACL_DT_UNDEFINED : static_cast<aclDataType>(record.acl_type);
  const ByteView dims = is_marker ? ByteView() : record.dims;
  item.dims.resize(dims.size() / sizeof(std::int64_t));
  copy_bytes(dims, reinterpret_cast<std::byte*>(item.dims.data()));
  item.data = record.data.empty() ? nullptr : const_cast<std::byte*>(record.data.data());
  item.size_bytes = record.data.size();
  item.slice_count = is_marker ? 0 : record.slice_count;
  item.slice_id = is_marker ? 0 : record.slice_id;
  item.received = true;
}

aclError unpack(Client& client, ByteView entry, Dataset& dataset) {
  const Result<tdt::Layout> layout = tdt::parse_entry(entry, client.records);
  if (!layout) return ACL_ERROR_FAILURE;
  if (!dataset.has_received && !dataset.items.empty()) return ACL_ERROR_INVALID_PARAM;
  if (*layout == tdt::Layout::kPadded) {
    report(client, device::Severity::kWarning, "padded loop-back",
           "the host received a padded item that it had sent itself. It arrives intact here, but "
           "the vendor's receiver expects no padding, so hardware may give other bytes");
  }
  for (const acltdtDataItem* item : dataset.items) client.session.items.free(client, item);
  dataset.items.clear();
  dataset.has_received = true;
  if (!std::ranges::all_of(client.records, is_known, &tdt::Record::kind)) {
    return ACL_ERROR_UNSUPPORTED_DATA_TYPE;
  }
  for (const tdt::Record& record : client.records) {
    if (record.is_name) {
      dataset.name = text_of(record.data);
    } else {
      const auto [handle, item] = client.session.items.make(client);
      fill_item(item, record);
      dataset.items.push_back(handle);
    }
  }
  return ACL_SUCCESS;
}

}  // namespace

acltdtChannelHandle* Behaviour::acltdtCreateChannel(uint32_t /*device*/, const char* /*name*/) {
  report(client_, device::Severity::kWarning, "legacy channel",
         "only first-generation chips have these; use acltdtCreateChannelWithCapacity");
  return nullptr;
}

acltdtChannelHandle* Behaviour::acltdtCreateChannelWithCapacity(uint32_t device, const char* name,
                                                                size_t capacity) {
  rtMemQueueAttr_t attributes{
      .name = {}, .depth = static_cast<std::uint32_t>(capacity), .workMode = RT_MQ_MODE_PUSH};
  if (name == nullptr || strnlen(name, sizeof attributes.name) == sizeof attributes.name ||
      attributes.depth < RT_MQ_DEPTH_MIN || attributes.depth > kLargestCapacity) {
    return nullptr;
  }
  std::string_view(name).copy(attributes.name, sizeof attributes.name - 1);
  const auto signed_device = static_cast<std::int32_t>(device);
  const rtError_t initialized = lower_.rtMemQueueInit(signed_device);
  std::uint32_t queue = 0;
  if ((initialized != RT_ERROR_NONE && initialized != ACL_ERROR_RT_REPEATED_INIT) ||
      lower_.rtMemQueueCreate(signed_device, &attributes, &queue) != RT_ERROR_NONE) {
    return nullptr;
  }
  const auto [handle, channel] = session_.channels.make(client_);
  channel.device = device;
  channel.queue = queue;
  channel.context = nullptr;
  return handle;
}

aclError Behaviour::acltdtSendTensor(const acltdtChannelHandle* channel,
                                     const acltdtDataset* dataset, int32_t timeout_ms) {
  const std::optional<ChannelAddress> address = address_of(client_, channel);
  const Dataset* found = session_.datasets.find(client_, dataset);
  if (!address || found == nullptr) return ACL_ERROR_INVALID_PARAM;

  client_.records.clear();
  bool lacks_data = false;
  for (const acltdtDataItem* handle : found->items) {
    const Item* item = session_.items.find(client_, handle);
    if (item == nullptr || item->kind < ACL_TENSOR_DATA_TENSOR ||
        item->kind > ACL_TENSOR_DATA_ABNORMAL) {
      return ACL_ERROR_INVALID_PARAM;
    }
    lacks_data |= item->data == nullptr && item->size_bytes != 0;
    if (lacks_data) continue;
    client_.records.push_back(
        {.kind = static_cast<tdt::ItemKind>(item->kind),
         .acl_type = item->type,
         .dims = std::as_bytes(std::span(item->dims)),
         .data = {static_cast<const std::byte*>(item->data), item->size_bytes}});
  }
  if (lacks_data) return ACL_ERROR_RT_PARAM_INVALID;

  client_.runtime_segments.clear();
  for (const ByteView piece : client_.entry_writer.lay_out(client_.records, tdt::Layout::kPadded)) {
    client_.runtime_segments.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
  }
  rtMemQueueBuff_t entry{.buffInfo = client_.runtime_segments.data(),
                         .buffCount = static_cast<std::uint32_t>(client_.runtime_segments.size())};
  return lower_.rtMemQueueEnQueueBuff(address->device, address->queue, &entry, timeout_ms);
}

aclError Behaviour::acltdtReceiveTensor(const acltdtChannelHandle* channel, acltdtDataset* dataset,
                                        int32_t timeout_ms) {
  const std::optional<ChannelAddress> address = address_of(client_, channel);
  if (!address || session_.datasets.find(client_, dataset) == nullptr)
    return ACL_ERROR_INVALID_PARAM;

  std::size_t length = 0;
  if (const rtError_t error =
          lower_.rtMemQueuePeek(address->device, address->queue, &length, timeout_ms)) {
    return error;
  }
  if (const aclError error = ensure_context(client_, channel, address->device)) return error;
  Dataset* target = session_.datasets.find(client_, dataset);
  if (target == nullptr) return ACL_ERROR_INVALID_PARAM;

  // The old items stay valid until an entry has really been taken.
  Bytes larger = length > target->buffer.size() ? Bytes(length) : Bytes();
  rtMemQueueBuffInfo segment{larger.size() != 0 ? larger.data() : target->buffer.data(), length};
  rtMemQueueBuff_t entry{.buffInfo = &segment, .buffCount = 1};
  if (const rtError_t error =
          lower_.rtMemQueueDeQueueBuff(address->device, address->queue, &entry, 0)) {
    return error;
  }
  const aclError result = unpack(client_, {static_cast<std::byte*>(segment.addr), length}, *target);
  if (larger.size() != 0 && result == ACL_SUCCESS) target->buffer = std::move(larger);
  return result;
}

aclError Behaviour::acltdtQueryChannelSize(const acltdtChannelHandle* channel, size_t* size) {
  const std::optional<ChannelAddress> address = address_of(client_, channel);
  if (!address || size == nullptr) return ACL_ERROR_INVALID_PARAM;
  rtMemQueueInfo_t info{};
  if (const rtError_t error = lower_.rtMemQueueQueryInfo(address->device, address->queue, &info)) {
    return error;
  }
  *size = static_cast<std::size_t>(info.size);
  return ACL_SUCCESS;
}

aclError Behaviour::acltdtStopChannel(acltdtChannelHandle* channel) {
  return address_of(client_, channel) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError Behaviour::acltdtCleanChannel(acltdtChannelHandle* channel) {
  const std::optional<ChannelAddress> address = address_of(client_, channel);
  return address ? lower_.rtMemQueueReset(address->device, address->queue)
                 : ACL_ERROR_INVALID_PARAM;
}

aclError Behaviour::acltdtDestroyChannel(acltdtChannelHandle* channel) {
  const std::optional<ChannelAddress> address = address_of(client_, channel, /*freeing=*/true);
  if (!address) return ACL_ERROR_INVALID_PARAM;
  if (const rtError_t error = lower_.rtMemQueueDestroy(address->device, address->queue))
    return error;
  Channel* found = session_.channels.find(client_, channel, /*freeing=*/true);
  if (found == nullptr) return ACL_ERROR_INVALID_PARAM;
  rtContext_t context = found->context.exchange(nullptr);
  session_.channels.free(client_, channel);
  if (context != nullptr) lower_.rtCtxDestroyEx(context);
  return ACL_SUCCESS;
}

}  // namespace npurig::emulator
