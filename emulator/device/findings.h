// Misuse that hardware would answer with corruption, a hang or silence.
#pragma once

#include <string>
#include <string_view>

#include "emulator/device/txn.h"

namespace npurig::device {

// Records a finding about the call `origin`. `kind` is a fixed phrase such as "double free". A
// finding is kept even if its transaction is undone.
void report(Txn& txn, Severity severity, std::string_view kind, Origin origin,
            std::string_view text);

// The same, about the caller's call under way.
void report(Txn& txn, Severity severity, std::string_view kind, std::string_view text);
void report(Caller& caller, Severity severity, std::string_view kind, std::string_view text);

// "halMbufAlloc (call 12 of host)".
std::string describe(const State& state, Origin origin);

}  // namespace npurig::device
