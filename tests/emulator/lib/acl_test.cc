// ACL start-up, devices and the 23 channel functions, through the exported C names.
#include <array>
#include <cerrno>

#include "system/format/tdt_entry.h"
#include "tests/emulator/lib/fixture.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Acl = RigTest;

TEST_F(Acl, InitAndFinalizeRefuseARepeat) {
  EXPECT_EQ(aclInit(nullptr), 0);
  EXPECT_EQ(aclInit(nullptr), 100002);
  EXPECT_EQ(aclFinalize(), 0);
  EXPECT_EQ(aclFinalize(), 100037);
  EXPECT_EQ(aclInit(""), 0);
}

TEST_F(Acl, InitReadsItsFileAndKeepsErrno) {
  const ScratchFolder scratch;
  errno = EDOM;
  EXPECT_EQ(aclInit("/nonexistent/acl.json"), 100003);
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(aclInit(scratch.write("bad.json", "{").c_str()), 100006);
  EXPECT_EQ(
      aclInit(scratch.write("acl.json", "\xEF\xBB\xBF{\r\n\"profiler\": {\"switch\": \"on\"}}")
                  .c_str()),
      0);
  EXPECT_THAT(
      take_findings(),
      ElementsAre(AllOf(StartsWith("bad configuration"), HasSubstr("/nonexistent/acl.json")),
                  AllOf(StartsWith("not modelled"), HasSubstr("profiler"))));
}

TEST_F(Acl, DevicesAreCountedAndBelongToAThread) {
  std::uint32_t count = 0;
  std::int32_t device = -1;
  aclrtRunMode mode = ACL_DEVICE;
  EXPECT_EQ(aclrtGetDeviceCount(&count), 0);
  EXPECT_EQ(count, 2);
  EXPECT_EQ(aclrtGetRunMode(&mode), 0);
  EXPECT_EQ(mode, ACL_HOST);
  EXPECT_EQ(aclrtGetDevice(&device), 107002);
  EXPECT_EQ(aclrtSetDevice(2), 107001);
  EXPECT_EQ(aclrtSetDevice(-1), 107001);

  EXPECT_EQ(aclrtSetDevice(1), 0);
  EXPECT_EQ(aclrtSetDevice(1), 0);
  Thread(scheduler(), "other", [&] { EXPECT_EQ(aclrtGetDevice(&device), 107002); }).join();
  EXPECT_EQ(aclrtResetDevice(1), 0);
  EXPECT_EQ(aclrtGetDevice(&device), 0);
  EXPECT_EQ(device, 1);
  EXPECT_EQ(aclrtSetDevice(1), 0);
  EXPECT_EQ(aclrtResetDeviceForce(1), 0);
  EXPECT_EQ(aclrtGetDevice(&device), 107002);
  EXPECT_EQ(aclrtResetDevice(1), 507007);
}

TEST_F(Acl, AContextCanMoveToAnotherThread) {
  aclrtContext context = nullptr;
  ASSERT_EQ(aclrtCreateContext(&context, 1), 0);
  Thread(scheduler(), "other", [&] {
    aclrtContext current = nullptr;
    EXPECT_EQ(aclrtSetCurrentContext(context), 0);
    EXPECT_EQ(aclrtGetCurrentContext(&current), 0);
    EXPECT_EQ(current, context);
  }).join();
  EXPECT_EQ(aclrtDestroyContext(context), 0);
  EXPECT_EQ(aclrtSetCurrentContext(nullptr), 100000);
  EXPECT_EQ(aclrtSetCurrentContext(context), 107002);
  EXPECT_THAT(take_findings(),
              ElementsAre(AllOf(StartsWith("stale handle"), HasSubstr("aclrtDestroyContext"))));
}

