// npurigd: hands the machine's memory to clients, reaps the dead ones, and runs the AICPU services.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <span>

#include "emulator/aicpu/services.h"
#include "emulator/daemon/clients.h"
#include "emulator/daemon/launch.h"
#include "emulator/device/blocks.h"
#include "emulator/device/processes.h"
#include "system/base/process.h"

namespace npurig::daemon {
namespace {

// Each client costs one descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<> run(device::Index service_task, const std::string& output_folder) {
  raise_descriptor_limit();
  // A file that outgrows its limit must fail one dump, not end the daemon.
  std::signal(SIGXFSZ, SIG_IGN);
  NPURIG_ASSIGN(const Descriptor stop, catch_signals({SIGTERM}));
  const device::Segments segments{.control = Descriptor(kControlDescriptor),
                                  .arena = Descriptor(kArenaDescriptor)};
  NPURIG_ASSIGN(const auto rig, device::Rig::map(segments, device::Placement::kCommonAddress));
  NPURIG_ASSIGN(Folder actor_files, Folder::open(output_folder));

  device::Caller caller{.rig = *rig, .side = device::Side::kDevice};
  {
    device::Txn txn(caller);
    caller.process = add_process(
        txn,
        {.name = "npurigd", .pid = getpid(), .role = device::Role::kDaemon, .side = caller.side});
    txn.set(txn.state().tasks[service_task].process, caller.process);
  }
  aicpu::Workshop workshop(std::move(actor_files), Descriptor(kScriptDescriptor));
  aicpu::Services services(*rig, caller.process, workshop);
  services.start(service_task);

  Clients clients(caller, segments, Descriptor(kSocketDescriptor));
  const Result<> served = clients.serve_until(stop);
  if (!served) fmt::print(stderr, "npurigd: {}\n", served.error().message);
  clients.end_all();
  workshop.stop_writing();
  {
    device::Txn txn(caller);
    check_quarantine(txn);
  }
  // The services' threads never end, so nothing that they use may be destroyed.
  _exit(served ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace
}  // namespace npurig::daemon

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  if (arguments.size() != 3) {
    fmt::print(stderr, "npurigd is started by npurig. Try `npurig --help`.\n");
    return 2;
  }
  const auto task = static_cast<npurig::device::Index>(std::strtoul(arguments[1], nullptr, 10));
  fmt::print(stderr, "npurigd: {}\n", npurig::daemon::run(task, arguments[2]).error().message);
  return EXIT_FAILURE;
}
