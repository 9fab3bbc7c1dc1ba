#include "scenarios/engine/tdt_device_steps.h"

#include "emulator/device/client_queues.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/tensors.h"
#include "system/driver/queue.h"
#include "system/format/tdt_entry.h"

namespace npurig::engine {
namespace {

// No public call gives the id of a channel's queue, so the rig supplies it.
std::uint32_t await_queue(const Actor& actor, const std::string& channel) {
  return await_channel(emulator::hooks::caller(), actor.device(), channel);
}

struct Emission {
  std::vector<Tensor> tensors;
  std::vector<std::vector<tdt::Record>> entries;  // They borrow from the tensors.
  tdt::EntryWriter writer;
};

}  // namespace

Result<Action> prepare_emit(Actor& actor, const scenario::TdtEmit& step) {
  auto emission = std::make_shared<Emission>();
  auto& entries = emission->entries;
  NPURIG_ASSIGN(emission->tensors, make_tensors(step.tensor(), actor.stage().script.folder));
  if (!step.tensor().empty() || !step.name().empty()) {
    NPURIG_ASSIGN(entries,
                  tdt::split_output(step.name(), views_of(emission->tensors), step.slice_bytes()));
  }
  if (step.end_of_sequence()) entries.push_back({{.kind = tdt::ItemKind::kEndOfSequence}});
  for (const std::uint32_t number : step.lose_entry()) {
    if (number == 0 || number > entries.size()) {
      return fail("lose_entry is {}, but the entries count from 1 to {}", number, entries.size());
    }
    entries[number - 1].clear();
  }
  return [&actor, &step, emission]() -> Result<> {
    const std::uint32_t queue = await_queue(actor, step.channel());
    for (const std::vector<tdt::Record>& records : emission->entries) {
      if (records.empty()) continue;
      NPURIG_TRY(enqueue_copy(actor.cann(), actor.device(), queue,
                              emission->writer.lay_out(records, tdt::Layout::kPacked), -1));
    }
    return {};
  };
}

Result<> emit_bytes(Actor& actor, const scenario::TdtEmitBytes& step) {
  const ByteView entry = bytes_of(step.entry());
  return enqueue_copy(actor.cann(), actor.device(), await_queue(actor, step.channel()), {&entry, 1},
                      -1);
}

}  // namespace npurig::engine
