// The tasks of one device: their spans, op_summary.csv, op_statistic.csv and task_time.csv.
#include <tuple>
#include <unordered_map>

#include "system/tensor/format.h"
#include "system/tools/npuprof_parts.h"

namespace npurig::prof {
namespace {

using std::to_string;

constexpr std::uint64_t kComputingLane = 0;
constexpr std::uint64_t kFreeLane = 3;

// The vendor's spellings, by number.
constexpr auto kCoreTypes =
    std::to_array<std::string_view>({"AI_CORE", "AI_CPU", "AI_VECTOR_CORE", "WRITE_BACK", "MIX_AIC",
                                     "MIX_AIV", "FFTS_PLUS", "DSA_SQE", "DVPP", "HCCL", "FUSION"});
// clang-format off
constexpr auto kDataTypes = std::to_array<std::string_view>({
    "FLOAT", "FLOAT16", "INT8", "INT32", "UINT8", "UNDEFINED", "INT16", "UINT16", "UINT32", "INT64",
    "UINT64", "DOUBLE", "BOOL", "STRING", "DUAL_SUB_INT8", "DUAL_SUB_UINT8", "COMPLEX64",
    "COMPLEX128", "QINT8", "QINT16", "QINT32", "QUINT8", "QUINT16", "RESOURCE", "STRING_REF",
    "DUAL", "DT_VARIANT", "DT_BF16", "DT_UNDEFINED", "DT_INT4", "DT_UINT1", "DT_INT2", "DT_UINT2",
    "DT_COMPLEX32", "DT_HIFLOAT8", "DT_FLOAT8_E5M2", "DT_FLOAT8_E4M3FN", "DT_FLOAT8_E8M0",
    "DT_FLOAT6_E3M2", "DT_FLOAT6_E2M3", "DT_FLOAT4_E2M1", "DT_FLOAT4_E1M2"});
// clang-format on

std::string name_in(std::span<const std::string_view> names, std::uint32_t number) {
  return number < names.size() ? std::string(names[number]) : to_string(number);
}

// The low byte is the format, and the next two its sub-format.
std::string format_text(std::uint32_t number) {
  const auto known = std::ranges::find(formats(), int(number & 0xFF), &FormatInfo::number);
  if (known == formats().end() || number == UINT32_MAX) return to_string(number);
  const std::uint32_t sub_format = number >> 8 & 0xFFFF;
  return sub_format == 0 ? std::string(known->name) : fmt::format("{}:{}", known->name, sub_format);
}

// The three cells for the inputs or for the outputs: shapes, types and formats.
std::string tensor_cells(std::span<const TensorEntry> tensors, std::uint32_t is_output) {
  std::string shapes;
  std::string types;
  std::string layouts;
  for (const TensorEntry& tensor : tensors) {
    if (tensor.is_output != is_output) continue;
    const std::string_view separator = types.empty() ? "" : ";";
    shapes += separator;
    for (std::size_t axis = 0; axis < tensor.shape.size() && tensor.shape[axis] != 0; ++axis) {
      shapes.append(axis == 0 ? "" : ",").append(to_string(tensor.shape[axis]));
    }
    types.append(separator).append(name_in(kDataTypes, tensor.data_type));
    layouts.append(separator).append(format_text(tensor.format));
  }
  if (types.empty()) return "N/A,N/A,N/A";
  return fmt::format(R"("""{}""",{},{})", shapes, types, layouts);
}

struct Run {
  std::uint64_t begin_ns;
  std::uint64_t end_ns;
  std::uint32_t stream;
  std::uint16_t task;
};

// Sorted by their starts.
std::vector<Run> read_runs(Reader& reader, std::uint32_t device, const Clock& clock) {
  std::vector<Run> runs;
  std::unordered_map<std::uint64_t, std::uint64_t> begun;  // By stream and task.
  std::uint64_t unpaired = 0;
  const auto add = [&](const TaskLog& log, const Reader::Slice& slice) {
    const bool hwts = slice.content == Content::kHwtsTaskLogs;
    const unsigned kind = log.kind & (hwts ? 0x7U : 0x3FU);
    if (kind > 1) return reader.losses().skip(slice.name, "an unknown kind of record");
    const std::uint32_t stream = hwts ? log.hwts_stream : log.stream;
    const std::uint64_t id = std::uint64_t{stream} << 16 | log.task;
    const std::uint64_t time_ns = clock.time_ns(log.counter);
    if (kind == 0) {
      if (!begun.insert_or_assign(id, time_ns).second) ++unpaired;
    } else if (const auto begin = begun.find(id); begin == begun.end() || time_ns < begin->second) {
      ++unpaired;
    } else {
      runs.push_back({begin->second, time_ns, stream, log.task});
      begun.erase(begin);
    }
  };
  reader.for_each<TaskLog>(device, Content::kTaskLogs, add);
  reader.for_each<TaskLog>(device, Content::kHwtsTaskLogs, add);
  reader.losses().skip(fmt::format("device_{}", device), "a task's start or end without the other",
                       unpaired + begun.size());
  std::sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) {
    return std::tie(a.begin_ns, a.stream, a.task) < std::tie(b.begin_ns, b.stream, b.task);
  });
  return runs;
}

class OpExporter {
 public:
  OpExporter(Export& job, std::uint32_t device, const Source& source)
      : job_(job), names_(job.reader.names()), device_(device), pid_(source.pid) {}

  void add(const Run& run) {
    const HostTask* const task = job_.tasks.find(device_, run.stream, run.task, run.begin_ns);
    const std::string task_type = task ? names_.type(kRuntimeLevel, task->type) : "UNKNOWN";
    const bool is_op = task != nullptr && task->launched() && task_type.starts_with("KERNEL");
    const HostOp* const op = is_op ? job_.tasks.op_of(*task) : nullptr;
    const std::string core_type = op ? name_in(kCoreTypes, op->core_type) : task_type;
    const std::string name = is_op ? names_.text(op ? op->name : task->launch.item) : task_type;
    const std::uint64_t duration_ns = run.end_ns - run.begin_ns;

    add_span(run, task, name, core_type);
    const bool has_kernel = task != nullptr && task->kernel_name != 0;
    job_.task_time.add_row(
        {to_string(device_), has_kernel ? text_cell(names_.text(task->kernel_name)) : "N/A",
         text_cell(core_type), to_string(run.stream), to_string(run.task),
         to_text(Duration{duration_ns}), moment_cell(run.begin_ns), moment_cell(run.end_ns)});
    if (!is_op) return;
    add_summary(run, *task, op, name, core_type);
    add_busy_time(run);
    if (op != nullptr) tallies_[{op->type, op->core_type}].add(duration_ns);
  }

  void finish() {
    end_busy_time();
    std::vector<std::pair<OpKind, Tally>> rows(tallies_.begin(), tallies_.end());
    std::sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
      return std::tie(b.second.total, a.first) < std::tie(a.second.total, b.first);
    });
    double total_ns = 0;
    for (const auto& [kind, tally] : rows) total_ns += static_cast<double>(tally.total);
    for (const auto& [kind, tally] : rows) {
      const double share = static_cast<double>(tally.total) / std::max(total_ns, 1.0);
      job_.op_statistic.add_row(
          {to_string(device_), text_cell(names_.text(kind.first)), name_in(kCoreTypes, kind.second),
           to_string(tally.count), to_text(Duration{tally.total}), to_text(Duration{tally.least}),
           rounded(tally.mean_us(1)), to_text(Duration{tally.most}), rounded(100 * share)});
    }
  }

 private:
  using OpKind = std::pair<std::uint64_t, std::uint32_t>;  // The types of the op and of its core.

  void add_span(const Run& run, const HostTask* task, std::string_view name,
                std::string_view core_type) {
    const Lane lane = job_.timeline.lane(Layer::kHardware, pid_, device_, run.stream,
                                         fmt::format("Stream {}", run.stream));
    Output& out =
        job_.timeline.span(json_string(name), lane, run.begin_ns, run.end_ns - run.begin_ns)
        << R"("Model Id":)" << (task ? task->model : kNoModel) << R"(,"Task Type":)"
        << json_string(core_type) << R"(,"Physic Stream Id":)" << run.stream << R"(,"Task Id":)"
        << run.task;
    if (task == nullptr || !task->launched()) {
      out << "}}";
      return;
    }
    out << R"(,"connection_id":)" << task->launch.connection << "}}";
    // The tasks of a static graph were given out once, at its load, and not for this run.
    if (task->lifetime == Lifetime::kUnaging) return;
    const Source& host = job_.reader.sources().at(kHostDevice);
    job_.timeline.arrow(job_.timeline.lane(Layer::kCalls, host.pid, kHostDevice, task->thread, {}),
                        host.clock.time_ns(task->time), lane, run.begin_ns);
  }

  void add_summary(const Run& run, const HostTask& task, const HostOp* op, std::string_view name,
                   std::string_view core_type) {
    const std::vector<TensorEntry> tensors =
        job_.tasks.tensors_of(task, op ? op->name : task.launch.item);
    const bool waited = last_end_ns_ && *last_end_ns_ <= run.begin_ns;
    const std::string wait = waited         ? to_text(Duration{run.begin_ns - *last_end_ns_})
                             : last_end_ns_ ? "0.0"
                                            : "0";
    last_end_ns_ = run.end_ns;
    job_.op_summary.add_row(
        {to_string(device_), to_string(task.model), to_string(run.task), to_string(run.stream),
         text_cell(name), op ? text_cell(names_.text(op->type)) : "N/A",
         task.lifetime == Lifetime::kAging ? "dynamic" : "static", text_cell(core_type),
         moment_cell(run.begin_ns), to_text(Duration{run.end_ns - run.begin_ns}), wait,
         to_string(op ? op->blocks : 0),
         to_string(op ? std::uint32_t{op->blocks} * op->mix_ratio : 0),
         op == nullptr ? "N/A"
         : op->hf32    ? "YES"
                       : "NO",
         tensor_cells(tensors, 0), tensor_cells(tensors, 1), "N/A"});
  }

  // Ops that overlap make one span of computing, and the gaps between those are free time.
  void add_busy_time(const Run& run) {
    if (busy_ && run.begin_ns <= busy_->end_ns) {
      busy_->end_ns = std::max(busy_->end_ns, run.end_ns);
      return;
    }
    end_busy_time();
    if (busy_) add_overlap_span("Free", kFreeLane, busy_->end_ns, run.begin_ns);
    busy_ = run;
  }

  void end_busy_time() {
    if (busy_) add_overlap_span("Computing", kComputingLane, busy_->begin_ns, busy_->end_ns);
  }

  void add_overlap_span(std::string_view name, std::uint64_t tid, std::uint64_t begin_ns,
                        std::uint64_t end_ns) {
    const Lane lane = job_.timeline.lane(Layer::kOverlap, pid_, device_, tid, name);
    job_.timeline.span(json_string(name), lane, begin_ns, end_ns - begin_ns) << "}}";
  }

  Export& job_;
  const Names& names_;
  std::uint32_t device_;
  std::uint32_t pid_;
  std::optional<std::uint64_t> last_end_ns_;
  std::optional<Run> busy_;
  std::map<OpKind, Tally> tallies_;
};

}  // namespace

void export_ops(Export& job, std::uint32_t device, const Source& source) {
  OpExporter exporter(job, device, source);
  for (const Run& run : read_runs(job.reader, device, source.clock)) exporter.add(run);
  exporter.finish();
}

}  // namespace npurig::prof
