#include "tests/system/tools/sample_profile.h"

#include <algorithm>
#include <stdexcept>

namespace npurig::test {
namespace {

using namespace prof;

constexpr std::uint32_t kLaunch = 5;
constexpr std::uint32_t kModelExecute = 1;

[[noreturn]] void give_up(const Error& error) { throw std::runtime_error(error.message); }

}  // namespace

SampleProfile::SampleProfile(const Folder& parent, std::vector<std::uint32_t> devices)
    : writer_(*Writer::create(parent, {.pid = kPid,
                                       .begin_us_since_1970 = 1'700'000'000'000'000,
                                       .begin_ns = ns(0),
                                       .devices = std::move(devices)})
                   .or_else(give_up)) {
  writer_.name_type(kAclLevel, kMalloc, "aclrtMalloc");
  writer_.name_type(kModelLevel, kModelExecute, "ModelExecute");
  writer_.name_type(kNodeLevel, 0, "node_basic_info");
  writer_.name_type(kNodeLevel, 1, "tensor_info");
  writer_.name_type(kNodeLevel, kLaunch, "launch");
  writer_.name_type(kRuntimeLevel, 0, "KERNEL_AICORE");
  writer_.name_type(kRuntimeLevel, 802, "task_track");
}

void SampleProfile::call(std::uint64_t begin_us, std::uint64_t end_us, std::uint32_t type) {
  writer_.add(Call{.head = {.level = kAclLevel, .type = type, .thread = thread},
                   .begin = ns(begin_us),
                   .end = ns(end_us)});
}

void SampleProfile::model_event(std::uint64_t time_us, std::uint32_t model, std::uint32_t step) {
  writer_.add(Call{.head = {.level = kModelLevel, .type = kModelExecute, .thread = thread},
                   .request = step,
                   .begin = ns(time_us),
                   .end = Call::kEvent,
                   .item = model});
}

void SampleProfile::launch(std::uint64_t time_us, const SampleOp& op) {
  const std::uint64_t name = writer_.hash(op.name);
  const auto add = [&](auto record) {
    record.head.thread = thread;
    writer_.add(record, op.lifetime);
  };
  add(Call{.head = {.level = kNodeLevel, .type = kLaunch},
           .begin = ns(time_us),
           .end = ns(time_us + 8),
           .item = name});
  add(TaskTrack{.time = ns(time_us + 4),
                .device = static_cast<std::uint16_t>(op.device),
                .stream = op.stream,
                .task = op.task});
  add(NodeInfo{
      .time = ns(time_us + 8), .op_name = name, .op_type = writer_.hash(op.type), .blocks = 8});
  for (std::size_t first = 0; first < op.tensors.size(); first += 5) {
    TensorInfo info{.time = ns(time_us + 8), .op_name = name};
    info.count = static_cast<std::uint32_t>(std::min<std::size_t>(5, op.tensors.size() - first));
    std::copy_n(&op.tensors[first], info.count, info.tensors.begin());
    add(info);
  }
}

void SampleProfile::run(std::uint64_t begin_us, std::uint64_t end_us, const SampleOp& op) {
  for (const bool end : {false, true}) {
    writer_.add(op.device, TaskLog{.kind = end,
                                   .stream = op.stream,
                                   .task = static_cast<std::uint16_t>(op.task),
                                   .counter = counter_at(ns(end ? end_us : begin_us))});
  }
}

void SampleProfile::mark(std::uint64_t time_us, std::uint32_t device, std::uint64_t model,
                         std::uint16_t tag, std::uint64_t step) {
  writer_.add(
      device,
      StepMark{.counter = counter_at(ns(time_us)), .step = step, .model = model, .tag = tag});
}

std::string SampleProfile::finish() {
  writer_.finish(ns(1'000'000'000)).or_else(give_up);
  return writer_.path();
}

}  // namespace npurig::test
