#include "scenarios/engine/observe.h"

#include <fstream>
#include <set>

#include "emulator/device/link.h"
#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/fault_rules.h"

namespace npurig::engine {
namespace {

std::set<std::string> addresses_of_machines() {
  const char* own = std::getenv(device::kSocketVariable);  // NOLINT(concurrency-mt-unsafe)
  if (own != nullptr) return {own};
  std::set<std::string> addresses;
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    if (const std::size_t at = line.find(" @npurig-"); at != std::string::npos)
      addresses.insert(line.substr(at + 2));
  }
  return addresses;
}

Result<std::string> describe_machine(const std::string& address) {
  NPURIG_ASSIGN(const device::Welcome welcome, device::greet(address, {.observes = true}));
  NPURIG_ASSIGN(const auto rig, device::Rig::map(welcome.segments, device::Placement::kAnywhere));
  return fmt::format("Machine {}\n{}{}", address, describe_holdings(*rig), describe_waits(*rig));
}

}  // namespace

Result<std::string> describe_live_machines() {
  std::string text;
  for (const std::string& address : addresses_of_machines()) {
    // It may be another user's, or have ended since.
    if (const Result<std::string> machine = describe_machine(address))
      text += (text.empty() ? "" : "\n") + *machine;
  }
  if (text.empty()) return fail("no emulated device of yours is running");
  return text;
}

Result<> add_fault_to_own_machine(const std::string& rule) {
  const char* own = std::getenv(device::kSocketVariable);  // NOLINT(concurrency-mt-unsafe)
  if (own == nullptr) return fail("this process is in no run of npurig");
  NPURIG_ASSIGN(const device::Welcome welcome, device::greet(own, {.observes = true}));
  NPURIG_ASSIGN(const auto rig, device::Rig::map(welcome.segments, device::Placement::kAnywhere));
  const std::string devices = fmt::format("device {{ count: {} }}", rig->settings().device_count);
  NPURIG_ASSIGN(const auto script, parse_script("", devices, {&rule, 1}, Use::kExec));
  const FaultSpec& fault = script->faults[0];
  if (!script->marks.empty() || !fault.rule.absent().empty())
    return fault.place.fail("marks and absent can only be given in a scenario");
  return add_fault(rig->state(), *script, fault);
}

}  // namespace npurig::engine
