#include "emulator/device/profile_link.h"

#include "emulator/device/mbuf_records.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

// The name, the type and the tensors follow it.
struct Envelope {
  OpRun::Facts facts;
  std::size_t name_bytes;
  std::size_t type_bytes;
};

}  // namespace

bool is_profiled(const Txn& txn, Ref host, std::uint32_t device) {
  const Process& process = txn.state().processes[host.index];
  return txn.state().processes.holds(host) && !process.dying &&
         (process.profiled_devices >> device & 1) != 0;
}

bool post_op_run(Txn& txn, Ref host, const OpRun& run) {
  std::string message(text_of(object_bytes(Envelope{run.facts, run.name.size(), run.type.size()})));
  message.append(run.name).append(run.type).append(text_of(std::as_bytes(std::span(run.tensors))));
  const Index record = allocate_record(txn, MbufKind::kPin,
                                       {.budget = host_memory(txn), .size_bytes = message.size()});
  if (record == 0) return false;
  copy_bytes(bytes_of(message), payload_of(txn.rig(), txn.state().mbufs[record]).data());
  push_back(txn, txn.state().mbufs, txn.state().processes[host.index].op_runs, record);
  return true;
}

std::optional<OpRun> take_op_run(Caller& caller) {
  Txn txn(caller);
  State& state = txn.state();
  if (txn.process().op_runs.size == 0) return std::nullopt;
  const Index record = pop_front(txn, state.mbufs, txn.process().op_runs);
  take_ownership(txn, record);
  admit_payload(caller.rig, state.blocks[state.mbufs[record].block]);
  const ByteView message = payload_of(caller.rig, state.mbufs[record]);
  const auto envelope = load<Envelope>(message.data());
  const std::string_view texts = text_of(message.subspan(sizeof envelope));
  const ByteView tensors = bytes_of(texts.substr(envelope.name_bytes + envelope.type_bytes));
  OpRun run{.facts = envelope.facts,
            .name = std::string(texts.substr(0, envelope.name_bytes)),
            .type = std::string(texts.substr(envelope.name_bytes, envelope.type_bytes)),
            .tensors = std::vector<prof::TensorEntry>(tensors.size() / sizeof(prof::TensorEntry))};
  copy_bytes(tensors, reinterpret_cast<std::byte*>(run.tensors.data()));
  free_owned(txn, record);
  return run;
}

}  // namespace npurig::device
