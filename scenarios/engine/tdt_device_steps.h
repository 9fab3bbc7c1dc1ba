// Steps that play a device operator which feeds a TDT channel.
#pragma once

#include "scenarios/engine/actor.h"

namespace npurig::engine {

Result<Action> prepare_emit(Actor& actor, const scenario::TdtEmit& step);
Result<> emit_bytes(Actor& actor, const scenario::TdtEmitBytes& step);

}  // namespace npurig::engine
