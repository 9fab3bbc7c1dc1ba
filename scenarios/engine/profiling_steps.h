// Steps that send profiling commands and run model steps, through system/profiling.
#pragma once

#include <map>

#include "scenarios/engine/actor.h"
#include "system/profiling/step_collector.h"

namespace npurig::engine {

class ProfilingSteps {
 public:
  explicit ProfilingSteps(Actor& actor) : actor_(actor) {}

  // Fails if the runtime or system/profiling refuses the command.
  Result<> send(const scenario::Profiling& step);
  Result<> run_model_step(const scenario::ModelStep& step);
  Result<> collect(const scenario::AclProfiling& step);
  Result<> load_model(const scenario::LoadModel& step);
  Result<> unload_model(std::uint32_t model);
  Result<> expect(const scenario::ExpectProfiling& step);

 private:
  Result<ProcessProfiling*> attach();

  Actor& actor_;
  std::map<std::uint32_t, profiling::StepCollector> collectors_;
};

}  // namespace npurig::engine
