// The receiving half of ACL's channels, over queues of wire bytes in memory.
#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <list>
#include <mutex>
#include <string>

#include "system/base/scheduler.h"
#include "system/driver/cann.h"
#include "tests/system/tdt/outputs.h"

namespace npurig::test {

// It keeps ACL's quirks: a stale name in a reused dataset, a refused pointer for rank 0, and a
// truncated entry that is consumed. The mocked functions work unless a test says otherwise. Queues
// have no capacity. Destruction fails the test if a channel or a dataset is left. Thread-safe.
class FakeCann : public Cann {
 public:
  explicit FakeCann(Scheduler& scheduler);
  ~FakeCann() override;

  // These fail the test if the channel is not open.
  void push(std::string_view channel, const Entry& entry);
  void push_bytes(std::string_view channel, std::string bytes);
  [[nodiscard]] std::size_t open_channels();

  // What acltdtReceiveTensor does by default.
  aclError receive(const acltdtChannelHandle* channel, acltdtDataset* dataset, int32_t timeout_ms);

  MOCK_METHOD(acltdtChannelHandle*, acltdtCreateChannelWithCapacity,
              (uint32_t, const char*, size_t), (override));
  MOCK_METHOD(aclError, acltdtReceiveTensor, (const acltdtChannelHandle*, acltdtDataset*, int32_t),
              (override));
  MOCK_METHOD(aclError, acltdtQueryChannelSize, (const acltdtChannelHandle*, size_t*), (override));
  MOCK_METHOD(aclError, acltdtDestroyChannel, (acltdtChannelHandle*), (override));
  MOCK_METHOD(acltdtDataset*, acltdtCreateDataset, (), (override));
  MOCK_METHOD(aclError, acltdtGetSliceInfoFromItem, (const acltdtDataItem*, size_t*, size_t*),
              (override));

  aclError acltdtDestroyDataset(acltdtDataset* dataset) override;
  const char* acltdtGetDatasetName(const acltdtDataset* dataset) override;
  size_t acltdtGetDatasetSize(const acltdtDataset* dataset) override;
  acltdtDataItem* acltdtGetDataItem(const acltdtDataset* dataset, size_t index) override;
  acltdtTensorType acltdtGetTensorTypeFromItem(const acltdtDataItem* item) override;
  aclDataType acltdtGetDataTypeFromItem(const acltdtDataItem* item) override;
  void* acltdtGetDataAddrFromItem(const acltdtDataItem* item) override;
  size_t acltdtGetDataSizeFromItem(const acltdtDataItem* item) override;
  size_t acltdtGetDimNumFromItem(const acltdtDataItem* item) override;
  aclError acltdtGetDimsFromItem(const acltdtDataItem* item, int64_t* dims, size_t rank) override;

 private:
  struct Queue {
    std::string name;
    std::deque<std::string> entries;
  };

  Queue& queue_of(const acltdtChannelHandle* channel);  // Requires: the lock is held.

  Scheduler& scheduler_;
  Signal pushed_;
  std::atomic<int> live_datasets_ = 0;
  std::mutex mutex_;  // Never held across a wait.
  std::list<Queue> queues_;
};

}  // namespace npurig::test
