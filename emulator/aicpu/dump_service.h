// One scheduler's dump thread: it reads a device process's tensors in place and writes the file.
#pragma once

#include <mutex>

#include "emulator/device/events.h"
#include "system/base/files.h"

namespace npurig::aicpu {

class DumpService {
 public:
  // `writing` is held while a file is written.
  DumpService(device::Caller& caller, const Folder& actor_files, std::mutex& writing)
      : caller_(caller), actor_files_(actor_files), writing_(writing) {}

  // Serves requests one at a time, until the scheduler ends.
  void serve(device::Ref scheduler, device::ThreadAddress address);

 private:
  void handle(const device::ReceivedEvent& request);
  Result<> write_dump(device::Ref sender, bool confined, std::uint64_t address,
                      std::uint64_t length);
  Result<NewFile> create_file(const std::string& path, bool confined) const;

  device::Caller& caller_;
  const Folder& actor_files_;
  std::mutex& writing_;
};

}  // namespace npurig::aicpu
