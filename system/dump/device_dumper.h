// Tensor dump from a process on the device, such as a user-defined function (UDF): the process
// describes its tensors, and the AICPU scheduler reads them and writes the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "system/driver/mbuf.h"
#include "system/dump/dumper.h"

namespace npurig::dump {

// dump() returns once the scheduler has accepted the file, and fails on any verdict but 0. After a
// time-out the request's memory is held until a later dump is answered or the dumper is destroyed,
// because there is no way to cancel. The same goes for any other failure that may have come after
// the request was sent. Must not outlive its Cann.
class DeviceDumper final : public Dumper {
 public:
  DeviceDumper(Cann& cann, Scheduler& scheduler, Settings settings);

 private:
  // What the scheduler reads while it serves one request.
  struct Loan {
    OwnedMbuf buffer;
    std::shared_ptr<const void> memory;
  };

  Result<std::string> deliver(Request& request) override;
  Result<> start_service();
  Result<> submit(Loan loan);

  Cann& cann_;
  std::int32_t service_pid_ = 0;  // The AICPU scheduler's, once it has started its dump thread.
  std::vector<Loan> unanswered_;
};

}  // namespace npurig::dump