TEST_F(Acl, ItemsCheckTheirDimensionsAndBorrowTheirData) {
  std::array<std::int64_t, 129> dims{2, 3};
  float data = 0;
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, nullptr, 2, ACL_FLOAT, &data, 4), nullptr);
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims.data(), 0, ACL_FLOAT, &data, 4),
            nullptr);
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims.data(), 129, ACL_FLOAT, &data, 4),
            nullptr);
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_ABNORMAL, dims.data(), 2, ACL_FLOAT, &data, 4),
            nullptr);

  acltdtDataItem* item =
      acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims.data(), 2, ACL_BF16, &data, 4);
  dims = {};
  std::array<std::size_t, 2> slices{9, 9};
  EXPECT_EQ(acltdtGetTensorTypeFromItem(item), ACL_TENSOR_DATA_TENSOR);
  EXPECT_EQ(acltdtGetDataTypeFromItem(item), ACL_BF16);
  EXPECT_EQ(acltdtGetDataAddrFromItem(item), &data);
  EXPECT_EQ(acltdtGetDataSizeFromItem(item), 4);
  EXPECT_EQ(acltdtGetDimNumFromItem(item), 2);
  EXPECT_EQ(acltdtGetDimsFromItem(item, dims.data(), 1), 100000);
  EXPECT_EQ(acltdtGetDimsFromItem(item, dims.data(), 5), 0);
  EXPECT_EQ(dims[1], 3);
  EXPECT_EQ(acltdtGetSliceInfoFromItem(item, &slices[0], &slices[1]), 0);
  EXPECT_THAT(slices, ElementsAre(0, 0));
  EXPECT_EQ(acltdtDestroyDataItem(item), 0);

  item = acltdtCreateDataItem(ACL_TENSOR_DATA_END_OF_SEQUENCE, nullptr, 0, ACL_FLOAT, &data, 4);
  EXPECT_EQ(acltdtGetDataTypeFromItem(item), ACL_DT_UNDEFINED);
  EXPECT_EQ(acltdtGetDataAddrFromItem(item), nullptr);
  EXPECT_EQ(acltdtGetDimsFromItem(item, nullptr, 0), 0);
  EXPECT_EQ(acltdtGetDimsFromItem(item, dims.data(), 0), 100000);
  EXPECT_EQ(acltdtDestroyDataItem(item), 0);
}

TEST_F(Acl, NullHandlesGetCodesAndNoFinding) {
  std::size_t size = 0;
  EXPECT_EQ(acltdtGetTensorTypeFromItem(nullptr), ACL_TENSOR_DATA_UNDEFINED);
  EXPECT_EQ(acltdtGetDataTypeFromItem(nullptr), ACL_DT_UNDEFINED);
  EXPECT_EQ(acltdtGetDataAddrFromItem(nullptr), nullptr);
  EXPECT_EQ(acltdtGetDatasetName(nullptr), nullptr);
  EXPECT_EQ(acltdtGetDataItem(nullptr, 0), nullptr);
  EXPECT_EQ(acltdtGetDatasetSize(nullptr) + acltdtGetDataSizeFromItem(nullptr) +
                acltdtGetDimNumFromItem(nullptr),
            0);
  EXPECT_THAT(
      (std::array{acltdtDestroyDataItem(nullptr), acltdtDestroyDataset(nullptr),
                  acltdtAddDataItem(nullptr, nullptr), acltdtSendTensor(nullptr, nullptr, 0),
                  acltdtReceiveTensor(nullptr, nullptr, 0), acltdtQueryChannelSize(nullptr, &size),
                  acltdtStopChannel(nullptr), acltdtCleanChannel(nullptr),
                  acltdtDestroyChannel(nullptr)}),
      testing::Each(100000));
}

TEST_F(Acl, ChannelCreationGivesNullOnAnyFailure) {
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, "before the device is open", 2), nullptr);
  ASSERT_EQ(aclrtSetDevice(0), 0);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, nullptr, 2), nullptr);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, std::string(128, 'n').c_str(), 2), nullptr);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, "c", 1), nullptr);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, "c", 8193), nullptr);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(5, "c", 2), nullptr);
  EXPECT_EQ(
      acltdtDestroyChannel(acltdtCreateChannelWithCapacity(0, std::string(127, 'n').c_str(), 8192)),
      0);
  EXPECT_EQ(acltdtCreateChannel(0, "legacy"), nullptr);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("legacy channel")));
}

TEST_F(Acl, WhatIsLeftAtExitIsALeakThatNamesItsMaker) {
  aclrtSetDevice(0);
  acltdtCreateChannelWithCapacity(0, "forgotten", 2);
  acltdtCreateDataset();
  leave();
  EXPECT_THAT(
      take_findings(),
      ElementsAre(
          HasSubstr("acltdtCreateDataset (call 3 of test): this dataset"),
          HasSubstr("acltdtCreateChannelWithCapacity (call 2 of test): queue \"forgotten\"")));
}

