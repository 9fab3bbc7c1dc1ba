// What lies outside the journal: findings, step marks and the trace.
#pragma once

#include "emulator/device/fault_rule.h"

namespace npurig::device {

// Of the calls that a rule with no scope would count. Kept only if the settings say so.
struct CallCount {
  std::atomic<std::uint64_t> all;
  std::atomic<bool> was_outermost;
};

enum class Severity : std::uint8_t { kWarning, kLeak, kError };

struct Finding {
  Severity severity;
  FixedText<30> kind;
  Origin origin;
  std::uint64_t repeats;  // Later findings of this kind, from the same task and function.
  FixedText<702> text;
};

// What the device notes when a step trace task runs.
struct StepMark {
  std::uint64_t step;
  std::uint64_t model;
  Nanos time;
  std::uint32_t device;
  std::uint16_t tag;
  std::uint16_t stream;
  Ref host;
};

struct TraceRecord {
  static constexpr std::size_t kValues = 3;
  enum Flag : std::uint8_t { kReturned = 1, kInjected = 2, kStalled = 4 };

  std::uint64_t order;  // Lockstep only: counts the records of all tasks.
  Nanos begin;
  Nanos end;
  std::array<std::int64_t, kValues> values;  // The first integer arguments.
  std::int32_t result;
  std::uint32_t call;
  // With neither of these two, it marks the start of a scenario step: values are its line and
  // index.
  abi::Function function;
  Point point;
  std::uint8_t value_positions;  // A bit for each parameter whose value is in `values`.
  std::uint8_t depth;
  std::uint8_t flags;
  std::uint16_t rule;  // The last fault rule that fired in it, counted from 1, or 0.
  // The last queue and the last budget that it changed, if any, and how it left them.
  Index queue;
  std::uint32_t queue_entries;
  Index budget;
  std::uint64_t budget_bytes;
  std::uint64_t data;  // A hash of what it received, or 0.
};

// Only its task writes it. It keeps the newest records.
struct alignas(64) TraceRing {
  std::atomic<std::uint64_t> written;
  alignas(64) std::array<TraceRecord, kTraceRecordsPerTask> records;
};

}  // namespace npurig::device
