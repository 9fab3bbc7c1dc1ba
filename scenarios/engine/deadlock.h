// Tells a run that can never go on from one that is slow. It takes no lock.
#pragma once

#include "emulator/device/rig.h"

namespace npurig::engine {

// Whether each task of the machine is in a wait that has no time-out.
bool all_wait_for_ever(const device::Rig& rig);

// Whether a signal or a debugger has stopped the process.
bool is_stopped(int pid);

// For a run with a program, whose threads may also wait for things that the machine cannot see.
class DeadlockWatch {
 public:
  // True once, for several looks in a row, the program has waited in a call, no task has made
  // another, and each thread of the run's processes has waited for a lock, a thread or a child with
  // no time-out. It looks only when next_look() has come.
  bool is_deadlocked(const device::Rig& rig);

  [[nodiscard]] device::Nanos next_look() const { return next_look_; }

 private:
  device::Nanos next_look_{};
  std::uint64_t calls_seen_ = 0;
  int quiet_looks_ = 0;
};

}  // namespace npurig::engine
