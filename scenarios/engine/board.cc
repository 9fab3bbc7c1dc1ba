#include "scenarios/engine/board.h"

#include <sys/eventfd.h>
#include <sys/mman.h>

#include "scenarios/engine/call_plan.h"
#include "system/base/text.h"

namespace npurig::engine {

Result<std::unique_ptr<Board>> Board::create(const scenario::Scenario& scenario) {
  std::unique_ptr<Board> board(new Board);
  for (const std::string& name : bound_names(scenario)) board->bindings_[name] = nullptr;
  const std::size_t actor_bytes = scenario.actor_size() * sizeof(ActorStatus);
  const std::size_t size_bytes = actor_bytes + ((board->bindings_.size() + 1) * sizeof(Binding));
  void* memory =
      mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail_errno("cannot map the actors' status");
  board->memory_ = {static_cast<std::byte*>(memory), size_bytes};
  board->actors_ = std::span(static_cast<ActorStatus*>(memory), scenario.actor_size());
  auto* next = reinterpret_cast<Binding*>(board->memory_.data() + actor_bytes);

  for (auto& [name, binding] : board->bindings_) binding = next++;

  board->bell_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!board->bell_) return fail_errno("cannot create an eventfd");
  return board;
}

Board::~Board() { munmap(memory_.data(), memory_.size()); }

void Board::ring() const { eventfd_write(bell_.get(), 1); }

bool has_ended(const Script& script, const Board& board, const device::State& state, int actor) {
  const ActorStatus& status = board.actors()[actor];
  if (status.phase == Phase::kStepsDone || status.phase == Phase::kFinished) return true;
  const device::Ref task = status.task;
  if (task.index != 0) return !state.tasks.holds(task);
  return has_ended(script, board, state,
                   script.actor_named(script.scenario.actor(actor).fork_of()));
}

std::string describe_position(const Script& script, int actor, const ActorStatus& status) {
  const scenario::Actor& spec = script.scenario.actor(actor);
  const Place place = script.root->at("actor", actor);
  const int index = status.step;
  if (index >= spec.step_size()) {
    return fmt::format("{}: actor {}, after its last step", place.describe(), quote(spec.name()));
  }
  const scenario::Step& step = spec.step(index);
  const std::string round =
      step.has_repeat() ? fmt::format(", round {} of {}", status.round + 1, step.repeat()) : "";
  return fmt::format("{}: actor {}, step {} ({}){}", place.at("step", index).describe(),
                     quote(spec.name()), index + 1, chosen_field(step), round);
}

}  // namespace npurig::engine
