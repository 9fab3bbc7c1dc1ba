// The profiler of one process: its mode, its subscriptions and its stamps.
#pragma once

#include <bitset>

#include "emulator/lib/handle_table.h"
#include "emulator/lib/recorder.h"
#include "proto/abi/vendor.h"

namespace npurig::emulator {

struct Client;
struct Session;

constexpr std::size_t kMostStamps = 100;

using DeviceSet = std::bitset<device::kMaxDevices>;

struct ProfileConfig {
  DeviceSet devices;
  std::uint64_t switches = 0;
};

struct SubscribeConfig {
  std::uint64_t switches = 0;
  aclprofAicoreMetrics metrics = ACL_AICORE_NONE;
  int descriptor = -1;
};

struct StepInfo {
  std::uint64_t index = 0;
  std::array<bool, 2> has_tag{};
};

struct UserStamp {
  std::uint32_t slot = 0;
  std::string message;
};

// What a subscriber reads from its pipe, for each op that has run.
struct OpDescription {
  std::uint32_t magic = prof::kHostMagic;
  std::uint32_t model = 0;
  std::uint64_t name = 0;  // Hashes.
  std::uint64_t type = 0;
  std::uint64_t begin_ns = 0;
  std::uint64_t end_ns = 0;
};

struct Profiler {
  enum class Mode : std::uint8_t { kOff, kApi, kSubscribe };
  struct Subscription {
    SubscribeConfig config;
    std::uint32_t device;
  };

  Recorder recorder;
  std::atomic<bool> records_acl_calls = false;
  std::atomic<bool> hears_devices = false;

  std::mutex mutex;  // Guards the plain fields below. Never held across a callback.
  Mode mode = Mode::kOff;
  std::string folder = "./";
  std::optional<ProfileConfig> running;
  DeviceSet started;  // Those for which START has been sent.
  std::uint32_t collections = 0;
  std::uint64_t step_marks_seen = 0;
  std::map<std::uint32_t, std::vector<ProfCommandHandle>> callbacks;  // By module.
  std::unique_ptr<MsprofCommandHandle> last_command;
  std::map<std::uint32_t, std::uint32_t> model_devices;
  std::map<std::uint32_t, Subscription> subscriptions;  // By model.
  bool takes_stamps = false;
  std::bitset<kMostStamps> stamp_slots;
  std::vector<prof::Stamp> pushed;
  std::map<std::uint32_t, prof::Stamp> ranges;  // By slot.
  std::uint64_t steps_made = 0;
  std::uint64_t marks_made = 0;

  HandleTable<ProfileConfig, aclprofConfig> configs{device::HandleKind::kProfileConfig,
                                                    "profiling config"};
  HandleTable<SubscribeConfig, aclprofSubscribeConfig> subscribe_configs{
      device::HandleKind::kSubscribeConfig, "subscription config"};
  HandleTable<StepInfo, aclprofStepInfo> steps{device::HandleKind::kStepInfo, "step info"};
  HandleTable<UserStamp, void> stamps{device::HandleKind::kStamp, "stamp"};
};

// START and STOP carry more switches than the user has asked for.
MsprofCommandHandle make_command(MsprofCommandHandleType type, std::uint64_t switches = 0,
                                 DeviceSet devices = {});

// Passes it to the callbacks of all modules, in the vendor's order.
void send_command(Client& client, const MsprofCommandHandle& command);

// Sends INIT and START for a device that has been opened, if a collection waits for it.
void announce_device(Client& client, std::uint32_t device);

// Requires, for these two: the profiler's mutex is held.
// Moves the devices' records to the collection, or to the subscribers.
void drain_devices(device::Caller& caller, Profiler& profiler);
// Tells the devices whether their ops are wanted.
void update_device_switches(device::Caller& caller, Profiler& profiler);

// Keeps the devices' records from piling up. It is cheap while none are wanted.
void drain_after_wait(Client& client);

// Completes the directory, if a collection is under way. A failure is a finding.
bool end_collection(device::Caller& caller, Profiler& profiler);

inline std::uint32_t acl_call_type(abi::Function function) {
  return MSPROF_REPORT_ACL_RUNTIME_BASE_TYPE + static_cast<std::uint32_t>(function);
}
void record_acl_call(Client& client, abi::Function function, std::uint64_t begin_ns);

// For a call that the vendor accepts in silence, although it comes at the wrong time.
void warn_of_order(Client& client, std::string_view text);

}  // namespace npurig::emulator
