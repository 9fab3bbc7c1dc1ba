// The records in a PROF_* directory, with the layouts that the vendor's tools read and write.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace npurig::prof {

constexpr std::uint16_t kHostMagic = 0x5A5A;
constexpr std::uint16_t kDeviceMagic = 0x6BD3;
constexpr std::uint32_t kNoModel = 0xFFFF'FFFF;
constexpr std::uint32_t kHostDevice = 64;  // Stands for the host. Real devices are below it.

// The layer of software that a host record comes from.
constexpr std::uint16_t kStampLevel = 20500;
constexpr std::uint16_t kAclLevel = 20000;
constexpr std::uint16_t kModelLevel = 15000;
constexpr std::uint16_t kNodeLevel = 10000;
constexpr std::uint16_t kRuntimeLevel = 5000;

// "acl", "runtime". Empty for a number that is no level.
std::string_view level_name(std::uint16_t level);

// The id under which a name is recorded. Bytes count as signed, as they do on x86-64.
std::uint64_t hash_of(std::string_view text);

// The start of every host record. The dictionary of types gives `type` its meaning.
struct Head {
  std::uint16_t magic = kHostMagic;
  std::uint16_t level = 0;
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
};

// A call, or an event. Two events that agree in all but `begin` make a span.
struct Call {
  static constexpr std::uint64_t kEvent = ~std::uint64_t{0};

  Head head;
  std::uint32_t request = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // kEvent for an event.
  std::uint64_t item = 0;
};

// The runtime has put a task on a stream.
struct TaskTrack {
  Head head{.level = kRuntimeLevel, .type = 802};
  std::uint32_t length = 40;
  std::uint64_t time = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint32_t task = 0;
  std::uint64_t task_type = 0;  // A type of the runtime's level.
  std::uint64_t kernel_name = 0;
  std::array<std::uint8_t, 16> unused{};
};

#pragma pack(push, 4)
struct NodeInfo {
  Head head{.level = kNodeLevel, .type = 0};
  std::uint32_t length = 28;
  std::uint64_t time = 0;
  std::uint64_t op_name = 0;
  std::uint32_t core_type = 0;
  std::uint64_t op_type = 0;  // Not aligned: copy it before binding a reference to it.
  std::uint16_t blocks = 0;
  std::uint16_t mix_ratio = 0;
  std::uint32_t hf32 = 0;
  std::array<std::uint8_t, 12> unused{};
};
#pragma pack(pop)

struct TensorEntry {
  std::uint32_t is_output = 0;
  std::uint32_t format = 0;
  std::uint32_t data_type = 0;
  std::array<std::uint32_t, 8> shape{};  // A zero follows a shorter one.
};

// An op with more tensors than fit takes several records.
struct TensorInfo {
  Head head{.level = kNodeLevel, .type = 1};
  std::uint32_t length = 232;
  std::uint64_t time = 0;
  std::uint64_t op_name = 0;
  std::uint32_t count = 0;
  std::array<TensorEntry, 5> tensors{};
};

// `blank` with these entries, in as many records as they need.
inline std::vector<TensorInfo> pack_tensors(std::span<const TensorEntry> entries,
                                            TensorInfo blank) {
  std::vector<TensorInfo> records;
  while (!entries.empty()) {
    const std::size_t count = std::min(entries.size(), blank.tensors.size());
    TensorInfo& record = records.emplace_back(blank);
    record.count = static_cast<std::uint32_t>(count);
    record.length -=
        static_cast<std::uint32_t>((blank.tensors.size() - count) * sizeof(TensorEntry));
    std::ranges::copy(entries.first(count), record.tensors.begin());
    entries = entries.subspan(count);
  }
  return records;
}

struct GraphIdMap {
  Head head{.level = kModelLevel, .type = 0};
  std::uint32_t length = 16;
  std::uint64_t time = 0;
  std::uint64_t model_name = 0;
  std::uint32_t graph = 0;
  std::uint32_t model = 0;
  std::array<std::uint8_t, 216> unused{};
};

// A mark or a range of the user's.
struct Stamp {
  Head head{.level = kStampLevel, .type = 0};
  std::uint32_t length = 232;
  std::uint64_t time = 0;
  std::uint16_t info_type = 0;
  std::array<std::uint16_t, 3> unused{};
  std::uint16_t magic = kHostMagic;
  std::uint16_t data_tag = 120;
  std::uint32_t process = 0;
  std::uint32_t thread = 0;
  std::uint32_t category = 0;
  std::uint32_t event_type = 0;  // 0 mark, 1 push and pop, 2 range, 3 mark on a stream.
  std::int32_t payload_type = 0;
  std::uint64_t payload = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t mark = 0;
  std::uint64_t domain = 0;
  std::int32_t message_type = 0;
  std::array<char, 156> message{};
};

// A point that a device has reached in a step.
struct StepMark {
  static constexpr std::uint8_t kKind = 10;

  std::uint8_t mode = 0;
  std::uint8_t kind = kKind;
  std::array<std::uint16_t, 3> unused{};
  std::uint64_t counter = 0;
  std::uint64_t step = 0;
  std::uint64_t model = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::uint16_t tag = 0;
  std::uint16_t padding = 0;
};

// The start or the end of a task on a device.
struct TaskLog {
  std::uint16_t kind = 0;  // In its low bits, 0 for a start and 1 for an end.
  std::uint16_t magic = kDeviceMagic;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::uint64_t counter = 0;
  std::uint32_t hwts_stream = 0;  // Where the 910A has the stream.
  std::array<std::uint8_t, 44> unused{};
};

static_assert(sizeof(Call) == 40 && sizeof(StepMark) == 40);
static_assert(sizeof(TaskTrack) == 64 && sizeof(NodeInfo) == 64 && sizeof(TaskLog) == 64);
static_assert(sizeof(TensorInfo) == 256 && sizeof(GraphIdMap) == 256 && sizeof(Stamp) == 256);

// What a data file holds.
enum class Content : std::uint8_t {
  kCalls,
  kTaskTracks,
  kNodes,
  kTensors,
  kGraphIds,
  kStamps,
  kTypeNames,
  kHashes,
  kStepMarks,
  kTaskLogs,
  kHwtsTaskLogs,
};

struct ContentInfo {
  Content content;
  std::string_view stem;     // The part of the file's name that tells the content.
  std::size_t record_bytes;  // 0 for lines of text.
  bool on_device;
};

std::span<const ContentInfo> contents();
const ContentInfo& info(Content content);

// Whether a record belongs to one run, or describes a static graph for as long as it is loaded.
enum class Lifetime : std::uint8_t { kAging, kUnaging };

}  // namespace npurig::prof