class Channel : public RigTest {
 protected:
  void SetUp() override {
    RigTest::SetUp();
    aclrtSetDevice(0);
    channel = acltdtCreateChannelWithCapacity(0, "channel", 3);
    item =
        acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, nullptr, 0, ACL_INT32, &value, sizeof value);
    sent = acltdtCreateDataset();
    received = acltdtCreateDataset();
    acltdtAddDataItem(sent, item);
  }

  void TearDown() override {
    acltdtDestroyChannel(channel);
    acltdtDestroyDataItem(item);
    acltdtDestroyDataset(sent);
    acltdtDestroyDataset(received);
    RigTest::TearDown();
  }

  // The first queue of a device has id 0.
  static void send_raw(std::string entry) {
    rtMemQueueBuffInfo segment{entry.data(), entry.size()};
    rtMemQueueBuff_t buffer{.buffInfo = &segment, .buffCount = 1};
    ASSERT_EQ(rtMemQueueEnQueueBuff(0, 0, &buffer, 0), 0);
  }

  static void send_packed(const std::vector<tdt::Record>& records) {
    std::string entry;
    tdt::EntryWriter writer;
    for (const ByteView piece : writer.lay_out(records, tdt::Layout::kPacked))
      entry += text_of(piece);
    send_raw(entry);
  }

  [[nodiscard]] std::int32_t received_value() const {
    return load<std::int32_t>(acltdtGetDataAddrFromItem(acltdtGetDataItem(received, 0)));
  }

  std::int32_t value = 7;
  acltdtChannelHandle* channel = nullptr;
  acltdtDataItem* item = nullptr;
  acltdtDataset* sent = nullptr;
  acltdtDataset* received = nullptr;
};

TEST_F(Channel, HoldsOneLessThanItsCapacityAndCopiesOnSend) {
  std::size_t size = 0;
  EXPECT_EQ(acltdtSendTensor(channel, sent, 0), 0);
  value = 8;
  EXPECT_EQ(acltdtSendTensor(channel, sent, 0), 0);
  EXPECT_EQ(acltdtSendTensor(channel, sent, 250), 207014);
  EXPECT_EQ(now_ms(), 250);
  EXPECT_EQ(acltdtQueryChannelSize(channel, &size), 0);
  EXPECT_EQ(size, 2);
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 0), 0);
  EXPECT_EQ(received_value(), 7);
  EXPECT_EQ(acltdtCleanChannel(channel), 0);
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 100), 207013);
  EXPECT_EQ(now_ms(), 350);
  EXPECT_EQ(received_value(), 7);
  EXPECT_EQ(acltdtAddDataItem(received, item), 200006);
}

TEST_F(Channel, SendRefusesWhatTheVendorRefuses) {
  EXPECT_EQ(acltdtSendTensor(channel, received, 0), 107000);
  for (const auto& [kind, code] :
       {std::pair(ACL_TENSOR_DATA_TENSOR, 107000), {ACL_TENSOR_DATA_SLICE_TENSOR, 100000}}) {
    acltdtDataset* dataset = acltdtCreateDataset();
    acltdtDataItem* bad = acltdtCreateDataItem(kind, nullptr, 0, ACL_INT32, nullptr, 4);
    acltdtAddDataItem(dataset, bad);
    EXPECT_EQ(acltdtSendTensor(channel, dataset, 0), code);
    acltdtDestroyDataItem(bad);
    acltdtDestroyDataset(dataset);
  }
}

TEST_F(Channel, APaddedItemComesBackWholeWithAWarning) {
  const std::array<std::int64_t, 2> dims{1, 1};
  acltdtDataItem* matrix =
      acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims.data(), 2, ACL_INT32, &value, 4);
  acltdtAddDataItem(sent, matrix);
  ASSERT_EQ(acltdtSendTensor(channel, sent, 0), 0);
  ASSERT_EQ(acltdtReceiveTensor(channel, received, 0), 0);
  EXPECT_EQ(load<std::int32_t>(acltdtGetDataAddrFromItem(acltdtGetDataItem(received, 1))), 7);
  EXPECT_THAT(take_findings(), ElementsAre(StartsWith("padded loop-back")));
  acltdtDestroyDataItem(matrix);
}

