#include "emulator/daemon/daemon.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "emulator/aicpu/services.h"
#include "emulator/daemon/clients.h"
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

Result<> run(Setting& setting, device::Rig* rig) {
  prctl(PR_SET_NAME, "npurigd");
  raise_descriptor_limit();
  // A file that outgrows its limit must fail one dump, not end the daemon.
  std::signal(SIGXFSZ, SIG_IGN);
  NPURIG_ASSIGN(const Descriptor stop, catch_signals({SIGTERM}));
  std::unique_ptr<device::Rig> own_rig;
  if (rig == nullptr) {
    NPURIG_ASSIGN(own_rig, device::Rig::map(setting.segments, device::Placement::kCommonAddress));
    rig = own_rig.get();
  }
  NPURIG_ASSIGN(Folder actor_files, Folder::open(setting.output_folder));

  device::Caller caller{.rig = *rig, .side = device::Side::kDevice};
  {
    device::Txn txn(caller);
    caller.process = add_process(
        txn,
        {.name = "npurigd", .pid = getpid(), .role = device::Role::kDaemon, .side = caller.side});
    txn.set(txn.state().tasks[setting.service_task].process, caller.process);
  }
  aicpu::Workshop workshop(std::move(actor_files), std::move(setting.script));
  aicpu::Services services(*rig, caller.process, workshop);
  services.start(setting.service_task);

  Clients clients(caller, setting.segments, std::move(setting.listener));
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

void serve(Setting setting, device::Rig* rig) {
  fmt::print(stderr, "npurigd: {}\n", run(setting, rig).error().message);
  _exit(EXIT_FAILURE);
}

}  // namespace npurig::daemon
