#include "scenarios/engine/dump_steps.h"

#include <unistd.h>

#include "emulator/device/processes.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/dump/device_dumper.h"
#include "system/dump/host_dumper.h"
#include "system/tensor/npy.h"

namespace npurig::engine {
namespace {

// Tensors whose bytes are where the writer of the dump can read them.
struct PlacedTensors {
  std::deque<Shape> shapes;
  std::vector<OwnedMbuf> mbufs;
  std::vector<Bytes> on_host;
};

Result<std::vector<TensorView>> place(Actor& actor, const TensorSpecs& specs,
                                      PlacedTensors& store) {
  std::vector<TensorView> views;
  for (const scenario::Tensor& spec : specs) {
    NPURIG_ASSIGN(Tensor tensor, make_tensor(spec, actor.stage().script.folder));
    views.push_back({.type = tensor.type, .shape = store.shapes.emplace_back(tensor.shape)});
    if (tensor.data.size() == 0) continue;
    if (!actor.is_on_device()) {
      views.back().data = store.on_host.emplace_back(std::move(tensor.data)).view();
      continue;
    }
    NPURIG_ASSIGN(OwnedMbuf mbuf,
                  OwnedMbuf::allocate(actor.cann(), actor.device(), tensor.data.size()));
    copy_bytes(tensor.data.view(), mbuf.data().data());
    views.back().data = mbuf.data();
    store.mbufs.push_back(std::move(mbuf));
  }
  return views;
}

}  // namespace

Result<std::int32_t> bind_to_host() {
  device::Txn txn(link().caller());
  if (txn.process().host == 0 && !make_device_process(txn, txn.caller().process)) {
    return fail("there are too many processes");
  }
  return txn.state().processes[txn.process().host].pid.get();
}

Result<dump::Dumper*> DumpSteps::dumper_for(const std::string& folder) {
  std::unique_ptr<dump::Dumper>& dumper = dumpers_[folder];
  dump::Settings settings{.folder = folder, .device = actor_.device()};
  if (!dumper && actor_.is_on_device()) {
    NPURIG_ASSIGN(settings.host_pid, bind_to_host());
    dumper = std::make_unique<dump::DeviceDumper>(actor_.cann(), actor_.scheduler(), settings);
  }
  if (!dumper) dumper = std::make_unique<dump::HostDumper>(actor_.scheduler(), settings);
  return dumper.get();
}

Result<> DumpSteps::change_file(const scenario::File& step) const {
  const Folder& output = actor_.stage().output;
  const bool existed = output.contains(step.path());
  if (existed && unlink(step.path().c_str()) != 0)
    return fail_errno("cannot remove " + quote(step.path()));
  if (step.has_remove())
    return existed ? Result<>() : fail("there is no file {}", quote(step.path()));
  NPURIG_ASSIGN(NewFile file, output.new_file(step.path()));
  if (step.has_npy()) {
    NPURIG_ASSIGN(const Tensor tensor, make_tensor(step.npy(), actor_.stage().script.folder));
    NPURIG_TRY(write_npy(tensor.view(), file));
  } else {
    NPURIG_TRY(file.write(bytes_of(step.text())));
  }
  return file.commit();
}

Result<Action> DumpSteps::prepare_dump(const scenario::UdfDump& step) {
  NPURIG_ASSIGN(dump::Dumper * dumper, dumper_for(step.has_folder() ? step.folder() : "dump"));
  const auto store = std::make_shared<PlacedTensors>();
  dump::Request request{.op_name = step.op(), .step = step.step(), .memory = store};
  NPURIG_ASSIGN(request.inputs, place(actor_, step.input(), *store));
  NPURIG_ASSIGN(request.outputs, place(actor_, step.output(), *store));
  return [dumper, request = std::move(request)]() -> Result<> {
    NPURIG_TRY(dumper->dump(request));
    return {};
  };
}

}  // namespace npurig::engine
