// Memory through which the actors of one run tell each other and their runner how they are doing.
#pragma once

#include <atomic>
#include <map>
#include <span>
#include <string_view>

#include "emulator/device/state.h"
#include "scenarios/engine/script.h"

namespace npurig::engine {

enum class Phase : std::uint8_t {
  kInSteps,
  kStepsDone,  // It waits for the other actors, and then stops its receivers.
  kFinished,
  kFailed,
  kHung,
  kBroken,  // The rig itself failed.
};

// Only its actor writes it, and the phase last.
struct ActorStatus {
  std::atomic<Phase> phase;
  std::atomic<int> step;  // An index; the number of steps once they are done.
  std::atomic<std::uint64_t> round;
  std::atomic<device::Ref> task;           // Set by whoever starts the actor.
  std::atomic<std::uint32_t> exit_status;  // Of its exit step.
  device::FixedText<8000> message;
};

// The value that a call step has given to a name.
struct Binding {
  std::atomic<std::uint64_t> value;
  std::atomic<bool> is_set;
};

// Made before the actors are forked.
class Board {
 public:
  static Result<std::unique_ptr<Board>> create(const scenario::Scenario& scenario);
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board();

  [[nodiscard]] std::span<ActorStatus> actors() const { return actors_; }
  [[nodiscard]] Binding& binding(const std::string& name) const { return *bindings_.at(name); }

  // Readable once an actor has called ring(): its phase is then one that ends the run.
  [[nodiscard]] const Descriptor& bell() const { return bell_; }
  void ring() const;

 private:
  Board() = default;

  std::span<std::byte> memory_;
  std::span<ActorStatus> actors_;

  std::map<std::string, Binding*> bindings_;
  Descriptor bell_;
};

// Whether the actor will take no more steps: they are done, or it has died, or it will never begin.
bool has_ended(const Script& script, const Board& board, const device::State& state, int actor);

// `file:line:column: actor "host", step 2 (tdt_expect)`, for where an actor is now.
std::string describe_position(const Script& script, int actor, const ActorStatus& status);

}  // namespace npurig::engine
