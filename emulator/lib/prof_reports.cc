// The Msprof calls, through which the modules of a framework hear of profiling and report to it.
#include <algorithm>

#include "emulator/lib/layers.h"
#include "proto/abi/results.h"

namespace npurig::emulator {
namespace {

constexpr std::int32_t kFailed = -1;
constexpr std::uint32_t kLargestRecordBytes = 65536;

prof::Lifetime lifetime_of(std::uint32_t aging) {
  return aging != 0 ? prof::Lifetime::kAging : prof::Lifetime::kUnaging;
}

// Adds the bytes as a Record, padded with zeros, if their level and type are those of one.
template <class Record, class... Lifetime>
bool add_as(Recorder& recorder, ByteView bytes, Lifetime... lifetime) {
  std::array<std::byte, sizeof(Record)> padded{};
  copy_bytes(bytes.first(std::min(bytes.size(), padded.size())), padded.data());
  const auto record = load<Record>(padded.data());
  if (bytes.size() > padded.size() || record.head.level != Record().head.level ||
      record.head.type != Record().head.type)
    return false;
  recorder.add(record, lifetime...);
  return true;
}

std::int32_t accept(Client& client, bool is_kept) {
  if (!is_kept)
    report(client, device::Severity::kWarning, "not modelled",
           "a record of this level and type is not written here");
  return 0;
}

}  // namespace

int32_t Behaviour::MsprofRegisterCallback(uint32_t module_id, ProfCommandHandle callback) {
  if (callback == nullptr) return kFailed;
  Profiler& profiler = session_.profiler;
  std::unique_lock lock(profiler.mutex);
  if (std::ranges::count(profiler.callbacks[module_id], callback) != 0) return 0;
  profiler.callbacks[module_id].push_back(callback);
  if (!profiler.last_command) return 0;
  const MsprofCommandHandle missed = *profiler.last_command;
  lock.unlock();
  const auto replay = [&](std::uint32_t type) {
    MsprofCommandHandle copy = missed;
    copy.type = type;
    callback(PROF_CTRL_SWITCH, &copy, sizeof copy);
  };
  if (missed.type == PROF_COMMANDHANDLE_TYPE_START) replay(PROF_COMMANDHANDLE_TYPE_INIT);
  if (missed.type <= PROF_COMMANDHANDLE_TYPE_START ||
      missed.type == PROF_COMMANDHANDLE_TYPE_MODEL_SUBSCRIBE)
    replay(missed.type);
  return 0;
}

int32_t Behaviour::profSetProfCommand(void* command, uint32_t length) {
  if (command == nullptr || length != sizeof(MsprofCommandHandle)) return kFailed;
  send_command(client_, load<MsprofCommandHandle>(command));
  return 0;
}

int32_t Behaviour::MsprofNotifySetDevice(uint32_t /*chip*/, uint32_t device, bool is_open) {
  if (device >= client_.rig.settings().device_count) return kFailed;
  if (is_open) announce_device(client_, device);
  return 0;
}

int32_t Behaviour::MsprofSetDeviceIdByGeModelIdx(uint32_t model, uint32_t device) {
  if (device >= device::kMaxDevices) return kFailed;
  const std::scoped_lock lock(session_.profiler.mutex);
  session_.profiler.model_devices[model] = device;
  return 0;
}

int32_t Behaviour::MsprofUnsetDeviceIdByGeModelIdx(uint32_t model, uint32_t /*device*/) {
  const std::scoped_lock lock(session_.profiler.mutex);
  session_.profiler.model_devices.erase(model);
  return 0;
}

int32_t Behaviour::MsprofReportApi(uint32_t aging, const struct MsprofApi* record) {
  Recorder& recorder = session_.profiler.recorder;
  if (record == nullptr) return kFailed;
  return recorder.is_on() && recorder.add_call(client_.profiled_calls, load<prof::Call>(record),
                                               lifetime_of(aging))
             ? 0
             : abi::kNotCollecting;
}

int32_t Behaviour::MsprofReportEvent(uint32_t aging, const struct MsprofEvent* record) {
  if (record == nullptr) return kFailed;
  auto call = load<MsprofApi>(record);
  call.endTime = prof::Call::kEvent;
  return MsprofReportApi(aging, &call);
}

int32_t Behaviour::MsprofReportCompactInfo(uint32_t aging, void* record, uint32_t /*length*/) {
  Recorder& recorder = session_.profiler.recorder;
  if (record == nullptr) return kFailed;
  if (!recorder.is_on()) return abi::kNotCollecting;
  const ByteView bytes(static_cast<const std::byte*>(record), sizeof(MsprofCompactInfo));
  return accept(client_, add_as<prof::TaskTrack>(recorder, bytes, lifetime_of(aging)) ||
                             add_as<prof::NodeInfo>(recorder, bytes, lifetime_of(aging)));
}

int32_t Behaviour::MsprofReportAdditionalInfo(uint32_t aging, void* record, uint32_t length) {
  Recorder& recorder = session_.profiler.recorder;
  if (record == nullptr || length > kLargestRecordBytes) return kFailed;
  if (!recorder.is_on()) return abi::kNotCollecting;
  const ByteView bytes(static_cast<const std::byte*>(record), length);
  return accept(client_, add_as<prof::TensorInfo>(recorder, bytes, lifetime_of(aging)) ||
                             add_as<prof::GraphIdMap>(recorder, bytes, lifetime_of(aging)) ||
                             add_as<prof::Stamp>(recorder, bytes));
}

int32_t Behaviour::MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name) {
  if (name == nullptr) return kFailed;
  session_.profiler.recorder.name_type(level, type, name);
  return 0;
}

uint64_t Behaviour::MsprofGetHashId(const char* text, size_t length) {
  return text == nullptr || length == 0 ? UINT64_MAX
                                        : session_.profiler.recorder.hash({text, length});
}

uint64_t Behaviour::MsprofStr2Id(const char* text, size_t length) {
  return MsprofGetHashId(text, length);
}

char* Behaviour::MsprofId2Str(uint64_t id) {
  std::string* text = session_.profiler.recorder.text_of(id);
  return text == nullptr ? nullptr : text->data();
}

uint64_t Behaviour::MsprofSysCycleTime() { return device::profile_time(client_.rig.now()); }

}  // namespace npurig::emulator