TEST_F(Channel, NamesAndSlicesAreDecodedAndTheNameIsKept) {
  std::array<std::size_t, 2> slices{};
  send_packed(
      {tdt::Record::of_name("loss"),
       {.kind = tdt::ItemKind::kSlice, .slice_count = 3, .slice_id = 1, .data = bytes_of("ab")}});
  ASSERT_EQ(acltdtReceiveTensor(channel, received, 0), 0);
  EXPECT_EQ(acltdtGetDatasetSize(received), 1);
  acltdtGetSliceInfoFromItem(acltdtGetDataItem(received, 0), &slices[0], &slices[1]);
  EXPECT_THAT(slices, ElementsAre(3, 1));

  send_packed({{.kind = tdt::ItemKind::kEndOfSequence, .acl_type = ACL_FLOAT}});
  ASSERT_EQ(acltdtReceiveTensor(channel, received, 0), 0);
  EXPECT_STREQ(acltdtGetDatasetName(received), "loss");
  EXPECT_EQ(acltdtGetDataTypeFromItem(acltdtGetDataItem(received, 0)), ACL_DT_UNDEFINED);
  EXPECT_EQ(acltdtGetDataItem(received, 1), nullptr);
}

TEST_F(Channel, ABadEntryIsConsumed) {
  acltdtSendTensor(channel, sent, 0);
  EXPECT_EQ(acltdtReceiveTensor(channel, sent, 0), 100000);
  acltdtSendTensor(channel, sent, 0);
  acltdtReceiveTensor(channel, received, 0);
  send_raw("short");
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 0), 500001);
  EXPECT_EQ(acltdtGetDatasetSize(received), 1);
  send_packed({{.kind = static_cast<tdt::ItemKind>(9)}});
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 0), 100026);
  EXPECT_EQ(acltdtGetDatasetSize(received), 0);
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 0), 207013);
}

TEST_F(Channel, StopWakesNobodyAndCleanEndsAnEndlessWait) {
  std::int64_t woken_at = 0;
  Thread receiver(scheduler(), "receiver", [&] {
    EXPECT_EQ(acltdtReceiveTensor(channel, received, -1), 207013);
    woken_at = now_ms();
  });
  scheduler().sleep(1s);
  EXPECT_EQ(acltdtStopChannel(channel), 0);
  scheduler().sleep(1s);
  EXPECT_EQ(acltdtCleanChannel(channel), 0);
  receiver.join();
  EXPECT_EQ(woken_at, 2000);
}

TEST_F(Channel, FaultsAtAnyLayerSurfaceWithAclCodesAndHaveNoEffect) {
  add_fault("call: 'halQueueEnQueueBuff' nth: 1 fail: DRV_ERROR_INNER_ERR");
  add_fault("call: 'halQueueEnQueueBuff' nth: 2 fail: 6");
  add_fault("call: 'rtMemQueuePeek' stall_ms: 40");
  add_fault("call: 'acltdtCreateDataset' fail: ACL_ERROR_BAD_ALLOC");
  EXPECT_EQ(acltdtSendTensor(channel, sent, 0), 507899);
  EXPECT_EQ(acltdtSendTensor(channel, sent, 0), 207001);
  EXPECT_EQ(acltdtReceiveTensor(channel, received, 0), 207013);
  EXPECT_EQ(now_ms(), 40);
  EXPECT_EQ(acltdtSendTensor(channel, sent, 0), 0);
  EXPECT_EQ(acltdtCreateDataset(), nullptr);
}

TEST_F(Channel, ReceivedItemsBelongToTheirDataset) {
  acltdtSendTensor(channel, sent, 0);
  acltdtSendTensor(channel, sent, 0);
  acltdtReceiveTensor(channel, received, 0);
  acltdtDataItem* first = acltdtGetDataItem(received, 0);
  EXPECT_EQ(acltdtDestroyDataItem(first), 100000);
  acltdtReceiveTensor(channel, received, 0);
  EXPECT_EQ(acltdtGetDataAddrFromItem(first), nullptr);
  EXPECT_EQ(acltdtGetDatasetSize(reinterpret_cast<acltdtDataset*>(&value)), 0);
  EXPECT_THAT(take_findings(),
              ElementsAre(StartsWith("double free"),
                          AllOf(StartsWith("stale handle"), HasSubstr("by acltdtReceiveTensor")),
                          StartsWith("wild handle")));
}

}  // namespace
}  // namespace npurig::test
