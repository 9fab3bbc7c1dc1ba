#include "emulator/device/dump_link.h"

#include <algorithm>
#include <numeric>

#include "acl/acl_dump.h"
#include "emulator/device/faults.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/tables.h"
#include "emulator/device/tasks.h"

namespace npurig::device {
namespace {

constexpr std::uint64_t kChunkBytes = std::uint64_t{128} << 20;
constexpr std::uint32_t kMostQueuedChunks = 60;
constexpr std::uint64_t kMostQueuedBytes = std::uint64_t{1} << 30;
constexpr int kLongestWaitForRoomMs = 300'000;

bool is_alive(const State& state, Ref process) {
  return state.processes.holds(process) && !state.processes[process.index].dying;
}

bool has_room(const Rig& rig, const Process& host) {
  std::uint64_t bytes = 0;
  for_each_in(rig.state().mbufs, host.dump_chunks,
              [&](const MbufRecord& chunk) { bytes += payload_of(rig, chunk).size(); });
  return host.dump_chunks.size <= kMostQueuedChunks && bytes < kMostQueuedBytes;
}

void drop_setting(Txn& txn) {
  const Index record = txn.process().dump_setting;
  txn.set(txn.process().dump_setting, 0);
  if (record != 0) free_owned(txn, record);
}

// Copies the next bytes of a sequence of pieces.
class PieceReader {
 public:
  explicit PieceReader(std::span<const ByteView> pieces) : rest_(pieces) {}

  void read(std::span<std::byte> target) {
    while (!target.empty()) {
      const ByteView part =
          rest_[0].subspan(done_).first(std::min(target.size(), rest_[0].size() - done_));
      copy_bytes(part, target.data());
      target = target.subspan(part.size());
      done_ += part.size();
      if (done_ != rest_[0].size()) continue;
      rest_ = rest_.subspan(1);
      done_ = 0;
    }
  }

