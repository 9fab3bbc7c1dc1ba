// Tensor dump from a process on the host, which writes the file itself.
#pragma once

#include "system/dump/dumper.h"

namespace npurig::dump {

// Writes the same file as the AICPU scheduler does for a DeviceDumper. It is whole when dump()
// returns, and a failure leaves none.
class HostDumper final : public Dumper {
 public:
  HostDumper(Scheduler& scheduler, Settings settings) : Dumper(scheduler, std::move(settings)) {}

 private:
  Result<std::string> deliver(Request& request) override;
};

}  // namespace npurig::dump
