// A Control between a runtime and a collector that only note what they are told.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "system/driver/cann.h"
#include "system/profiling/control.h"

namespace npurig::test {

constexpr std::uint64_t kTaskTime = PROF_TASK_TIME_MASK;
constexpr std::uint64_t kOpDetail = PROF_OP_DETAIL_MASK;
constexpr std::uint64_t kTaskEvents = PROF_TASK_FRAMEWORK_MASK;
constexpr std::uint64_t kModelExecute = PROF_MODEL_EXECUTE_MASK;
constexpr std::uint64_t kSubscribed = 0x802;

using Ids = std::vector<std::uint32_t>;

// Thread-safe, except for the fields that a test sets.
class FakeEngine : private Cann, private profiling::Reporter {
 public:
  static constexpr std::uint32_t kDevices = 3;
  static constexpr std::uint32_t kThread = 77;

  FakeEngine();
  ~FakeEngine() override;

  [[nodiscard]] Cann& cann() { return *this; }
  [[nodiscard]] profiling::Reporter& reporter() { return *this; }
  [[nodiscard]] profiling::Control& control() { return *control_; }

  // Each goes through the callback, and returns whether it was accepted.
  bool call(std::uint32_t kind, void* data, std::uint32_t length);
  bool send(MsprofCommandHandle command);
  bool start(std::uint64_t switches, const Ids& devices, std::uint32_t cache_flag = 0);
  bool stop(std::uint64_t switches, const Ids& devices);
  bool finalize();
  bool subscribe(std::uint32_t id);
  bool unsubscribe(std::uint32_t id);

  // A model with one op.
  Result<> load(std::uint32_t model, std::uint32_t device, std::optional<std::uint32_t> graph = {},
                bool keep_cache = true);

  // Each returns what has come since it was last called.
  Ids reported_models();
  std::vector<std::string> history();  // Marks, records and hashed names, one line each.

  std::optional<std::int32_t> current_device = 0;
  bool marks_fail = false;
  bool naming_fails = false;
  bool reports_fail = false;
  std::function<void()> on_report;

 private:
  rtError_t rtGetDeviceCount(std::int32_t* count) override;
  rtError_t rtGetDevice(std::int32_t* device) override;
  rtError_t rtProfRegisterCtrlCallback(std::uint32_t module_id, rtProfCtrlHandle callback) override;
  rtError_t rtProfilerTraceEx(std::uint64_t step, std::uint64_t model, std::uint16_t tag,
                              rtStream_t stream) override;

  std::uint64_t now() override { return ++time_; }
  std::uint32_t thread() override { return kThread; }
  std::uint64_t hash(std::string_view text) override;
  Result<> name_type(std::uint16_t level, std::uint32_t type, std::string_view name) override;
  Result<> report(prof::Content content, prof::Lifetime lifetime, ByteView record) override;

  void note(std::string line);

  rtProfCtrlHandle callback_ = nullptr;
  std::atomic<std::uint64_t> time_ = 0;
  std::mutex mutex_;
  Ids reported_;
  std::vector<std::string> history_;
  std::unique_ptr<profiling::Control> control_;
};

}  // namespace npurig::test
