// An actor while it runs, as the code of its steps sees it.
#pragma once

#include <functional>
#include <memory>

#include "emulator/device/rig.h"
#include "scenarios/engine/board.h"
#include "scenarios/engine/rig_scheduler.h"
#include "scenarios/lab/install.h"
#include "system/driver/cann.h"

namespace npurig::engine {

// What all actors of a run share. They inherit it through fork.
struct Stage {
  const Script& script;
  Cann* cann;               // On hardware it is null until the process has loaded its own.
  const lab::Install* lab;  // Null on the emulator.
  device::Rig& rig;
  const Board& board;
  const Folder& output;
  const std::string& socket;
  const Descriptor& program;  // A pidfd; empty if there is no program.
};

class ProcessProfiling;

// What the actors of one process share.
struct ActorProcess {
  RigScheduler scheduler;
  Mutex setting_up{scheduler, "another actor of its process to finish setting up"};
  bool acl_initialized = false;
  std::shared_ptr<ProcessProfiling> profiling;
};

// One round of a step. What is costly, such as making tensors, has been done beforehand.
using Action = std::function<Result<>()>;

class Actor {
 public:
  // Requires: this thread has become the actor's task.
  Actor(const Stage& stage, ActorProcess& process, const scenario::Actor& spec)
      : stage_(stage), process_(process), spec_(spec) {}

  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] ActorProcess& process() const { return process_; }
  [[nodiscard]] Cann& cann() const { return *stage_.cann; }
  [[nodiscard]] Scheduler& scheduler() const { return process_.scheduler; }
  [[nodiscard]] bool is_on_device() const { return spec_.side() == scenario::DEVICE; }
  [[nodiscard]] std::uint32_t device() const { return spec_.device(); }

  // Does what a host program does first: aclInit and aclrtSetDevice. A repeat does nothing.
  Result<> open_device();
  Result<> close_device();

  // Waits for something on the board, which another actor changes and then announces.
  static void await(const std::function<bool()>& condition, std::string_view reason);
  static void announce_progress();

 private:
  const Stage& stage_;
  ActorProcess& process_;
  const scenario::Actor& spec_;
  bool device_is_open_ = false;
};

}  // namespace npurig::engine
