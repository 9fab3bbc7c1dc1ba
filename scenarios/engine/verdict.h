// Judges a run that has ended: its expect blocks, its findings and its fault rules.
#pragma once

#include "scenarios/engine/checks.h"
#include "scenarios/engine/report.h"

namespace npurig::engine {

void judge(const Evidence& evidence, Report& report);

}  // namespace npurig::engine
