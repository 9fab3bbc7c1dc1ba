// npudump stats: one line of statistics for each tensor.
#include <cmath>

#include "system/base/text.h"
#include "system/tensor/elements.h"
#include "system/tensor/statistics.h"
#include "system/tools/tensor_stream.h"

namespace npurig::tools {
namespace {

struct Measured {
  Shape shape;
  std::optional<Statistics> statistics;  // Absent for an opaque type.
};

Result<Measured> measure(const Job& job, const dump::StoredTensor& tensor, bool unpadded) {
  Result<StatisticsAccumulator> accumulator = StatisticsAccumulator::create(
      tensor.type == DataType::kUint1 ? DataType::kUint8 : tensor.type);
  if (!accumulator) return Measured{.shape = tensor.shape};
  NPURIG_ASSIGN(const TensorStream stream,
                TensorStream::create(tensor, unpadded ? std::optional(Format::kNd) : std::nullopt));
  NPURIG_TRY(stream.read(job, [&](ByteView piece) -> Result<> {
    accumulator->add(piece);
    return {};
  }));
  return Measured{.shape = stream.shape(), .statistics = accumulator->result()};
}

bool holds_floats(DataType type) {
  return info(type).kind == TypeKind::kFloat || info(type).kind == TypeKind::kComplex;
}

// An integer in full, and a float so that it reads back as the same double.
std::string exact(DataType type, long double value) {
  if (holds_floats(type)) return fmt::format("{}", static_cast<double>(value));
  return fmt::format("{:.0Lf}", value);
}

std::string as_text(const Slot& slot, const Measured& measured) {
  const DataType type = slot.tensor->type;
  if (slot.tensor->is_placeholder()) return fmt::format("  {}: absent\n", slot.name());
  std::string text = fmt::format("  {}: {}", slot.name(), describe(type, measured.shape));
  if (!measured.statistics) return text + ", not read as numbers\n";
  const Statistics& found = *measured.statistics;
  text += fmt::format(", count {}", found.count);
  if (found.mean) {
    const auto brief = [&](long double value) {
      return holds_floats(type) ? fmt::format("{:.6g}", static_cast<double>(value))
                                : exact(type, value);
    };
    text += fmt::format(", min {}, max {}, mean {:.6g}, L2 {:.6g}", brief(*found.min),
                        brief(*found.max), *found.mean, found.l2_norm);
  }
  for (const auto& [name, count] : {std::pair("negative", found.negative),
                                    {"zero", found.zero},
                                    {"positive", found.positive},
                                    {"NaN", found.nan},
                                    {"+Inf", found.positive_infinity},
                                    {"-Inf", found.negative_infinity}}) {
    if (count > 0) text += fmt::format(", {} {}", name, count);
  }
  return text + '\n';
}

std::string as_json(const Job& job, const Slot& slot, const Measured& measured) {
  const DataType type = slot.tensor->type;
  std::string json = fmt::format(
      R"({{"file": {}, "name": {}, "op": {}, "role": "{}", "index": {}, "dtype": "{}", )"
      R"("format": "{}", "shape": {})",
      json_string(job.path.path), json_string(job.path.full_name), json_string(job.file.op_name),
      slot.role, slot.index, info(type).name, format_name(slot.tensor->format),
      describe_shape(measured.shape));
  const Statistics found = measured.statistics.value_or(Statistics{});
  const auto add = [&](std::string_view name, bool present, const std::string& value) {
    json += fmt::format(", \"{}\": {}", name, measured.statistics && present ? value : "null");
  };
  add("count", true, std::to_string(found.count));
  add("min", found.min.has_value(), exact(type, found.min.value_or(0)));
  add("max", found.max.has_value(), exact(type, found.max.value_or(0)));
  add("mean", found.mean.has_value(), fmt::format("{}", found.mean.value_or(0)));
  add("l2_norm", std::isfinite(found.l2_norm), fmt::format("{}", found.l2_norm));
  for (const auto& [name, count] : {std::pair("nan", found.nan),
                                    {"positive_infinity", found.positive_infinity},
                                    {"negative_infinity", found.negative_infinity},
                                    {"zero", found.zero},
                                    {"negative", found.negative},
                                    {"positive", found.positive}}) {
    add(name, true, std::to_string(count));
  }
  return json + "}\n";
}

Result<int> stats(const Arguments& arguments) {
  NPURIG_ASSIGN(const Batch batch, Batch::plan(arguments));
  const bool json = arguments.contains("--json");
  const bool unpadded = arguments.contains("--unpadded");
  return batch.run([&](Job& job) {
    if (!json) job.out = job.title() + '\n';
    for (const Slot& slot : job.slots()) {
      job.check(slot.name(),
                measure(job, *slot.tensor, unpadded).map([&](const Measured& measured) {
                  job.out += json ? as_json(job, slot, measured) : as_text(slot, measured);
                }));
    }
  });
}

}  // namespace

Subcommand stats_subcommand() {
  return {
      .name = "stats",
      .summary = "Print the range, mean, norm and counts of NaN and infinities of each tensor",
      .options = {path_option(),
                  {.name = "--json", .help = "Print one JSON object a line instead of text"},
                  {.name = "--unpadded", .help = "Leave out the padding of the device's layouts"},
                  jobs_option()},
      .examples = {"npudump stats dump", "npudump stats dump --json | jq 'select(.nan > 0).file'"},
      .run = stats};
}

}  // namespace npurig::tools
