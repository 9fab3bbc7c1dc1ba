// The numbers with which a device process asks the AICPU scheduler for a dump.
#pragma once

#include <chrono>
#include <cstdint>

namespace npurig::dump {

constexpr unsigned kEventId = 19;

constexpr unsigned kStartGroup = 30;
constexpr unsigned kStartSubevent = 42;
constexpr std::chrono::milliseconds kStartTimeout{28'000};

constexpr unsigned kDumpGroup = 31;
constexpr unsigned kDumpSubevent = 15;
constexpr unsigned kDumpMessageBytes = 48;  // An event_sync_msg, then an AICPUDumpUdfInfo.
constexpr std::chrono::milliseconds kDumpTimeout{3'600'000};

constexpr std::int32_t kDumpFailed = 21002;  // The scheduler's only verdict other than 0.

}  // namespace npurig::dump
