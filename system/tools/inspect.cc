// npudump inspect: what the header of each file says.
#include <array>
#include <ctime>

#include "system/base/text.h"
#include "system/format/dump_overflow.h"
#include "system/tools/batch.h"

namespace npurig::tools {
namespace {

std::string describe_time(std::uint64_t time_us) {
  const auto seconds = static_cast<std::time_t>(time_us / 1'000'000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &parts);
  return fmt::format("{}.{:06} UTC", text.data(), time_us % 1'000'000);
}

std::string describe_tensor(const dump::StoredTensor& tensor) {
  if (tensor.is_placeholder()) return "absent";
  std::string text =
      fmt::format("{} {}", describe(tensor.type, tensor.shape), format_name(tensor.format));
  if (!tensor.original_shape.empty()) text += " from " + describe_shape(tensor.original_shape);
  if (tensor.groups > 1) text += fmt::format(" in {} groups", tensor.groups);
  return fmt::format("{}, {}", text, count_of(tensor.data.size(), "byte"));
}

Result<> show_overflow(Job& job, ByteView payload) {
  NPURIG_ASSIGN(const std::string json, dump::overflow_to_json(payload));
  job.out += "    ";
  for (const char c : json) job.out += c == '\n' ? "\n    " : std::string_view(&c, 1);
  job.out += '\n';
  return {};
}

void inspect(Job& job) {
  const dump::ParsedFile& file = job.file;
  job.out = fmt::format("{}\n  op {} at {}\n", job.title(), quote(file.op_name),
                        describe_time(file.time_us));
  for (const Slot& slot : job.slots()) {
    job.out += fmt::format("  {}: {}\n", slot.name(), describe_tensor(*slot.tensor));
    if (job.holds_overflow(slot)) job.check(slot.name(), show_overflow(job, slot.tensor->data));
  }
  for (const auto& [role, parts] : {std::pair("buffer", &file.buffers), {"space", &file.spaces}}) {
    for (std::size_t i = 0; i < parts->size(); ++i) {
      job.out += fmt::format("  {} {}: {}\n", role, i, count_of((*parts)[i].size(), "byte"));
    }
  }
  for (const auto& [name, value] : file.attributes) {
    job.out += fmt::format("  attribute {}: {}\n", quote(name), quote(value));
  }
}

Result<int> inspect_all(const Arguments& arguments) {
  NPURIG_ASSIGN(const Batch batch, Batch::plan(arguments));
  return batch.run(inspect);
}

}  // namespace

Subcommand inspect_subcommand() {
  return {
      .name = "inspect",
      .summary = "Check dump files and list their tensors",
      .options = {path_option(), jobs_option()},
      .examples = {"npudump inspect dump/0/Add.add1.5.2.1700000000000000", "npudump inspect dump"},
      .run = inspect_all};
}

}  // namespace npurig::tools
