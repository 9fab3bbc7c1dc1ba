// The reporter that hands records to the vendor's collector, or to the emulator's.
#pragma once

#include "system/profiling/reporter.h"

namespace npurig {
class Cann;
}

namespace npurig::profiling {

// A record that comes while nothing is being collected is not wanted, and counts as taken.
class CannReporter final : public Reporter {
 public:
  explicit CannReporter(Cann& cann) : cann_(cann) {}

  [[nodiscard]] std::uint64_t now() override;
  [[nodiscard]] std::uint32_t thread() override;
  std::uint64_t hash(std::string_view text) override;
  Result<> name_type(std::uint16_t level, std::uint32_t type, std::string_view name) override;
  Result<> report(prof::Content content, prof::Lifetime lifetime, ByteView record) override;

 private:
  Cann& cann_;
};

}  // namespace npurig::profiling
