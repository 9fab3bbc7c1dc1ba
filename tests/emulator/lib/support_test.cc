// The few functions of securec.h and mmpa_api.h that clients expect beside the ABI.
#include <unistd.h>

#include <array>

#include "mmpa/mmpa_api.h"
#include "securec.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

TEST(Support, SecureCopiesRefuseWhatDoesNotFit) {
  std::array<char, 4> target{};
  EXPECT_EQ(strcpy_s(target.data(), target.size(), "abc"), EOK);
  EXPECT_STREQ(target.data(), "abc");
  EXPECT_NE(strcpy_s(target.data(), target.size(), "abcd"), EOK);
  EXPECT_STREQ(target.data(), "");
  EXPECT_NE(memcpy_s(target.data(), target.size(), "abcde", 5), EOK);
  EXPECT_EQ(sprintf_s(target.data(), target.size(), "%d", 123), 3);
  EXPECT_EQ(sprintf_s(target.data(), target.size(), "%d", 1234), -1);
}

TEST(Support, AnMmpaLockRefusesItsWriterASecondTime) {
  mmRWLock_t lock;
  ASSERT_EQ(mmRWLockInit(&lock), EN_OK);
  EXPECT_EQ(mmRWLockWRLock(&lock), EN_OK);
  EXPECT_EQ(mmRWLockRDLock(&lock), EN_ERROR);
  EXPECT_EQ(mmWRLockUnLock(&lock), EN_OK);
  EXPECT_EQ(mmRWLockDestroy(&lock), EN_OK);
  EXPECT_EQ(mmRWLockInit(nullptr), EN_INVALID_PARAM);
}

TEST(Support, MmpaKnowsTheProcess) { EXPECT_EQ(mmGetPid(), getpid()); }

}  // namespace
}  // namespace npurig::test
