#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Property tests repeat exactly, unless RC_PARAMS asks for another seed or more cases.
  setenv("RC_PARAMS", "seed=1", /*replace=*/0);  // NOLINT(concurrency-mt-unsafe): no threads yet.
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
