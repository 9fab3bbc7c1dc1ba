#include "emulator/lib/recorder.h"

#include <algorithm>

#include "emulator/device/faults.h"
#include "profiling/aprof_pub.h"

namespace npurig::emulator {
namespace {

constexpr std::size_t kBufferedCalls = 1024;
// No thread launches a scripted op, so each stream has an invented one, above any real id.
constexpr std::uint32_t kFirstStreamThread = 1'000'000'000;
constexpr std::uint32_t kThreadsPerDevice = 10'000;

}  // namespace

Result<> Recorder::begin(const std::string& folder, const prof::Collection& collection) {
  NPURIG_ASSIGN(const Folder parent, Folder::create(folder));
  NPURIG_ASSIGN(prof::Writer writer, prof::Writer::create(parent, collection));
  writer.name_type(prof::kStampLevel, 0, "msproftx");
  writer.name_type(prof::kModelLevel, MSPROF_REPORT_MODEL_EXECUTE_TYPE, "ModelExecute");
  writer.name_type(prof::kNodeLevel, prof::NodeInfo().head.type, "node_basic_info");
  writer.name_type(prof::kNodeLevel, prof::TensorInfo().head.type, "tensor_info");
  writer.name_type(prof::kNodeLevel, MSPROF_REPORT_NODE_LAUNCH_TYPE, "launch");
  writer.name_type(prof::kRuntimeLevel, 0, "KERNEL_AICORE");
  writer.name_type(prof::kRuntimeLevel, 1, "KERNEL_AICPU");
  writer.name_type(prof::kRuntimeLevel, prof::TaskTrack().head.type, "task_track");
  const std::scoped_lock lock(writer_mutex_);
  writer_.emplace(std::move(writer));
  is_on_ = true;
  return {};
}

Result<> Recorder::end(std::uint64_t now_ns) {
  if (!is_on_.exchange(false)) return {};
  for (; !overtaken_.empty(); overtaken_.pop_back()) overtaken_.back()();
  std::unique_lock writing(writer_mutex_);
  const auto buffers = buffers_;
  writing.unlock();
  for (const auto& buffer : buffers) {
    const std::scoped_lock lock(buffer->mutex);
    flush(*buffer);
  }
  writing.lock();
  // Only the two lists still hold the buffer of a thread that has ended.
  std::erase_if(buffers_, [](const auto& buffer) { return buffer.use_count() == 2; });
  prof::Writer writer = std::move(*writer_);
  writer_.reset();
  writing.unlock();

  const std::scoped_lock lock(names_mutex_);
  for (const auto& [type, name] : type_names_) writer.name_type(type.first, type.second, name);
  for (const auto& [id, text] : texts_) writer.hash(text);
  return writer.finish(now_ns);
}

bool Recorder::add_call(std::shared_ptr<CallBuffer>& own_buffer, const prof::Call& call,
                        prof::Lifetime lifetime) {
  if (!own_buffer) {
    const std::scoped_lock lock(writer_mutex_);
    own_buffer = buffers_.emplace_back(std::make_shared<CallBuffer>());
  }
  const std::scoped_lock lock(own_buffer->mutex);
  // Seen under the lock, so that end() finds each call that was accepted.
  if (!is_on_) return false;
  own_buffer->calls.emplace_back(call, lifetime);
  if (own_buffer->calls.size() == kBufferedCalls) flush(*own_buffer);
  return true;
}

void Recorder::flush(CallBuffer& buffer) {
  const std::scoped_lock lock(writer_mutex_);
  for (const auto& [call, lifetime] : buffer.calls) writer_->add(call, lifetime);
  buffer.calls.clear();
}

template <class Record>
void Recorder::add_from_device(device::Caller& caller, std::uint32_t device, std::string_view op,
                               Record record) {
  const device::Faults faults =
      strike(caller, device::Point::kProfileRecord, {.device = device, .about = op});
  if (faults.with(device::kDrop) != nullptr) return;
  (void)faults.corrupt(std::as_writable_bytes(std::span(&record, 1)));
  overtaken_.emplace_back([this, device, record] { add(device, record); });
  if (faults.with(device::kReorder) != nullptr) return;
  for (; !overtaken_.empty(); overtaken_.pop_back()) overtaken_.back()();
}

void Recorder::add_step_mark(device::Caller& caller, std::uint32_t device,
                             const prof::StepMark& mark) {
  add_from_device(caller, device, "", mark);
}

void Recorder::add_op(device::Caller& caller, const device::OpRun& run) {
  constexpr std::uint64_t kTickNs = device::kOpSpacingNs / 10;
  const device::OpRun::Facts& op = run.facts;
  const std::uint32_t thread = kFirstStreamThread + (op.device * kThreadsPerDevice) + op.stream;
  const auto mark_step = [&](std::uint16_t tag, std::uint64_t time) {
    add(prof::Call{.head = {.level = prof::kModelLevel,
                            .type = MSPROF_REPORT_MODEL_EXECUTE_TYPE,
                            .thread = thread},
                   .request = static_cast<std::uint32_t>(op.step),
                   .begin = time,
                   .end = prof::Call::kEvent,
                   .item = op.model});
    add_step_mark(caller, op.device,
                  prof::StepMark{.counter = prof::counter_at(time),
                                 .step = op.step,
                                 .model = op.model,
                                 .stream = op.stream,
                                 .tag = tag});
  };
  const std::uint64_t name = hash(run.name);
  const std::uint64_t launched = op.begin_ns - (2 * kTickNs);
  const auto add_detail = [&](auto record) {
    record.head.thread = thread;
    record.time = launched;
    add(record);
  };

  if (op.starts_step) mark_step(0, launched - (2 * kTickNs));
  add(prof::Call{
      .head = {.level = prof::kNodeLevel, .type = MSPROF_REPORT_NODE_LAUNCH_TYPE, .thread = thread},
      .begin = launched - kTickNs,
      .end = launched + kTickNs,
      .item = name});
  const std::uint32_t core = op.on_aicpu ? 1 : 0;
  add_detail(prof::TaskTrack{.device = static_cast<std::uint16_t>(op.device),
                             .stream = op.stream,
                             .task = op.task,
                             .task_type = core,
                             .kernel_name = name});
  add_detail(
      prof::NodeInfo{.op_name = name, .core_type = core, .op_type = hash(run.type), .blocks = 1});
  for (const prof::TensorInfo& record : prof::pack_tensors(run.tensors, {.op_name = name}))
    add_detail(record);
  add_from_device(caller, op.device, run.name,
                  prof::TaskLog{.kind = 0,
                                .stream = op.stream,
                                .task = op.task,
                                .counter = prof::counter_at(op.begin_ns)});
  add_from_device(
      caller, op.device, run.name,
      prof::TaskLog{
          .kind = 1, .stream = op.stream, .task = op.task, .counter = prof::counter_at(op.end_ns)});
  if (op.ends_step) mark_step(1, op.end_ns + kTickNs);
}

void Recorder::name_type(std::uint16_t level, std::uint32_t type, std::string_view name) {
  const std::scoped_lock lock(names_mutex_);
  type_names_[{level, type}] = name;
}

std::uint64_t Recorder::hash(std::string_view text) {
  const std::uint64_t id = prof::hash_of(text);
  const std::scoped_lock lock(names_mutex_);
  texts_.try_emplace(id, text);
  return id;
}

std::string* Recorder::text_of(std::uint64_t hash) {
  const std::scoped_lock lock(names_mutex_);
  const auto found = texts_.find(hash);
  return found == texts_.end() ? nullptr : &found->second;
}

}  // namespace npurig::emulator