 private:
  std::span<const ByteView> rest_;
  std::size_t done_ = 0;
};

}  // namespace

bool open_dump_link(Caller& caller, const DumpSetting& setting) {
  const std::string text = setting.working_folder + '\0' + setting.time_stamp + '\0' + setting.json;
  Txn txn(caller);
  const Index record =
      allocate_record(txn, MbufKind::kPin, {.budget = host_memory(txn), .size_bytes = text.size()});
  if (record == 0) return false;
  copy_bytes(bytes_of(text), payload_of(caller.rig, txn.state().mbufs[record]).data());
  take_ownership(txn, record);
  const Index old = txn.process().dump_setting;
  txn.set(txn.process().dump_setting, record);
  if (old != 0) free_owned(txn, old);
  return true;
}

void close_dump_link(Caller& caller) {
  Txn txn(caller);
  drop_setting(txn);
  txn.set(txn.process().dump_is_on, false);
  const Process& process = txn.process();
  // A callback that finalises cannot wait for its own chunk.
  while (process.dump_receiver != caller.task &&
         (process.dumps_under_way != 0 || process.dump_chunks.size != 0 || process.handles_chunk)) {
    wait(txn, txn.state().dump_bell, kNever, {"the dumps that are under way"});
  }
}

void set_dump_callback(Txn& txn, bool has_callback) {
  txn.set(txn.process().has_dump_callback, has_callback);
  txn.notify(txn.state().dump_bell);
}

bool receive_dump_chunk(Caller& caller, const std::function<void(ByteView)>& handle) {
  Txn txn(caller);
  State& state = txn.state();
  Process& process = txn.process();
  while (process.dump_chunks.size == 0) {
    if (!process.has_dump_callback && process.dumps_under_way == 0) {
      txn.set(process.dump_receiver, 0);
      txn.notify(state.dump_bell);
      return false;
    }
    wait(txn, state.dump_bell, kNever, {"a dump chunk"});
  }
  const Index chunk = pop_front(txn, state.mbufs, process.dump_chunks);
  take_ownership(txn, chunk);
  txn.set(process.handles_chunk, true);
  txn.notify(state.dump_bell);
  admit_payload(caller.rig, state.blocks[state.mbufs[chunk].block]);
  txn.without_lock([&, bytes = payload_of(caller.rig, state.mbufs[chunk])] { handle(bytes); });
  txn.set(process.handles_chunk, false);
  txn.notify(state.dump_bell);
  free_owned(txn, chunk);
  return true;
}

std::optional<DumpSetting> dump_setting_of(const Txn& txn, Ref host) {
  const State& state = txn.state();
  const Process& process = state.processes[host.index];
  if (!is_alive(state, host)) return std::nullopt;
  if (process.role == Role::kStandIn) return DumpSetting{.working_folder = "."};
  if (process.dump_setting == 0) return std::nullopt;
  const MbufRecord& record = state.mbufs[process.dump_setting];
  admit_payload(txn.rig(), state.blocks[record.block]);
  std::string_view rest = text_of(payload_of(txn.rig(), record));
  DumpSetting setting;
  for (std::string* part : {&setting.working_folder, &setting.time_stamp}) {
    *part = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(part->size() + 1);
  }
  setting.json = rest;
  return setting;
}

DumpTransfer::DumpTransfer(Caller& caller, Ref host) : caller_(caller), host_(host) {
  Txn txn(caller);
  setting_ = dump_setting_of(txn, host);
  if (!setting_) return;
  Process& process = txn.state().processes[host.index];
  goes_to_callback_ = process.has_dump_callback;
  txn.add(process.dumps_under_way, 1);
}

DumpTransfer::~DumpTransfer() {
  Txn txn(caller_);
  if (!setting_ || !txn.state().processes.holds(host_)) return;
  txn.subtract(txn.state().processes[host_.index].dumps_under_way, 1);
  txn.notify(txn.state().dump_bell);
}

Result<> DumpTransfer::send_chunks(std::string_view path, std::span<const ByteView> pieces,
                                   std::uint64_t chunk_bytes) {
  std::uint64_t left =
      std::accumulate(pieces.begin(), pieces.end(), std::uint64_t{0},
                      [](std::uint64_t sum, ByteView piece) { return sum + piece.size(); });
  PieceReader reader(pieces);
  Txn txn(caller_);
  State& state = txn.state();
  Process& host = state.processes[host_.index];
  while (left != 0) {
    const bool is_dropped = strike(txn, Point::kDumpChunk, {.about = path}).with(kDrop) != nullptr;
    const Nanos deadline = caller_.rig.deadline_after(kLongestWaitForRoomMs);
    while (is_alive(state, host_) && !has_room(caller_.rig, host)) {
      if (!wait(txn, state.dump_bell, deadline, {"the host's dump callback to catch up"})) {
        return fail("the host's dump callback has not taken a chunk for 300 s");
      }
    }
    const std::uint64_t size = std::min({left, kChunkBytes, chunk_bytes == 0 ? left : chunk_bytes});
    left -= size;
    const Index chunk =
        allocate_record(txn, MbufKind::kPin,
                        {.budget = host_memory(txn), .size_bytes = sizeof(acldumpChunk) + size});
    if (chunk == 0) return fail("the host has no memory for a dump chunk");
    take_ownership(txn, chunk);
    txn.without_lock([&, bytes = payload_of(caller_.rig, state.mbufs[chunk])] {
      acldumpChunk header{.fileName = {},
                          .bufLen = static_cast<std::uint32_t>(size),
                          .isLastChunk = left == 0,
                          .offset = -1};
      path.copy(header.fileName, sizeof header.fileName - 1);
      store(bytes.data(), header);
      reader.read(bytes.subspan(offsetof(acldumpChunk, dataBuf), size));
    });
    if (is_dropped || !is_alive(state, host_)) {
      free_owned(txn, chunk);
      if (is_dropped) continue;
      return {};
    }
    disown(txn, chunk);
    push_back(txn, state.mbufs, host.dump_chunks, chunk);
    txn.notify(state.dump_bell);
  }
  return {};
}

}  // namespace npurig::device
