// PROF_* directories for tests and benchmarks, told as what a program did.
#pragma once

#include <string>
#include <vector>

#include "system/format/prof_writer.h"

namespace npurig::test {

struct SampleOp {
  std::string name = "conv";
  std::string type = "Conv2D";
  std::uint32_t device = 0;
  std::uint16_t stream = 2;
  std::uint32_t task = 1;
  std::vector<prof::TensorEntry> tensors;
  prof::Lifetime lifetime = prof::Lifetime::kAging;
};

// Times are microseconds since the collection began, which is at 1700000000 s after 1970.
class SampleProfile {
 public:
  static constexpr std::uint32_t kPid = 4242;
  static constexpr std::uint32_t kMalloc = 0x30003;

  SampleProfile(const Folder& parent, std::vector<std::uint32_t> devices);

  static std::uint64_t ns(std::uint64_t time_us) { return 1'000'000'000'000 + time_us * 1000; }
  [[nodiscard]] prof::Writer& writer() { return writer_; }

  void call(std::uint64_t begin_us, std::uint64_t end_us, std::uint32_t type = kMalloc);
  void model_event(std::uint64_t time_us, std::uint32_t model, std::uint32_t step);
  void launch(std::uint64_t time_us, const SampleOp& op);  // It takes 8 us.
  void run(std::uint64_t begin_us, std::uint64_t end_us, const SampleOp& op);
  void mark(std::uint64_t time_us, std::uint32_t device, std::uint64_t model, std::uint16_t tag,
            std::uint64_t step = 1);

  std::string finish();  // Returns the directory's path.

  std::uint32_t thread = kPid;  // Of the host records that follow.

 private:
  prof::Writer writer_;
};

}  // namespace npurig::test
