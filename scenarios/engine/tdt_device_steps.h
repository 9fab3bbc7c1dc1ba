// Steps that play a device operator at the far end of a TDT channel.
#pragma once

#include "scenarios/engine/actor.h"

namespace npurig::engine {

Result<Action> prepare_emit(Actor& actor, const scenario::TdtEmit& step);
Result<> emit_bytes(Actor& actor, const scenario::TdtEmitBytes& step);
Result<> emit_entry(Actor& actor, const scenario::TdtEmitEntry& step);
Result<> take_entry(Actor& actor, const std::string& channel);

}  // namespace npurig::engine
