#include "scenarios/engine/tdt_device_steps.h"

#include "scenarios/engine/tensors.h"
#include "system/driver/queue.h"
#include "system/format/tdt_entry.h"

namespace npurig::engine {
namespace {

// On hardware the channel's owner stands in for the device, and feeds the queue from the host.
Result<> send_entry(Actor& actor, std::uint32_t queue, std::span<const ByteView> pieces) {
  if (actor.stage().lab == nullptr)
    return enqueue_copy(actor.cann(), actor.device(), queue, pieces, -1);
  NPURIG_TRY(actor.open_device());
  std::vector<rtMemQueueBuffInfo> segments;
  segments.reserve(pieces.size());
  for (const ByteView piece : pieces)
    segments.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
  rtMemQueueBuff_t entry{.buffInfo = segments.data(),
                         .buffCount = static_cast<std::uint32_t>(segments.size())};
  return NPURIG_CALL(actor.cann(), rtMemQueueEnQueueBuff, static_cast<std::int32_t>(actor.device()),
                     queue, &entry, -1);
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
    NPURIG_ASSIGN(const std::uint32_t queue, link().await_channel(actor.device(), step.channel()));
    for (const std::vector<tdt::Record>& records : emission->entries) {
      if (records.empty()) continue;
      NPURIG_TRY(send_entry(actor, queue, emission->writer.lay_out(records, tdt::Layout::kPacked)));
    }
    return {};
  };
}

Result<> emit_bytes(Actor& actor, const scenario::TdtEmitBytes& step) {
  const ByteView entry = bytes_of(step.entry());
  NPURIG_ASSIGN(const std::uint32_t queue, link().await_channel(actor.device(), step.channel()));
  return send_entry(actor, queue, {&entry, 1});
}

Result<> emit_entry(Actor& actor, const scenario::TdtEmitEntry& step) {
  std::deque<std::string> payloads;
  std::vector<tdt::Record> records;
  if (!step.name().empty()) records.push_back(tdt::Record::of_name(step.name()));
  for (const scenario::TdtEmitEntry::Item& item : step.item()) {
    std::string& data = payloads.emplace_back(item.data());
    data.resize(std::max<std::size_t>(data.size(), item.size_bytes()));
    records.push_back({.kind = static_cast<tdt::ItemKind>(item.kind()),
                       .acl_type = item.type(),
                       .slice_count = static_cast<std::uint16_t>(item.slice_count()),
                       .slice_id = static_cast<std::uint16_t>(item.slice_id()),
                       .dims = std::as_bytes(std::span(item.dims().data(), item.dims_size())),
                       .data = bytes_of(data)});
  }
  NPURIG_ASSIGN(const std::uint32_t queue, link().await_channel(actor.device(), step.channel()));
  return send_entry(actor, queue, tdt::EntryWriter().lay_out(records, tdt::Layout::kPacked));
}

Result<> take_entry(Actor& actor, const std::string& channel) {
  NPURIG_ASSIGN(const std::uint32_t queue, link().await_channel(actor.device(), channel));
  const auto device = static_cast<std::int32_t>(actor.device());
  std::size_t length = 0;
  NPURIG_TRY(NPURIG_CALL(actor.cann(), rtMemQueuePeek, device, queue, &length, -1));
  Bytes content(length);
  rtMemQueueBuffInfo segment{content.data(), length};
  rtMemQueueBuff_t entry{.buffInfo = &segment, .buffCount = 1};
  return NPURIG_CALL(actor.cann(), rtMemQueueDeQueueBuff, device, queue, &entry, 0);
}

}  // namespace npurig::engine
