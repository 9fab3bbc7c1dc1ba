#include "scenarios/engine/call_step.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "emulator/device/call.h"
#include "emulator/device/memory.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/children.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

using scenario::Argument;

constexpr std::uint64_t kWildHandle = 0xBAD0;
// More than any struct that a query reads or fills.
constexpr std::size_t kUncountedBufferBytes = 256 << 10;
// Room for a terminating zero, or for one segment after a list of them.
constexpr std::size_t kSpareBytes = 16;

}  // namespace

// The memory of one call step. It is used again in each round.
class CallSteps::Frame {
 public:
  Frame(CallSteps& steps, const scenario::Call& call)
      : steps_(steps), call_(call), plan_(plan_call(call)), slots_(plan_.parameters.size()) {}

  [[nodiscard]] bool lends_memory() const {
    return call_.function().find("Create") != std::string::npos ||
           call_.function().ends_with("Async");
  }

  Result<> run() {
    if (call_.inject()) {
      const int code = call_.returns().empty() ? -1 : call_.returns(0);
      trace_injected(link().caller(), plan_.function, code);
      steps_.last_failure_ = call_.returns().empty()
                                 ? call_.function() + " returned null"
                                 : check_code(plan_.function, code).error().message;
      return {};
    }
    for (std::size_t at = 0; at + 1 < slots_.size(); ++at) {
      if (plan_.parameters[at].role != Role::kBuffer) NPURIG_TRY(fill_parameter(at));
    }
    for (std::size_t at = 0; at + 1 < slots_.size(); ++at) {
      if (plan_.parameters[at].role == Role::kBuffer) NPURIG_TRY(fill_buffer(at));
    }
    for (const PlannedArgument& argument : plan_.arguments) {
      if (argument.field != nullptr) fill_field(argument);
    }
    std::vector<void*> values;
    values.reserve(slots_.size());
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      values.push_back(plan_.parameters[at].type->kind == CType::kStruct
                           ? static_cast<void*>(slots_[at].memory.data())
                           : &slots_[at].value);
    }
    calls::signature_of(plan_.function).invoke(steps_.actor_.cann(), values, values.back());
    NPURIG_TRY(check_result());
    for (const PlannedArgument& argument : plan_.arguments) NPURIG_TRY(read_back(argument));
    return {};
  }

 private:
  struct Slot {
    std::uint64_t value = 0;  // The argument itself, in its low bytes.
    std::string memory;       // What it points to.
    Descriptor file;
  };

  [[nodiscard]] const Argument& spec_at(std::size_t position) const {
    const auto found = std::ranges::find_if(plan_.arguments, [&](const PlannedArgument& each) {
      return each.position == position && each.field == nullptr;
    });
    return found == plan_.arguments.end() ? Argument::default_instance() : *found->spec;
  }

  [[nodiscard]] std::uint64_t number_of(const Argument& spec) const {
    if (!spec.has_use()) return spec.has_wild() ? kWildHandle : spec.number();
    const BoundValue use = parse_use(spec.use());
    const Binding& binding = steps_.actor_.stage().board.binding(use.name);
    Actor::await([&] { return binding.is_set.load(); },
                 fmt::format("a call to bind {}", quote(spec.use())));
    return binding.value + use.offset;
  }

  // Keeps its address from round to round, unless it grows.
  static std::uint64_t lend(std::string& memory, std::string_view content, std::size_t size_bytes) {
    memory.assign(content);
    memory.resize(std::max(content.size(), size_bytes) + kSpareBytes);
    return std::bit_cast<std::uint64_t>(memory.data());
  }

  // A count that the step leaves out is that of the text which it gives for the buffer.
  [[nodiscard]] std::uint64_t implied_count(std::string_view name) const {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      const Parameter& buffer = plan_.parameters[at];
      if (buffer.count == name && spec_at(at).has_text())
        return spec_at(at).text().size() / std::max<std::size_t>(buffer.type->target->size, 1);
    }
    return 0;
  }

  Result<> fill_parameter(std::size_t at) {
    const Parameter& parameter = plan_.parameters[at];
    const Argument& spec = spec_at(at);
    Slot& slot = slots_[at];
    if (parameter.role == Role::kReal) {
      slot.value = std::bit_cast<std::uint32_t>(static_cast<float>(spec.real()));
    } else if (parameter.role == Role::kPath && spec.has_text()) {
      NPURIG_ASSIGN(slot.file, file_in_memory(spec.text()));
      slot.value = lend(slot.memory, path_of(slot.file), 0);
    } else if (parameter.role == Role::kText || parameter.role == Role::kOut ||
               parameter.role == Role::kStruct) {
      const CType& type =
          parameter.type->kind == CType::kPointer ? *parameter.type->target : *parameter.type;
      slot.value = lend(slot.memory, spec.text(), type.size);
      if (spec.has_null()) slot.value = 0;
    } else {
      slot.value = spec.value_case() == Argument::VALUE_NOT_SET ? implied_count(parameter.name)
                                                                : number_of(spec);
    }
    return {};
  }

  Result<> fill_buffer(std::size_t at) {
    const Parameter& parameter = plan_.parameters[at];
    const Argument& spec = spec_at(at);
    Slot& slot = slots_[at];
    const auto counter = std::ranges::find(plan_.parameters, parameter.count, &Parameter::name);
    const std::uint64_t count = counter == plan_.parameters.end()
                                    ? kUncountedBufferBytes
                                    : slots_[counter - plan_.parameters.begin()].value;
    if (spec.has_null() || (count == 0 && spec.value_case() == Argument::VALUE_NOT_SET)) return {};
    if (spec.has_use()) {
      slot.value = number_of(spec);
      if (steps_.actor_.stage().lab != nullptr ||
          is_machine_pointer(link().caller().rig, std::bit_cast<void*>(slot.value)))
        return {};
      return fail("{} points into no buffer of the device", quote(spec.use()));
    }
    if (count > kLargestCallBufferBytes)
      return fail("a call step supplies buffers of up to 1 GiB, not {}", count);
    const std::int64_t number = spec.number();
    std::string_view content = spec.has_number() ? text_of(object_bytes(number)) : spec.text();
    // This attribute alone is the address of a pointer to its text.
    const bool is_queue_name = plan_.function == abi::Function::acltdtSetQueueAttr &&
                               slots_[1].value == ACL_TDT_QUEUE_NAME_PTR;
    const char* name = spec.text().c_str();
    if (is_queue_name) {
      content = text_of(object_bytes(name));
      if (!spec_at(2).has_number()) slots_[2].value = content.size();
    }
    slot.value =
        lend(slot.memory, content, count * std::max<std::size_t>(parameter.type->target->size, 1));
    return {};
  }

  void fill_field(const PlannedArgument& argument) {
    const StructField& field = *argument.field;
    const Argument& spec = *argument.spec;
    char* object = slots_[argument.position].memory.data();
    if (field.kind == StructField::kCharacters) {
      std::ranges::copy(spec.text(), object + field.offset);
    } else if (field.kind == StructField::kNumber) {
      field.set(object, number_of(spec), 0);
    } else {
      const std::uint64_t length = spec.has_number()
                                       ? spec.number()
                                       : std::max(spec.text().size(), spec.expect_text().size());
      field.set(object, lend(field_memory_[&argument], spec.text(), length), length);
    }
  }

  [[nodiscard]] Result<> check_result() const {
    const std::size_t at = slots_.size() - 1;
    const abi::Returns returns = abi::info(plan_.function).returns;
    if (returns == abi::Returns::kPointer && (slots_[at].value == 0) != spec_at(at).has_null()) {
      return fail("{} returned {}", call_.function(),
                  slots_[at].value == 0 ? "null" : "a pointer, not null");
    }
    const auto code = static_cast<std::int32_t>(slots_[at].value);
    if (returns != abi::Returns::kCode) return {};
    if (code != 0) steps_.last_failure_ = check_code(plan_.function, code).error().message;
    if (call_.returns().empty() ? code == 0 : std::ranges::count(call_.returns(), code) != 0)
      return {};
    std::string wanted;
    for (const int each : call_.returns())
      wanted += (wanted.empty() ? "" : " or ") + abi::describe_code(each);
    return Failure(Error{fmt::format("expected {} to return {}, but got {}", call_.function(),
                                     wanted.empty() ? "0" : wanted, abi::describe_code(code)),
                         code});
  }

  [[nodiscard]] std::int64_t number_in(const PlannedArgument& argument) const {
    const Slot& slot = slots_[argument.position];
    const CType& type = *plan_.parameters[argument.position].type;
    if (argument.field != nullptr) return argument.field->get(slot.memory.data());
    return argument.role == Role::kOut ? read_number(*type.target, slot.memory.data())
                                       : read_number(type, &slot.value);
  }

  [[nodiscard]] std::string_view text_in(const PlannedArgument& argument) const {
    const Slot& slot = slots_[argument.position];
    const std::size_t expected_bytes = argument.spec->expect_text().size();
    if (argument.role == Role::kBuffer) {
      std::string_view memory =
          argument.field == nullptr ? slot.memory : field_memory_.at(&argument);
      memory.remove_suffix(std::min(kSpareBytes, memory.size()));
      return memory.substr(0, expected_bytes);
    }
    if (argument.field == nullptr) return std::bit_cast<const char*>(slot.value);
    const std::string_view characters =
        std::string_view(slot.memory).substr(argument.field->offset, argument.field->capacity);
    return characters.substr(0, characters.find('\0', expected_bytes));
  }

  Result<> read_back(const PlannedArgument& argument) {
    const Argument& spec = *argument.spec;
    if (spec.has_expect_number() && number_in(argument) != spec.expect_number()) {
      return fail("expected {} to be {}, but got {}", quote(spec.name()), spec.expect_number(),
                  number_in(argument));
    }
    if (spec.has_expect_text() && text_in(argument) != spec.expect_text()) {
      return fail("expected {} to be {}, but got {}", quote(spec.name()), quote(spec.expect_text()),
                  quote(text_in(argument)));
    }
    if (!spec.bind().empty()) steps_.bind(spec.bind(), number_in(argument));
    return {};
  }

  CallSteps& steps_;
  const scenario::Call& call_;
  CallPlan plan_;
  std::vector<Slot> slots_;  // One for each parameter, and one for the result.
  std::map<const PlannedArgument*, std::string> field_memory_;
};

Action CallSteps::prepare(const scenario::Call& step) {
  const auto frame = std::make_shared<Frame>(*this, step);
  if (frame->lends_memory()) lenders_.push_back(frame);
  return [frame] { return frame->run(); };
}

void CallSteps::bind(const std::string& name, std::uint64_t value) {
  Binding& binding = actor_.stage().board.binding(name);
  binding.value = value;
  binding.is_set = true;
  Actor::announce_progress();
}

}  // namespace npurig::engine
