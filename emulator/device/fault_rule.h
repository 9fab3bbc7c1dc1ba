// A fault rule as the machine keeps it: where it applies, when it fires, and what it does then.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "emulator/device/records.h"

namespace npurig::device {

enum Effect : std::uint32_t {
  kFail = 1U << 0,
  kStall = 1U << 1,
  kHold = 1U << 2,
  kMark = 1U << 3,
  kSignal = 1U << 4,
  kDrop = 1U << 5,
  kReorder = 1U << 6,
  kCorrupt = 1U << 7,
  kDirty = 1U << 8,
  kExhaust = 1U << 9,
  kSplit = 1U << 10,
  kLoseQueue = 1U << 11,
  kLoseDevice = 1U << 12,
  kAbsent = 1U << 13,
  kFileError = 1U << 14,
  kRename = 1U << 15,
};

// What a rule may do wherever no lock is held, and what it may do to an ABI call.
constexpr std::uint32_t kPauses = kStall | kHold | kMark;
constexpr std::uint32_t kCallEffects =
    kPauses | kSignal | kFail | kAbsent | kLoseQueue | kLoseDevice;

// The places other than ABI calls at which rules apply. kPoints says what each is.
enum class Point : std::uint8_t {
  kNone,
  kQueueEntry,
  kQueueReceive,
  kRouteForward,
  kEvent,
  kAllocation,
  kOp,
  kDumpFile,
  kDumpChunk,
  kProfileRecord,
  kFileWrite,
  kTdtDeliver,
  kTdtStop,
  kDumpSubmit,
  kProfilingCommand,
};

struct PointInfo {
  Point point;
  std::string_view name;
  std::uint32_t effects;
  bool is_on_device = true;  // Otherwise it is in system/, and so exists on hardware too.
};

constexpr auto kPoints = std::to_array<PointInfo>({
    {Point::kQueueEntry, "queue.entry", kMark | kSignal | kFail | kDrop | kReorder | kCorrupt},
    {Point::kQueueReceive, "queue.receive", kPauses | kSignal | kFail | kLoseQueue | kLoseDevice},
    {Point::kRouteForward, "route.forward", kMark | kExhaust},
    {Point::kEvent, "event", kMark | kDrop},
    {Point::kAllocation, "memory.allocate", kMark | kExhaust | kDirty},
    {Point::kOp, "op", kPauses | kFail | kLoseDevice},
    {Point::kDumpFile, "dump.file", kPauses | kDrop | kCorrupt | kSplit | kRename},
    {Point::kDumpChunk, "dump.chunk", kPauses | kDrop},
    {Point::kProfileRecord, "profile.record", kMark | kDrop | kReorder | kCorrupt},
    {Point::kFileWrite, "file.write", kMark | kFileError},
    {Point::kTdtDeliver, "tdt.deliver", kPauses | kSignal, false},
    {Point::kTdtStop, "tdt.stop", kPauses | kSignal, false},
    {Point::kDumpSubmit, "dump.submit", kPauses | kSignal, false},
    {Point::kProfilingCommand, "profiling.command", kPauses | kSignal, false},
});

// Requires: not kNone.
constexpr const PointInfo& info(Point point) {
  return kPoints[static_cast<std::size_t>(point) - 1];
}

constexpr std::optional<Point> find_point(std::string_view name) {
  for (const PointInfo& each : kPoints) {
    if (each.name == name) return each.point;
  }
  return std::nullopt;
}

// Functions and points under one numbering.
using Site = std::uint16_t;
constexpr Site site_of(abi::Function function) { return static_cast<Site>(function); }
constexpr Site site_of(Point point) {
  return static_cast<Site>(kMaxFunctions - static_cast<std::size_t>(point));
}

using Mark = std::uint32_t;  // Counted from 1. 0 is none.

// It is whole before the state counts it, and afterwards only its two counts change.
struct FaultRule {
  Site site;
  FixedText<254> origin;  // Where it was written, for messages.

  // The scope. What is empty matches all.
  FixedText<kMaxNameBytes> actor;
  FixedText<127> channel;
  FixedText<127> about;
  std::uint64_t devices;  // A bit for each.
  Nanos not_before;
  Mark after;
  Mark until;

  // Of the occasions in scope, counted from 1.
  std::uint64_t first;
  std::uint64_t last;
  double chance;

  std::uint32_t effects;
  std::int32_t code;  // For kFail, kAbsent and kFileError.
  std::int32_t signal;
  Nanos stall;
  Mark hold_until;
  Mark mark;
  std::uint64_t split_bytes;
  std::uint64_t kept_bytes;  // For kCorrupt, with the next two.
  std::uint64_t patch_offset;
  FixedText<64> patch;
  FixedText<255> new_name;

  std::atomic<std::uint64_t> occasions;
  mutable std::atomic<std::uint64_t>
      firings;  // One that turns out to change nothing is taken back.
};

}  // namespace npurig::device
