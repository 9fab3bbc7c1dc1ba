// The link over which dumps go from a scheduler to its host process.
//
// npurigd writes the files on the host's behalf, so that the host's death cannot tear one. Only a
// host with a callback gets the bytes, in chunks that a thread of its own takes from a bounded
// queue.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "emulator/device/txn.h"
#include "system/base/bytes.h"

namespace npurig::device {

// What a host has asked for.
struct DumpSetting {
  std::string working_folder;  // Relative paths start here. Empty if the host is an actor.
  std::string time_stamp;      // Names the folder of its op dumps.
  std::string json;            // The text of acl.json.
};

// ---- The host's side

// Starts receiving, or changes the setting. Returns false if there is no memory.
bool open_dump_link(Caller& caller, const DumpSetting& setting);

// Refuses new dumps, and waits until those under way are written and all chunks are handled.
void close_dump_link(Caller& caller);

void set_dump_callback(Txn& txn, bool has_callback);

// Waits for the next acldumpChunk, and passes it to `handle` without the lock. Returns false, and
// marks the receiving thread as ended, once there is no callback and no chunk.
bool receive_dump_chunk(Caller& caller, const std::function<void(ByteView)>& handle);

// ---- The scheduler's side

// Nothing unless `host` is receiving.
std::optional<DumpSetting> dump_setting_of(const Txn& txn, Ref host);

// One file on its way to a host, which cannot close the link meanwhile.
class DumpTransfer {
 public:
  DumpTransfer(Caller& caller, Ref host);
  DumpTransfer(const DumpTransfer&) = delete;
  DumpTransfer& operator=(const DumpTransfer&) = delete;
  ~DumpTransfer();

  // Empty if the host is not receiving.
  [[nodiscard]] const std::optional<DumpSetting>& setting() const { return setting_; }
  [[nodiscard]] bool goes_to_callback() const { return goes_to_callback_; }

  // Cuts the bytes into chunks of 128 MiB, or of `chunk_bytes` if that is less and not 0, and waits
  // for room for each.
  Result<> send_chunks(std::string_view path, std::span<const ByteView> pieces,
                       std::uint64_t chunk_bytes);

 private:
  Caller& caller_;
  Ref host_;
  std::optional<DumpSetting> setting_;
  bool goes_to_callback_ = false;
};

}  // namespace npurig::device
