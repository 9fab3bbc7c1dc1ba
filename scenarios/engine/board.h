// Memory through which the actors of one run tell each other and their runner how they are doing.
#pragma once

#include <atomic>
#include <map>
#include <span>
#include <string_view>

#include "emulator/device/cell.h"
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
  device::FixedText<8000> message;
};

// A name that steps give a value: a mark, or the result of a call.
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
  [[nodiscard]] std::atomic<bool>& mark(const std::string& name) const {
    return marks_.at(name)->is_set;
  }
  [[nodiscard]] Binding& binding(const std::string& name) const { return *bindings_.at(name); }

  // Readable once an actor has called ring(): its phase is then one that ends the run.
  [[nodiscard]] const Descriptor& bell() const { return bell_; }
  void ring() const;

 private:
  Board() = default;

  std::span<std::byte> memory_;
  std::span<ActorStatus> actors_;
  std::map<std::string, Binding*> marks_;
  std::map<std::string, Binding*> bindings_;
  Descriptor bell_;
};

// `file:line:column: actor "host", step 2 (tdt_expect)`, for where an actor is now.
std::string describe_position(const Script& script, int actor, const ActorStatus& status);

}  // namespace npurig::engine
