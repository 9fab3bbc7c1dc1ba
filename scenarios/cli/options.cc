#include "scenarios/cli/options.h"

#include "scenarios/engine/lab_target.h"
#include "system/base/parallel.h"

namespace npurig::cli {
namespace {

constexpr double kRunTimeoutS = 120;
constexpr double kExecTimeoutS = 3600;

}  // namespace

engine::BatchOptions batch_options(const Arguments& arguments) {
  using Output = engine::ProgramOptions::Output;
  const double timeout_s =
      arguments.timeout_s.value_or(arguments.program.empty() ? kRunTimeoutS : kExecTimeoutS);
  // Runs of a program may share files, and runs on hardware share its devices.
  const bool may_interfere = !arguments.program.empty() || arguments.target != kEmulator;
  return {
      .run = {.seed = arguments.seed,
              .timeout = timeout_s == 0 ? device::kNever
                                        : device::Nanos(static_cast<std::int64_t>(timeout_s * 1e9)),
              .program = {.arguments = arguments.program,
                          .side = arguments.side == "device" ? device::Side::kDevice
                                                             : device::Side::kHost,
                          .output = arguments.json ? Output::kToStandardError : Output::kShared,
                          .logs_payloads = arguments.payloads,
                          .has_guests = arguments.guests},
              .time_scale = arguments.time_scale,
              .strict = arguments.strict},
      .jobs = arguments.jobs.value_or(
          may_interfere ? 1 : static_cast<unsigned>(usable_cores().size()))};
}

Result<std::unique_ptr<lab::Install>> open_target(const Arguments& arguments,
                                                  engine::BatchOptions& options) {
  options.output_folder = arguments.output_folder;
  options.run.keeps_files = !arguments.output_folder.empty();
  options.run.keeps_failures = true;
  if (arguments.target == kEmulator) return nullptr;
  NPURIG_ASSIGN(const engine::Installation installation, engine::Installation::find());
  NPURIG_ASSIGN(lab::Install install,
                open_hardware(installation, arguments.cann, arguments.devices));
  auto kept = std::make_unique<lab::Install>(std::move(install));
  options.run.lab = kept.get();
  return kept;
}

}  // namespace npurig::cli
