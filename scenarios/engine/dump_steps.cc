#include "scenarios/engine/dump_steps.h"

#include "emulator/device/processes.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/tensors.h"

namespace npurig::engine {
namespace {

// Tensors whose bytes are where the AICPU scheduler can read them.
struct DeviceTensors {
  std::deque<Shape> shapes;
  std::vector<OwnedMbuf> mbufs;
};

Result<std::vector<TensorView>> place_on_device(Actor& actor, const TensorSpecs& specs,
                                                DeviceTensors& store) {
  std::vector<TensorView> views;
  for (const scenario::Tensor& spec : specs) {
    NPURIG_ASSIGN(const Tensor tensor, make_tensor(spec, actor.stage().script.folder));
    views.push_back({.type = tensor.type, .shape = store.shapes.emplace_back(tensor.shape)});
    if (tensor.data.size() == 0) continue;
    NPURIG_ASSIGN(OwnedMbuf mbuf,
                  OwnedMbuf::allocate(actor.cann(), actor.device(), tensor.data.size()));
    copy_bytes(tensor.data.view(), mbuf.data().data());
    views.back().data = mbuf.data();
    store.mbufs.push_back(std::move(mbuf));
  }
  return views;
}

// What a launcher does for a device process on hardware. Returns the pid of its host process.
Result<std::int32_t> bind_to_host() {
  device::Txn txn(emulator::hooks::caller());
  if (txn.process().host == 0 && !make_device_process(txn, txn.caller().process)) {
    return fail("there are too many processes");
  }
  return txn.state().processes[txn.process().host].pid.get();
}

}  // namespace

Result<dump::DeviceDumper*> DumpSteps::dumper_for(const std::string& folder) {
  NPURIG_ASSIGN(const std::int32_t host_pid, bind_to_host());
  const dump::Settings settings{.folder = folder, .device = actor_.device(), .host_pid = host_pid};
  return &dumpers_.try_emplace(folder, actor_.cann(), actor_.scheduler(), settings).first->second;
}

Result<Action> DumpSteps::prepare_dump(const scenario::UdfDump& step) {
  NPURIG_ASSIGN(dump::DeviceDumper * dumper,
                dumper_for(step.has_folder() ? step.folder() : "dump"));
  const auto store = std::make_shared<DeviceTensors>();
  dump::Request request{.op_name = step.op(), .step = step.step(), .memory = store};
  NPURIG_ASSIGN(request.inputs, place_on_device(actor_, step.input(), *store));
  NPURIG_ASSIGN(request.outputs, place_on_device(actor_, step.output(), *store));
  return [dumper, request = std::move(request)]() -> Result<> {
    NPURIG_TRY(dumper->dump(request));
    return {};
  };
}

}  // namespace npurig::engine
