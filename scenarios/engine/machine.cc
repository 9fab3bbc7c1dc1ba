#include "scenarios/engine/machine.h"

#include <poll.h>

#include <csignal>
#include <filesystem>

#include "emulator/aicpu/services.h"
#include "emulator/daemon/daemon.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/models.h"
#include "system/base/process.h"

namespace npurig::engine {
namespace {

constexpr int kPromptExitMs = 100;
constexpr int kLongestExitMs = 60'000;  // It may be writing a large dump.

// Loading the program would be a quarter of a lockstep run's time, so that gets a fork. Other runs
// may be long, and their daemon holds no copy of the runner.
Result<pid_t> start_daemon(const Installation& installation, device::Rig& rig,
                           daemon::Setting setting) {
  if (rig.settings().lockstep)
    return fork_child(SIGKILL, [&] { daemon::serve(std::move(setting), &rig); });
  return launch({.arguments = {installation.daemon, std::to_string(setting.service_task),
                               setting.output_folder},
                 .descriptors = {{setting.listener.get(), daemon::kSocketDescriptor},
                                 {setting.segments.control.get(), daemon::kControlDescriptor},
                                 {setting.segments.arena.get(), daemon::kArenaDescriptor},
                                 {setting.script.get(), daemon::kScriptDescriptor}},
                 .takes_signals = false});
}

}  // namespace

Result<Installation> Installation::find() {
  std::error_code error;
  const std::filesystem::path bin =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) return fail("cannot find the folder of npurig: {}", error.message());
  return Installation{.daemon = bin / "npurigd",
                      .cann = bin.parent_path() / "cann",
                      .lab = bin.parent_path() / "lab"};
}

Result<Machine> Machine::start(const Installation& installation, const device::Settings& settings,
                               const Script& script, const Folder& output,
                               device::Placement placement) {
  NPURIG_ASSIGN(const std::string models, compile_models(script));
  NPURIG_ASSIGN(Descriptor model_file, file_in_memory(models));
  NPURIG_ASSIGN(device::Segments segments, device::Segments::create());
  NPURIG_ASSIGN(device::Listening listening, device::listen_for_clients());
  Machine machine{.socket = listening.address};
  NPURIG_ASSIGN(machine.rig, device::Rig::map(segments, placement));
  machine.rig->initialize(settings);
  for (const FaultSpec& fault : script.faults)
    NPURIG_TRY(add_fault(machine.rig->state(), script, fault));
  if (settings.counts_calls) {
    for (const abi::FunctionInfo& function : abi::functions())
      machine.rig->state().has_fault_rule[device::site_of(function.id)] = true;
  }
  add_scripted_launches(script.scenario, machine.rig->state());

  device::Caller caller{.rig = *machine.rig};
  const device::Index service_task = [&] {
    device::Txn txn(caller);
    return add_task(txn, 0, device::Side::kDevice, {.actor = aicpu::kActor});
  }();
  // Clients may connect at once: the socket holds them until the daemon is ready.
  NPURIG_ASSIGN(machine.daemon, start_daemon(installation, *machine.rig,
                                             {std::move(segments), std::move(listening.socket),
                                              std::move(model_file), service_task, output.path()}));
  return machine;
}

Ending Machine::stop() {
  const Descriptor process = open_process(daemon);
  signal_process(process, SIGTERM);
  pollfd exit{process.get(), POLLIN, 0};
  if (poll(&exit, 1, kPromptExitMs) == 0) {
    // It may be stopped, or be waiting for a client that was stopped while it held the lock.
    signal_process(process, SIGCONT);
    kill_children({&daemon, 1});
    if (poll(&exit, 1, kLongestExitMs) == 0) signal_process(process, SIGKILL);
  }
  return wait_for_child(std::exchange(daemon, 0));
}

}  // namespace npurig::engine
