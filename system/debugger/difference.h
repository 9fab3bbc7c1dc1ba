// The passes over a tensor, or over two, that a survey makes.
#pragma once

#include "system/debugger/inventory.h"
#include "system/debugger/survey.h"

namespace npurig::debugger {

// These fill in the statistics and histograms of descriptions that have their types and shapes.
void describe_numbers(const OpenTensor& tensor, const SurveyOptions& options, Description& into);
// It also sets the outcome and the metrics. Requires: `pair` has both descriptions.
void compare_numbers(const OpenTensor& tested, const OpenTensor& reference,
                     const SurveyOptions& options, const Limits& limits, Pair& pair);

}  // namespace npurig::debugger
