// Any sequence of ABI calls, with stale, foreign and wild handles, gets codes and findings: it
// never crashes a client or npurigd. Memory that a call is given is always valid.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <deque>

#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "scenarios/calls/parameters.h"
#include "scenarios/calls/struct_fields.h"
#include "scenarios/engine/machine.h"
#include "system/driver/cann.h"

namespace npurig {
namespace {

using calls::Parameter;
using calls::Role;

constexpr int kMostCalls = 64;
constexpr std::uint64_t kLargestCount = 2048;
constexpr std::size_t kBufferBytes = 256 << 10;

// Profiling writes where it is told to, and has fuzzers of its own.
bool is_fuzzed(const abi::FunctionInfo& function) {
  return function.name.find("rof") == std::string_view::npos &&
         function.name.find("ump") == std::string_view::npos;
}

class Caller {
 public:
  Caller(Cann& cann, FuzzedDataProvider& input) : cann_(cann), input_(input) {}

  void call(const abi::FunctionInfo& function) {
    const std::vector<Parameter> parameters = calls::parameters_of(function.id);
    std::vector<std::uint64_t> values(parameters.size());
    std::vector<void*> addresses;
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      const bool is_count =
          std::ranges::count(parameters, parameters[at].name, &Parameter::count) != 0;
      if (at + 1 < parameters.size())
        values[at] = is_count ? number() % kLargestCount : value_for(parameters[at]);
      addresses.push_back(parameters[at].type->kind == calls::CType::kStruct
                              ? std::bit_cast<void*>(values[at])
                              : &values[at]);
    }
    calls::signature_of(function.id).invoke(cann_, addresses, addresses.back());
    if (parameters.back().role == Role::kHandle) handles_.push_back(values.back());
    for (std::size_t at = 0; at + 1 < parameters.size(); ++at) {
      if (parameters[at].role != Role::kOut || values[at] == 0) continue;
      const calls::CType& type = *parameters[at].type->target;
      (type.kind == calls::CType::kPointer ? handles_ : numbers_)
          .push_back(read_number(type, std::bit_cast<void*>(values[at])));
    }
  }

 private:
  // Counted from the newest, so that a mutation that adds a call spoils little.
  std::uint64_t recent(const std::vector<std::uint64_t>& pool) {
    return pool.rbegin()[input_.ConsumeIntegral<std::uint8_t>() % std::ssize(pool)];
  }

  std::uint64_t number() {
    const auto choice = input_.ConsumeIntegral<std::uint8_t>();
    return choice < 128   ? choice % 8
           : choice < 224 ? recent(numbers_)
                          : input_.ConsumeIntegral<std::uint16_t>();
  }

  char* memory() {
    return static_cast<char*>(memory_.emplace_back(std::calloc(1, kBufferBytes), std::free).get());
  }

  std::uint64_t value_for(const Parameter& parameter) {
    if (parameter.role == Role::kNumber)
      return parameter.name.starts_with("timeout") ? 1 + (number() % 50) : number();
    if (parameter.role == Role::kHandle) return recent(handles_);
    const bool is_pointer = parameter.type->kind == calls::CType::kPointer;
    if (parameter.role < Role::kText || parameter.role == Role::kPath ||
        parameter.role == Role::kOptional ||
        (is_pointer && input_.ConsumeIntegral<std::uint8_t>() == 255))
      return 0;
    char* object = memory();
    if (parameter.role == Role::kText) object[0] = input_.PickValueInArray({'a', 'b', '\0'});
    if (parameter.role == Role::kStruct)
      fill(object, is_pointer ? *parameter.type->target : *parameter.type);
    return std::bit_cast<std::uint64_t>(object);
  }

  void fill(char* object, const calls::CType& type) {
    for (const calls::StructField& field : calls::struct_fields()) {
      if (*field.owner != *type.identity) continue;
      if (field.kind == calls::StructField::kCharacters)
        object[field.offset] = input_.PickValueInArray({'a', 'b', '\0'});
      if (field.kind == calls::StructField::kNumber) field.set(object, number(), 0);
      if (field.kind == calls::StructField::kPointer)
        field.set(object, std::bit_cast<std::uint64_t>(memory()), number() % kLargestCount);
    }
  }

  Cann& cann_;
  FuzzedDataProvider& input_;
  std::vector<std::uint64_t> handles_{0xBAD0, 0};
  std::vector<std::uint64_t> numbers_{UINT64_MAX, INT32_MAX, static_cast<std::uint64_t>(getpid())};
  std::deque<std::unique_ptr<void, void (*)(void*)>> memory_;
};

void become_a_client(const engine::Machine& machine) {
  if (!emulator::hooks::join(*machine.rig, machine.socket, {.role = device::Role::kActor}))
    std::abort();
  device::Caller caller{.rig = *machine.rig};
  const device::Index task = [&] {
    device::Txn txn(caller);
    const device::Index added = add_task(txn, 0, device::Side::kHost, {.actor = "fuzzer"});
    resume(txn);
    return added;
  }();
  emulator::hooks::become_task(task);
}

void run(FuzzedDataProvider input) {
  static const engine::Installation installation = engine::Installation::find().value();
  static const std::unique_ptr<Cann> cann = Cann::load(installation.cann).value();
  static const Folder output = Folder::open(".").value();
  engine::Machine machine =
      engine::Machine::start(installation, {.lockstep = true, .device_count = 2}, engine::Script(),
                             output)
          .value();
  become_a_client(machine);
  Caller caller(*cann, input);
  if (!input.ConsumeBool()) {
    cann->aclrtSetDevice(0);
    cann->halQueueInit(0);
  }
  for (int count = 0; count < kMostCalls && input.remaining_bytes() != 0; ++count) {
    const abi::FunctionInfo& function =
        abi::functions()[input.ConsumeIntegral<std::uint16_t>() % abi::functions().size()];
    if (is_fuzzed(function)) caller.call(function);
  }
  emulator::hooks::leave_machine();
  if (machine.stop().status != 0) std::abort();
}

}  // namespace
}  // namespace npurig

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  npurig::run({data, size});
  return 0;
}
