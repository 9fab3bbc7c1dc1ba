// What surrounds every ABI call, at every layer: a chance for another task, fault rules, the trace.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "emulator/device/rig.h"
#include "proto/abi/results.h"
#include "system/base/bytes.h"

namespace npurig::device {

// An argument that differs from run to run, and so is left out of the trace.
template <class T>
struct Untraced {
  explicit Untraced(T given) : value(given) {}
  operator T() const { return value; }

  T value;
};

struct TracedValues {
  std::array<std::int64_t, TraceRecord::kValues> values{};
  std::uint8_t positions = 0;
  const acltdtChannelHandle* channel = nullptr;
  const char* text = nullptr;  // The first string. Only the name of a new channel is ever read.

  template <class... Arguments>
  static TracedValues of(const Arguments&... arguments) {
    TracedValues traced;
    [[maybe_unused]] std::size_t count = 0;
    [[maybe_unused]] unsigned position = 0;
    (traced.add(arguments, count, position++), ...);
    return traced;
  }

 private:
  template <class T>
  void add([[maybe_unused]] const T& argument, std::size_t& count, unsigned position) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      if (count == values.size()) return;
      values[count++] = static_cast<std::int64_t>(argument);  // NOLINT(*-signed-char-misuse)
      positions |= static_cast<std::uint8_t>(1U << position);
    } else if constexpr (std::is_same_v<T, acltdtChannelHandle*> ||
                         std::is_same_v<T, const acltdtChannelHandle*>) {
      channel = argument;
    } else if constexpr (std::is_same_v<T, const char*>) {
      text = argument;
    }
  }
};

inline bool has_rule(const State& state, abi::Function function) {
  return state.has_fault_rule[site_of(function)].load(std::memory_order_relaxed);
}

// For the trace. Null is an ordinary answer of a local call, and a failure of any other.
constexpr int code_of_null(abi::Reach reach, bool was_injected) {
  return was_injected || reach >= abi::Reach::kForwards ? -1 : 0;
}

// One call, from construction to destruction.
class Call {
 public:
  // May wait: for its turn, or in a stall.
  Call(Caller& caller, abi::Function function, abi::Reach reach, const TracedValues& values)
      : caller_(caller), values_(values), function_(function) {
    if (caller.depth++ == 0) {
      caller.origin.function = function;
      ++caller.origin.call;
    }
    if (reach >= abi::Reach::kForwards || has_fault_rule()) begin(reach);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { --caller_.depth; }

  // The code with which a fault rule fails this call, or 0.
  [[nodiscard]] int injected_code() const { return injected_code_; }

  void finish(int result) {
    if (record_ != nullptr || result != 0) end(result);
  }

 private:
  [[nodiscard]] bool has_fault_rule() const { return has_rule(caller_.rig.state(), function_); }
  void begin(abi::Reach reach);
  void open_record();
  [[nodiscard]] Scope scope() const;
  void apply_fault_rules(abi::Reach reach);
  void end(int result);

  Caller& caller_;
  TracedValues values_;
  abi::Function function_;
  int injected_code_ = 0;
  TraceRecord* record_ = nullptr;
};

// Runs `body` as the call `function`. A call that a fault rule fails has no effect.
template <class Body>
auto make_call(Caller& caller, abi::Function function, abi::Reach reach, const TracedValues& values,
               Body&& body) {
  using Returned = decltype(body());
  Call call(caller, function, reach, values);
  [[maybe_unused]] const int injected = call.injected_code();
  if constexpr (std::is_void_v<Returned>) {
    body();
    call.finish(0);
  } else {
    const Returned result = injected != 0 ? abi::failure<Returned>(injected) : body();
    if constexpr (abi::kReturns<Returned> == abi::Returns::kCode) {
      call.finish(result);
    } else if constexpr (abi::kReturns<Returned> == abi::Returns::kPointer) {
      call.finish(result == nullptr ? code_of_null(reach, injected != 0) : 0);
    } else {
      call.finish(0);
    }
    return result;
  }
}

// Notes in the trace that the caller begins its step `index`, which is on `line`.
void trace_step(Caller& caller, int index, int line);

// Notes that the caller passes a point. The record stays its own for a few thousand more.
TraceRecord& trace_point(Caller& caller, Point point, std::array<std::int64_t, 3> values = {});

// Notes a call that a scenario fails with `code` in place of making it.
void trace_injected(Caller& caller, abi::Function function, int code);

// Puts a hash into the record of the outermost call that has just ended.
void trace_data(Caller& caller, std::uint64_t hash);

std::uint64_t hash_bytes(std::uint64_t seed, ByteView bytes);

// In lockstep, makes the digest depend on a payload.
void digest_payload(Rig& rig, ByteView payload);

}  // namespace npurig::device
