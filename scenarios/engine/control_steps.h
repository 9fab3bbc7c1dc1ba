// Steps that order the actors, and that start and end processes.
#pragma once

#include "scenarios/engine/actor.h"

namespace npurig::engine {

class ControlSteps {
 public:
  ControlSteps(const Stage& stage, int actor) : stage_(stage), actor_(actor) {}

  Result<> set_mark(const std::string& name) const;
  Result<> await_mark(const std::string& name) const;
  Result<> join(const std::string& actor) const;
  void join_all() const;
  Result<> check(const scenario::Check& check, bool is_awaited = false) const;
  Result<> await_check(const scenario::Check& check, Scheduler& scheduler) const;

  Result<> fork(const std::string& actor) const;
  Result<> send_signal(const scenario::Signal& step) const;
  Result<> stop_program(const scenario::StopProgram& step) const;
  // `cause` is the failed call that came last, if any.
  [[noreturn]] void exit(std::uint32_t status, const std::string& cause) const;

 private:
  [[nodiscard]] bool is_set(const std::string& mark) const;
  [[nodiscard]] bool has_ended(int actor) const;
  [[nodiscard]] bool another_actor_has_more_to_emit() const;
  [[nodiscard]] int signal_number(const std::string& name) const;

  const Stage& stage_;
  int actor_;
};

}  // namespace npurig::engine
