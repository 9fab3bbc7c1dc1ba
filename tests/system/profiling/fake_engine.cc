#include "tests/system/profiling/fake_engine.h"

#include <algorithm>

#include "tests/support/checks.h"

namespace npurig::test {
namespace {

constexpr rtError_t kNoContext = 107002;

MsprofCommandHandle for_devices(std::uint32_t type, std::uint64_t switches, const Ids& devices) {
  MsprofCommandHandle command{
      .profSwitch = switches, .devNums = static_cast<std::uint32_t>(devices.size()), .type = type};
  std::ranges::copy(devices, command.devIdList);
  return command;
}

std::string describe(prof::Content content, ByteView record) {
  if (content == prof::Content::kCalls) {
    const auto call = load<prof::Call>(record.data());
    if (call.end == prof::Call::kEvent) {
      return fmt::format("event {} of model {} step {} at {}", call.head.type, call.item,
                         call.request, call.begin);
    }
    return fmt::format("call {:#x} item {} from {} to {}", call.head.type, call.item, call.begin,
                       call.end);
  }
  const auto map = load<prof::NodeInfo>(record.data());  // For its time, which all of them have.
  std::string line = fmt::format("{} at {}", prof::info(content).stem, std::uint64_t{map.time});
  if (content != prof::Content::kGraphIds) return line;
  const auto ids = load<prof::GraphIdMap>(record.data());
  return fmt::format("{}: graph {} is model {}", line, ids.graph, ids.model);
}

}  // namespace

FakeEngine::FakeEngine()
    : control_(must(profiling::Control::attach(*this, Scheduler::real(), nullptr, this))) {}

FakeEngine::~FakeEngine() { control_.reset(); }

bool FakeEngine::call(std::uint32_t kind, void* data, std::uint32_t length) {
  return callback_(kind, data, length) == 0;
}

bool FakeEngine::send(MsprofCommandHandle command) {
  return call(PROF_CTRL_SWITCH, &command, sizeof command);
}

bool FakeEngine::start(std::uint64_t switches, const Ids& devices, std::uint32_t cache_flag) {
  MsprofCommandHandle command = for_devices(1, switches, devices);
  command.cacheFlag = cache_flag;
  return send(command);
}

bool FakeEngine::stop(std::uint64_t switches, const Ids& devices) {
  return send(for_devices(2, switches, devices));
}

bool FakeEngine::finalize() { return send({.type = 3}); }
bool FakeEngine::subscribe(std::uint32_t id) { return send({.modelId = id, .type = 4}); }
bool FakeEngine::unsubscribe(std::uint32_t id) { return send({.modelId = id, .type = 5}); }

Result<> FakeEngine::load(std::uint32_t model, std::uint32_t device,
                          std::optional<std::uint32_t> graph, bool keep_cache) {
  return control_->load_model(
      {.id = model,
       .device = device,
       .graph = graph,
       .name = "net",
       .thread = kThread,
       .ops = {{.name = "a", .type = "Add", .launch_begin = 100, .launch_end = 105}},
       .keep_cache = keep_cache});
}

Ids FakeEngine::reported_models() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(reported_, {});
}

std::vector<std::string> FakeEngine::history() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(history_, {});
}

rtError_t FakeEngine::rtGetDeviceCount(std::int32_t* count) {
  *count = kDevices;
  return 0;
}

rtError_t FakeEngine::rtGetDevice(std::int32_t* device) {
  if (!current_device) return kNoContext;
  *device = *current_device;
  return 0;
}

rtError_t FakeEngine::rtProfRegisterCtrlCallback(std::uint32_t /*module_id*/,
                                                 rtProfCtrlHandle callback) {
  callback_ = callback;
  return 0;
}

rtError_t FakeEngine::rtProfilerTraceEx(std::uint64_t step, std::uint64_t model, std::uint16_t tag,
                                        rtStream_t stream) {
  if (marks_fail) return kNoContext;
  note(fmt::format("mark {} of model {} step {}{}", tag, model, step,
                   stream == nullptr ? "" : " on a stream"));
  return 0;
}

std::uint64_t FakeEngine::hash(std::string_view text) {
  note(fmt::format("hash {}", text));
  return prof::hash_of(text);
}

Result<> FakeEngine::name_type(std::uint16_t /*level*/, std::uint32_t /*type*/,
                               std::string_view name) {
  if (naming_fails && name == "launch") return fail("refused");
  return {};
}

Result<> FakeEngine::report(prof::Content content, prof::Lifetime lifetime, ByteView record) {
  if (on_report) on_report();
  if (reports_fail) return fail("refused");
  EXPECT_EQ(record.size(), prof::info(content).record_bytes);
  EXPECT_EQ(npurig::load<prof::Head>(record.data()).thread, kThread);
  note(describe(content, record));
  if (content == prof::Content::kGraphIds && lifetime == prof::Lifetime::kUnaging) {
    const std::scoped_lock lock(mutex_);
    reported_.push_back(npurig::load<prof::GraphIdMap>(record.data()).model);
  }
  return {};
}

void FakeEngine::note(std::string line) {
  const std::scoped_lock lock(mutex_);
  history_.push_back(std::move(line));
}

}  // namespace npurig::test
