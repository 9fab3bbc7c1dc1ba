#include "tests/system/debugger/dump_fixture.h"

#include "system/tensor/npy.h"
#include "tests/support/checks.h"

namespace npurig::debugger {

using test::must;

std::string DebuggerTest::at(int iteration, const std::string& node, int slot, int time) {
  return fmt::format("rank_0/Net/0/{}/Op.{}.0.0.{}.output.{}.ND.npy", iteration, node, time, slot);
}

std::string DebuggerTest::npy_file(int version, std::string_view descr, bool fortran_order,
                                   std::string_view shape, std::string_view data) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}}}",
                                         descr, fortran_order ? "True" : "False", shape);
  std::string file("\x93NUMPY\0\0\0\0\0\0", version == 1 ? 10 : 12);
  file[6] = static_cast<char>(version);
  file[8] = static_cast<char>(header.size());
  return file.append(header).append(data);
}

void DebuggerTest::npy_bytes(const std::string& path, const TensorView& tensor) {
  NewFile file = must(scratch_.open().new_file(path));
  must(write_npy(tensor, file));
  must(file.commit());
}

void DebuggerTest::raw(const std::string& path, const char* op, float input, float output) {
  const dump::TensorEntry entry{.type = DataType::kFloat32, .shape = {1}, .size_bytes = 4};
  NewFile file = must(scratch_.open().new_file(path));
  must(dump::write_file(
      must(dump::encode_header({.op_name = op, .inputs = {entry}, .outputs = {entry}})),
      std::array{object_bytes(input), object_bytes(output)}, file));
  must(file.commit());
}

void DebuggerTest::raw(const std::string& path, const dump::TensorEntry& output, ByteView data) {
  NewFile file = must(scratch_.open().new_file(path));
  must(dump::write_file(must(dump::encode_header({.op_name = "a", .outputs = {output}})),
                        std::array{data}, file));
  must(file.commit());
}

Debugger DebuggerTest::open() {
  return must(Debugger::open(scratch_.path(), {.memory_limit_mib = 1}));
}

Debugger DebuggerTest::watching(const std::string& condition, std::vector<WatchedNode> nodes) {
  Debugger debugger = open();
  Watchpoint watchpoint = must(parse_conditions(condition))[0];
  watchpoint.nodes = std::move(nodes);
  must(debugger.add_watchpoint(0, watchpoint));
  return debugger;
}

Statistics DebuggerTest::statistics_of(const std::string& node, std::uint32_t slot) {
  return must(std::move(open().read_statistics({{TensorId{node, slot}}})[0]))
      .value()
      .statistics.value();
}

std::vector<std::string> DebuggerTest::hits(const Debugger& debugger, std::uint32_t iteration) {
  Report report = must(debugger.check(iteration));
  EXPECT_EQ(debugger.progress(), 100);
  for (const Hit& hit : report.hits) {
    std::string text = fmt::format("{}:{}", hit.tensor.node_name, hit.tensor.slot);
    for (const Parameter& parameter : hit.parameters) {
      if (parameter.hit) text += fmt::format(" {:.6g}", *parameter.actual_value);
    }
    if (hit.error_code != 0) text += fmt::format(" !{}", hit.error_code);
    report.errors.push_back(text);
  }
  return report.errors;
}

std::vector<std::string> DebuggerTest::hits(const std::string& condition, std::uint32_t iteration,
                                            const char* node) {
  return hits(watching(condition, {{.name = node}}), iteration);
}

}  // namespace npurig::debugger
