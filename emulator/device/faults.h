// Applies fault rules to one occasion: a call, or the passing of a point.
#pragma once

#include <optional>
#include <vector>

#include "emulator/device/txn.h"
#include "system/base/bytes.h"

namespace npurig::device {

// What is known of an occasion. A rule that asks for something unknown does not match.
struct Scope {
  std::optional<std::uint32_t> device;
  Index queue = 0;
  std::string_view channel;  // If empty, the name of `queue`.
  std::string_view about;    // The name of an op, or a path.
};

// The rules that fired. All that they do to the caller has been done, and what they do to the call
// or its data is left to it.
class Faults {
 public:
  explicit operator bool() const { return !rules_.empty(); }
  // The first that has one of these effects, or null.
  [[nodiscard]] const FaultRule* with(std::uint32_t effects) const;
  [[nodiscard]] int code() const;  // With which the occasion fails, or 0.
  // Applies kCorrupt, and returns how many of the bytes are left.
  [[nodiscard]] std::size_t corrupt(std::span<std::byte> data) const;

  // Counts the occasion against the rules for `site`. It takes no lock, and does nothing more.
  static Faults match(const Caller& caller, Site site, const Scope& scope);
  // Sets marks, loses peers, raises signals and waits. It releases the lock only to wait.
  void carry_out(Txn& txn, const Scope& scope, TraceRecord& record) const;

 private:
  std::vector<const FaultRule*> rules_;
};

inline bool has_rule(const State& state, Point point) {
  return state.has_fault_rule[site_of(point)].load(std::memory_order_relaxed);
}

Faults strike_now(Txn& txn, Point point, const Scope& scope);

// Both steps above, and a record in the trace if a rule fires.
inline Faults strike(Txn& txn, Point point, const Scope& scope = {}) {
  return has_rule(txn.state(), point) ? strike_now(txn, point, scope) : Faults();
}
Faults strike(Caller& caller, Point point, const Scope& scope = {});

// Lets those who wait for the mark go on.
void set_mark(Txn& txn, Mark mark);

// From now on, rules at "file.write" apply to the files that this copy of system/base makes.
// `caller` gives null on a thread that is no task.
void apply_rules_to_files(Caller* (*caller)());

}  // namespace npurig::device
