// One process's view of the emulated machine, and one thread's identity on it.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>

#include "emulator/device/state.h"
#include "system/base/files.h"
#include "system/base/result.h"

struct acltdtChannelHandle;

namespace npurig::device {

struct Scope;

// Two sealed, nameless files. Their pages cost memory only once touched.
struct Segments {
  Descriptor control;
  Descriptor arena;

  static Result<Segments> create();
};

enum class Placement : std::uint8_t {
  kCommonAddress,  // Where every other process has the arena, so that pointers can be passed.
  kAnywhere,
};

class Rig {
 public:
  // The descriptors may be closed afterwards.
  static Result<std::unique_ptr<Rig>> map(const Segments& segments, Placement placement);

  // A new machine that only this process and its forks can see.
  static Result<std::unique_ptr<Rig>> create_private(const Settings& settings);

  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  // Call it once for new segments, before anything else uses them.
  void initialize(const Settings& settings) const;

  [[nodiscard]] State& state() const { return *state_; }
  [[nodiscard]] const Settings& settings() const { return state_->settings; }
  [[nodiscard]] std::byte* arena() const { return arena_; }

  [[nodiscard]] bool is_at_common_address() const;

  // Time since the machine started: virtual in lockstep, real otherwise.
  [[nodiscard]] Nanos now() const;
  [[nodiscard]] std::chrono::microseconds time_since_1970() const;

  // When a time-out given to an ABI call expires. A negative one never does.
  [[nodiscard]] Nanos deadline_after(std::int64_t timeout_ms) const;

  // How long something that takes the device `duration` takes here.
  [[nodiscard]] Nanos scaled(Nanos duration) const;

  // Runs before each journal write of this process. It lets a test die at a chosen one.
  void (*before_write)() = nullptr;

 private:
  struct Mappings;
  explicit Rig(std::unique_ptr<Mappings> mappings);

  std::unique_ptr<Mappings> mappings_;
  State* state_;
  std::byte* arena_;
};

// Thrown by any use of the machine once npurigd has died.
class RigGone : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "npurigd has died"; }
};

// One thread's identity. With no task it can look and change things, but cannot wait.
struct Caller {
  Rig& rig;
  Index process = 0;
  Index task = 0;
  Side side = Side::kHost;

  Origin origin{};         // The outermost call under way, or else the last one.
  std::uint8_t depth = 0;  // Of calls under way.
  std::uint32_t spin_rounds = 0;
  Origin last_to_lock{};
  std::uint32_t streak = 0;  // How many of the calls that locked before it were of its function.
  TraceRecord* newest_record = nullptr;
  // Adds what only its library knows about a call: the thread's device, and a channel's queue.
  void (*complete_scope)(Caller& caller, const acltdtChannelHandle* channel,
                         Scope& scope) = nullptr;

  // Called in place of a wait that passes the task's limit. It must not return.
  std::function<void()> on_limit{};
};

}  // namespace npurig::device
