// What the services of one npurigd share.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string_view>

#include "emulator/device/txn.h"
#include "system/base/files.h"

namespace npurig::device_script {
class Model;
class Script;
}  // namespace npurig::device_script

namespace npurig::aicpu {

// A file for a host process.
struct OutgoingFile {
  std::string path;
  std::vector<ByteView> pieces;
  std::uint32_t device = 0;
  bool is_from_actor = false;  // Then it may only lie below the run's output folder.
};

// Thread-safe.
class Workshop {
 public:
  // `script` holds a device_script::Script.
  Workshop(Folder actor_files, Descriptor script);
  ~Workshop();

  [[nodiscard]] const device_script::Script& script();
  [[nodiscard]] const device_script::Model& model(std::uint64_t index);

  // Writes the file whole, or gives it to the host's callback.
  Result<> deliver(device::Caller& caller, device::Ref host, OutgoingFile file);

  // Waits for a file that is being written, and lets no other begin.
  void stop_writing();

 private:
  Result<> write(const OutgoingFile& file, const std::string& working_folder);

  Folder actor_files_;
  Descriptor script_file_;
  std::once_flag script_is_read_;
  std::unique_ptr<device_script::Script> script_;
  std::shared_mutex writing_;
};

}  // namespace npurig::aicpu
