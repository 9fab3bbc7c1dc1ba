// The aclprof calls with which a program marks its own steps and ranges.
#include <unistd.h>

#include "emulator/lib/layers.h"

namespace npurig::emulator {
namespace {

constexpr aclError kFailed = -1;
constexpr std::size_t kLongestStampMessage = 127;
constexpr std::uint32_t kStepInfoType = 11;
constexpr std::uint16_t kMarkTag = 11;

enum EventType : std::uint8_t { kMark, kPushAndPop, kRange, kMarkOnStream };

prof::Stamp begin_record(const Client& client, EventType type, std::string_view message) {
  prof::Stamp record{.process = static_cast<std::uint32_t>(getpid()),
                     .thread = client.thread_id,
                     .event_type = type,
                     .begin = device::profile_time(client.rig.now())};
  record.head.thread = client.thread_id;
  message.copy(record.message.data(), record.message.size() - 1);
  return record;
}

aclError end_record(Client& client, prof::Stamp record) {
  const bool is_point = record.event_type == kMark || record.event_type == kMarkOnStream;
  record.end = record.time = is_point ? record.begin : device::profile_time(client.rig.now());
  if (!client.session.profiler.recorder.add(record))
    warn_of_order(client, "it is not recorded, since profiling has been stopped");
  return ACL_SUCCESS;
}

// Returns `use(stamp)`, with the profiler's mutex held.
template <class Use>
aclError on_stamp(Client& client, void* handle, aclError code_for_null, Use use) {
  Profiler& profiler = client.session.profiler;
  const std::scoped_lock lock(profiler.mutex);
  if (!profiler.takes_stamps) return kFailed;
  UserStamp* stamp = profiler.stamps.find(client, handle);
  return stamp == nullptr ? code_for_null : use(*stamp);
}

}  // namespace

aclprofStepInfo* Behaviour::aclprofCreateStepInfo() {
  const std::scoped_lock lock(session_.profiler.mutex);
  const auto [handle, step] = session_.profiler.steps.make(client_);
  step = {.index = ++session_.profiler.steps_made};
  return handle;
}

void Behaviour::aclprofDestroyStepInfo(aclprofStepInfo* step) {
  session_.profiler.steps.destroy(client_, step);
}

aclError Behaviour::aclprofGetStepTimestamp(aclprofStepInfo* step, aclprofStepTag tag,
                                            aclrtStream stream) {
  StepInfo* info = session_.profiler.steps.find(client_, step);
  if (info == nullptr || tag > ACL_STEP_END || std::exchange(info->has_tag.at(tag), true))
    return ACL_ERROR_INVALID_PARAM;
  const std::uint64_t begin = device::profile_time(client_.rig.now());
  if (lower_.rtProfilerTraceEx(info->index, prof::kNoModel, tag, stream) != RT_ERROR_NONE)
    return ACL_ERROR_GE_FAILURE;
  const prof::Call call{
      .head = {.level = prof::kNodeLevel, .type = kStepInfoType, .thread = client_.thread_id},
      .begin = begin,
      .end = device::profile_time(client_.rig.now()),
      .item = tag};
  session_.profiler.recorder.add(call);
  return ACL_SUCCESS;
}

void* Behaviour::aclprofCreateStamp() {
  Profiler& profiler = session_.profiler;
  const std::scoped_lock lock(profiler.mutex);
  if (!profiler.takes_stamps || profiler.stamp_slots.all()) return nullptr;
  const auto [handle, stamp] = profiler.stamps.make(client_);
  stamp = {};
  while (profiler.stamp_slots[stamp.slot]) ++stamp.slot;
  profiler.stamp_slots.set(stamp.slot);
  return handle;
}

void Behaviour::aclprofDestroyStamp(void* stamp) {
  Profiler& profiler = session_.profiler;
  const std::scoped_lock lock(profiler.mutex);
  if (const UserStamp* found = profiler.stamps.find_quietly(stamp))
    profiler.stamp_slots.reset(found->slot);
  profiler.stamps.destroy(client_, stamp);
}

aclError Behaviour::aclprofSetStampTraceMessage(void* stamp, const char* message, uint32_t length) {
  if (message == nullptr || length > kLongestStampMessage) return kFailed;
  return on_stamp(client_, stamp, kFailed, [&](UserStamp& found) {
    found.message.assign(message, strnlen(message, length));
    return ACL_SUCCESS;
  });
}

aclError Behaviour::aclprofMark(void* stamp) {
  return on_stamp(client_, stamp, kFailed, [&](const UserStamp& found) {
    return end_record(client_, begin_record(client_, kMark, found.message));
  });
}

aclError Behaviour::aclprofMarkEx(const char* message, size_t length, aclrtStream stream) {
  Profiler& profiler = session_.profiler;
  if (message == nullptr || stream == nullptr || length == 0 ||
      length >= prof::Stamp().message.size() || strnlen(message, length + 1) != length) {
    return kFailed;
  }
  prof::Stamp record = begin_record(client_, kMarkOnStream, message);
  {
    const std::scoped_lock lock(profiler.mutex);
    if (!profiler.takes_stamps) return kFailed;
    record.mark = ++profiler.marks_made;
  }
  record.info_type = 1;
  return lower_.rtProfilerTraceEx(record.mark, prof::kNoModel, kMarkTag, stream) == RT_ERROR_NONE
             ? end_record(client_, record)
             : kFailed;
}

aclError Behaviour::aclprofPush(void* stamp) {
  return on_stamp(client_, stamp, ACL_ERROR_INVALID_PARAM, [&](const UserStamp& found) {
    session_.profiler.pushed.push_back(begin_record(client_, kPushAndPop, found.message));
    return ACL_SUCCESS;
  });
}

aclError Behaviour::aclprofPop() {
  Profiler& profiler = session_.profiler;
  const std::scoped_lock lock(profiler.mutex);
  if (!profiler.takes_stamps || profiler.pushed.empty()) return kFailed;
  const prof::Stamp record = profiler.pushed.back();
  profiler.pushed.pop_back();
  return end_record(client_, record);
}

aclError Behaviour::aclprofRangeStart(void* stamp, uint32_t* range) {
  return on_stamp(client_, stamp, ACL_ERROR_INVALID_PARAM, [&](const UserStamp& found) {
    if (range == nullptr) return ACL_ERROR_INVALID_PARAM;
    session_.profiler.ranges[*range = found.slot] = begin_record(client_, kRange, found.message);
    return ACL_SUCCESS;
  });
}

aclError Behaviour::aclprofRangeStop(uint32_t range) {
  Profiler& profiler = session_.profiler;
  const std::scoped_lock lock(profiler.mutex);
  const auto found = profiler.ranges.find(range);
  return !profiler.takes_stamps || found == profiler.ranges.end()
             ? kFailed
             : end_record(client_, found->second);
}

uint64_t Behaviour::aclprofStr2Id(const char* text) {
  return MsprofGetHashId(text, text == nullptr ? 0 : std::strlen(text));
}

}  // namespace npurig::emulator
