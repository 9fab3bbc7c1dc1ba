// The one table of ABI functions. It yields the prototypes in the public headers, the exports of
// the drop-in libraries, the loader, and the names used by faults and traces.
//
// A row, in include/npurig/<library>.def, is
//   NPURIG_FUNCTION(name, result, (parameters), (arguments), reach, "codes", fidelity, "note")
// An argument is a plain value or a pointer to one struct, unless it is marked:
//   OUT(p)        receives one value          HANDLE(h)  an opaque object
//   BUFFER(p, n)  points to n elements        TEXT(s)    a C string
//   PATH(s)       names a file                PID(v)     a process id, which is never traced
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npurig::abi {

// The numbers change whenever the table does: store names, never these.
enum class Function : std::uint16_t {
  kNone,
#define NPURIG_FUNCTION(name, ...) name,
#include "proto/abi/all_functions.def"
};

enum class Reach : std::uint8_t {
  kReports,   // A profiling record. These come by the million, and are traced only if a rule fails
              // them.
  kLocal,     // Nothing that another task could see. Traced only when it fails.
  kForwards,  // Reaches the device through a lower layer. Traced.
  kShared,    // Touches the device. Traced, and in lockstep another task may run first.
};

enum class Fidelity : std::uint8_t {
  kSource,       // Modelled on the vendor's published source.
  kAssumed,      // Modelled, with the assumption given in the note.
  kNoEffect,     // Accepted with no effect; the note says why that is right.
  kUnsupported,  // Fails, with a finding.
};

enum class Returns : std::uint8_t { kCode, kPointer, kValue };

struct FunctionInfo {
  Function id;
  std::string_view name;
  std::string_view library;
  std::string_view parameters;  // As in its prototype, with the parentheses.
  std::string_view arguments;   // With their marks, and the parentheses.
  Returns returns;
  Reach reach;
  std::string_view codes;  // Failure codes that it can return, separated by spaces.
  Fidelity fidelity;
  std::string_view note;
};

// All rows, in table order, without kNone.
std::span<const FunctionInfo> functions();

// Requires: not kNone.
const FunctionInfo& info(Function function);

std::vector<std::string_view> parameter_names(const FunctionInfo& function);

std::vector<int> codes_of(const FunctionInfo& function);

// Whether it gives something back, so that failing it leaks that thing whatever the caller does.
bool releases(const FunctionInfo& function);

std::optional<Function> find_function(std::string_view name);

// "ACL_ERROR_RT_QUEUE_EMPTY", or the number of a code that has no name.
std::string name_of_code(int code);

// "207013 (ACL_ERROR_RT_QUEUE_EMPTY)", or the bare number for a code that has no name.
std::string describe_code(int code);

}  // namespace npurig::abi
