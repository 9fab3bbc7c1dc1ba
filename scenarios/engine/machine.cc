#include "scenarios/engine/machine.h"

#include <poll.h>

#include <csignal>
#include <filesystem>

#include "emulator/aicpu/services.h"
#include "emulator/daemon/launch.h"
#include "emulator/device/tasks.h"
#include "scenarios/engine/fault_rules.h"
#include "scenarios/engine/models.h"
#include "system/base/process.h"

namespace npurig::engine {
namespace {

constexpr int kPromptExitMs = 100;
constexpr int kLongestExitMs = 60'000;  // It may be writing a large dump.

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
  NPURIG_ASSIGN(const Descriptor model_file, file_in_memory(models));
  NPURIG_ASSIGN(const device::Segments segments, device::Segments::create());
  NPURIG_ASSIGN(const device::Listening listening, device::listen_for_clients());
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
  NPURIG_ASSIGN(
      machine.daemon,
      launch({.arguments = {installation.daemon, std::to_string(service_task), output.path()},
              .descriptors = {{listening.socket.get(), daemon::kSocketDescriptor},
                              {segments.control.get(), daemon::kControlDescriptor},
                              {segments.arena.get(), daemon::kArenaDescriptor},
                              {model_file.get(), daemon::kScriptDescriptor}},
              .takes_signals = false}));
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
