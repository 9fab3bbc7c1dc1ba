#include "tests/system/tdt/fake_cann.h"

#include <algorithm>

namespace npurig::test {
namespace {

struct FakeDataset {
  std::string bytes;
  std::string name;
  Entry items;
};

const FakeDataset& dataset_of(const acltdtDataset* handle) {
  return *reinterpret_cast<const FakeDataset*>(handle);
}

const tdt::Record& record_of(const acltdtDataItem* handle) {
  return *reinterpret_cast<const tdt::Record*>(handle);
}

}  // namespace

FakeCann::FakeCann(Scheduler& scheduler) : scheduler_(scheduler), pushed_(scheduler) {
  ON_CALL(*this, acltdtCreateChannelWithCapacity)
      .WillByDefault([this](uint32_t /*device*/, const char* name, size_t /*capacity*/) {
        const std::scoped_lock lock(mutex_);
        return reinterpret_cast<acltdtChannelHandle*>(&queues_.emplace_back(Queue{.name = name}));
      });
  ON_CALL(*this, acltdtReceiveTensor).WillByDefault(testing::Invoke(this, &FakeCann::receive));
  ON_CALL(*this, acltdtQueryChannelSize)
      .WillByDefault([this](const acltdtChannelHandle* channel, size_t* size) {
        const std::scoped_lock lock(mutex_);
        *size = queue_of(channel).entries.size();
        return ACL_SUCCESS;
      });
  ON_CALL(*this, acltdtDestroyChannel).WillByDefault([this](acltdtChannelHandle* channel) {
    const std::scoped_lock lock(mutex_);
    queues_.remove_if([gone = &queue_of(channel)](const Queue& queue) { return &queue == gone; });
    return ACL_SUCCESS;
  });
  ON_CALL(*this, acltdtCreateDataset).WillByDefault([this] {
    ++live_datasets_;
    return reinterpret_cast<acltdtDataset*>(new FakeDataset);
  });
  ON_CALL(*this, acltdtGetSliceInfoFromItem)
      .WillByDefault([](const acltdtDataItem* item, size_t* count, size_t* id) {
        *count = record_of(item).slice_count;
        *id = record_of(item).slice_id;
        return ACL_SUCCESS;
      });
}

FakeCann::~FakeCann() {
  EXPECT_EQ(queues_.size(), 0) << "channels were leaked";
  EXPECT_EQ(live_datasets_, 0) << "datasets were leaked";
}

FakeCann::Queue& FakeCann::queue_of(const acltdtChannelHandle* channel) {
  for (Queue& queue : queues_) {
    if (static_cast<const void*>(&queue) == channel) return queue;
  }
  throw std::logic_error("a channel was used after it was destroyed");
}

void FakeCann::push(std::string_view channel, const Entry& entry) {
  tdt::EntryWriter writer;
  std::string bytes;
  for (const ByteView piece : writer.lay_out(entry, tdt::Layout::kPacked)) bytes += text_of(piece);
  push_bytes(channel, std::move(bytes));
}

void FakeCann::push_bytes(std::string_view channel, std::string bytes) {
  {
    const std::scoped_lock lock(mutex_);
    const auto queue = std::ranges::find(queues_, channel, &Queue::name);
    ASSERT_TRUE(queue != queues_.end()) << "the channel " << channel << " is not open";
    queue->entries.push_back(std::move(bytes));
  }
  pushed_.notify();
}

std::size_t FakeCann::open_channels() {
  const std::scoped_lock lock(mutex_);
  return queues_.size();
}

aclError FakeCann::receive(const acltdtChannelHandle* channel, acltdtDataset* dataset,
                           int32_t timeout_ms) {
  auto& target = *reinterpret_cast<FakeDataset*>(dataset);
  const auto take_entry = [&] {
    const std::scoped_lock lock(mutex_);
    std::deque<std::string>& entries = queue_of(channel).entries;
    if (entries.empty()) return false;
    target.bytes = std::move(entries.front());
    entries.pop_front();
    return true;
  };
  const Nanos deadline = scheduler_.now() + std::chrono::milliseconds(timeout_ms);
  if (!pushed_.wait_until(take_entry, "an entry", deadline)) return ACL_ERROR_RT_QUEUE_EMPTY;
  const bool parsed = tdt::parse_entry(bytes_of(target.bytes), target.items).has_value();
  for (const tdt::Record& record : target.items) {
    if (record.is_name) target.name = text_of(record.data);
  }
  std::erase_if(target.items, [](const tdt::Record& record) { return record.is_name; });
  return parsed ? ACL_SUCCESS : ACL_ERROR_FAILURE;
}

aclError FakeCann::acltdtDestroyDataset(acltdtDataset* dataset) {
  --live_datasets_;
  delete &dataset_of(dataset);
  return ACL_SUCCESS;
}

const char* FakeCann::acltdtGetDatasetName(const acltdtDataset* dataset) {
  return dataset_of(dataset).name.c_str();
}

size_t FakeCann::acltdtGetDatasetSize(const acltdtDataset* dataset) {
  return dataset_of(dataset).items.size();
}

acltdtDataItem* FakeCann::acltdtGetDataItem(const acltdtDataset* dataset, size_t index) {
  return reinterpret_cast<acltdtDataItem*>(
      const_cast<tdt::Record*>(&dataset_of(dataset).items.at(index)));
}

acltdtTensorType FakeCann::acltdtGetTensorTypeFromItem(const acltdtDataItem* item) {
  return static_cast<acltdtTensorType>(record_of(item).kind);
}

aclDataType FakeCann::acltdtGetDataTypeFromItem(const acltdtDataItem* item) {
  return static_cast<aclDataType>(record_of(item).acl_type);
}

void* FakeCann::acltdtGetDataAddrFromItem(const acltdtDataItem* item) {
  const ByteView data = record_of(item).data;
  return data.empty() ? nullptr : const_cast<std::byte*>(data.data());
}

size_t FakeCann::acltdtGetDataSizeFromItem(const acltdtDataItem* item) {
  return record_of(item).data.size();
}

size_t FakeCann::acltdtGetDimNumFromItem(const acltdtDataItem* item) {
  return record_of(item).dims.size() / sizeof(int64_t);
}

aclError FakeCann::acltdtGetDimsFromItem(const acltdtDataItem* item, int64_t* dims, size_t rank) {
  if ((dims == nullptr) != (rank == 0) || rank < acltdtGetDimNumFromItem(item)) {
    return ACL_ERROR_INVALID_PARAM;
  }
  if (dims != nullptr) copy_bytes(record_of(item).dims, reinterpret_cast<std::byte*>(dims));
  return ACL_SUCCESS;
}

}  // namespace npurig::test
