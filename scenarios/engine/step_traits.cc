#include "scenarios/engine/step_traits.h"

#include "emulator/lib/hooks.h"
#include "system/dump/dumper.h"

namespace npurig::engine {

StepTraits traits_of(const scenario::Step& step) {
  using scenario::Step;
  using std::chrono::milliseconds;
  switch (step.action_case()) {
    case Step::kTdtExpect:
    case Step::kTdtExpectProblem:
    case Step::kExpectProfiling:
    case Step::kExpect:
    case Step::kWaitUntil: return {.is_check = true};
    case Step::kTdtStop: {
      const scenario::TdtStop& stop = step.tdt_stop();
      return {.is_check = stop.has_delivered() || stop.has_dropped() || stop.has_entries_lost() ||
                          stop.has_ends_of_sequence(),
              .own_time = milliseconds(stop.drain_ms())};
    }
    case Step::kOnCallback:
      return {.is_check = !step.on_callback().hears().empty(),
              .fault_kind = step.on_callback().call().empty() ? "" : "reenter"};
    case Step::kCall: return {.has_outcome = !step.call().inject()};
    case Step::kRunModel: return {.has_outcome = true};
    case Step::kTdtEmit:
      return {.emitted_channel = step.tdt_emit().channel(),
              .fault_kind = step.tdt_emit().lose_entry().empty() ? "" : "drop"};
    case Step::kTdtEmitBytes: return {.emitted_channel = step.tdt_emit_bytes().channel()};
    case Step::kTdtEmitEntry: return {.emitted_channel = step.tdt_emit_entry().channel()};
    case Step::kUdfDump: return {.own_time = dump::kStartTimeout + dump::kDumpTimeout};
    case Step::kSleepMs: return {.own_time = milliseconds(step.sleep_ms())};
    case Step::kModelStep: return {.own_time = milliseconds(step.model_step().duration_ms())};
    case Step::kTdtSend: return {.own_time = milliseconds(step.tdt_send().timeout_ms())};
    case Step::kSynchronize: return {.own_time = milliseconds(step.synchronize().timeout_ms())};
    case Step::kStopProgram:
      return {.is_about_program = true,
              .own_time = milliseconds(step.stop_program().patience_ms())};
    case Step::kSignal:
      return {.is_about_program = step.signal().actor() == emulator::kProgramActor,
              .fault_kind = "process"};
    case Step::kExit: return {.has_outcome = step.exit() != 0, .fault_kind = "process"};
    case Step::kFork: return {.fault_kind = "process"};
    case Step::kFile: return {.fault_kind = "tree"};
    case Step::kTdtListen:
    case Step::kTdtTake:
    case Step::kProfiling:
    case Step::kAclProfiling:
    case Step::kLoadModel:
    case Step::kUnloadModel:
    case Step::kSetDump:
    case Step::kMark:
    case Step::kWaitFor:
    case Step::kJoin:
    case Step::ACTION_NOT_SET: break;
  }
  return {};
}

std::string_view device_channel(const scenario::Step& step) {
  return step.has_tdt_take() ? step.tdt_take() : traits_of(step).emitted_channel;
}

}  // namespace npurig::engine
